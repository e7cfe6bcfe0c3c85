#pragma once

#include <fmt/format.h>

#include "docfold/error.h"

namespace docfold {

[[noreturn, gnu::cold]] void throw_error(ErrorCode code, fmt::string_view format, fmt::format_args arguments);

/// Throws Error with a formatted message.
template <class... Arguments>
[[noreturn, gnu::cold]] void fail(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw_error(code, format, fmt::make_format_args(arguments...));
}

/// Throws Error for the system call that has just failed, as "`action`: reason".
[[noreturn]] void fail_with_errno(std::string_view action);

}  // namespace docfold
