#pragma once

#include "api/context.h"

/// What an app does with a map-reduce view, besides reading it as a collection.
namespace docfold::api {

/// The view as a sorted index; docs/views.md gives the options. The cursor is as independent as that of `find`.
storage::CursorPointer view_rows(const Context& context, const storage::Namespace& name, bson::Options& options);

/// Gets the keys that have changed, in order; or nothing, if any may have.
using ViewListener = std::function<void(const std::optional<std::vector<bson::OwnedValue>>& keys)>;
/// Until the result is destroyed, which has to be before the Instance is, each commit to the database brings the view
/// up to date, and calls the listener if that changed it.
std::shared_ptr<void> subscribe(Instance& instance, const storage::Namespace& name, ViewListener listener);

}  // namespace docfold::api
