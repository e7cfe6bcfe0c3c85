#pragma once

#include "lib/js/runtime/heap.h"
#include "lib/query/constants.h"

namespace docfold::mr {

/// A function of `$function` or `$accumulator`, on the two tiers that jobs use. A pure one runs on many threads at
/// once, and any other on one heap, a call at a time. Throws Error if the source is not a function.
std::shared_ptr<const query::ScriptFunction> compile_function(std::string_view source, js::HeapOptions options);

}  // namespace docfold::mr
