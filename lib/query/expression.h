#pragma once

#include "lib/base/fail.h"
#include "lib/query/filter.h"

namespace docfold::query {

inline DocumentTest expression_test(bson::Value /*expression*/) { fail(ErrorCode::BadValue, "$expr is not supported"); }

}  // namespace docfold::query
