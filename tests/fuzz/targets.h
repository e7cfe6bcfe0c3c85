#pragma once

#include <span>
#include <string_view>

namespace docfold::testing {

/// Feeds any bytes to one of our parsers. It may refuse them with an Error. Any other exception, such as the
/// std::logic_error for a broken property, is a fault.
struct FuzzTarget {
  std::string_view name;
  void (*parse)(std::string_view input);

  /// Returns whether the parser took the input.
  bool run(std::string_view input) const;
};

std::span<const FuzzTarget> fuzz_targets();

}  // namespace docfold::testing
