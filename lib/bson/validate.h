#pragma once

#include <string_view>

#include "lib/bson/value.h"

namespace docfold::bson {

/// The gate for bytes from outside: they must be exactly one well-formed document, with UTF-8 text, no repeated field
/// name, and at most `depth_limit` levels. Throws Error otherwise.
View validate(std::string_view bytes, int depth_limit = max_depth);

/// Throws Error if a well-formed document names one of its own fields twice.
void check_unique_names(View document);
/// The same, more slowly, for a document that a NameFilter has not cleared.
void refuse_repeated_names(View document);

/// Throws Error if a well-formed document is too large or too deep to store.
void check_limits(View document);

void check_depth(View document, int levels_left);

/// Throws the Error for a document of `size` bytes, if that is too large.
void check_size(std::size_t size);

[[noreturn]] void fail_too_deep();

}  // namespace docfold::bson
