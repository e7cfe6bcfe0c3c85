#pragma once

#include "api/context.h"

namespace docfold::api {

/// A view as a sorted index; docs/views.md gives the options. The cursor is as independent as that of `find`.
storage::CursorPointer view_rows(const Context& context, const storage::Namespace& name, bson::Options& options);

}  // namespace docfold::api
