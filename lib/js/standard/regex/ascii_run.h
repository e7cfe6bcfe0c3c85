#pragma once

#include <array>

#include "lib/js/standard/regex/syntax.h"

namespace docfold::js::regex {

/// A pattern that is one set, alone or with `+`, as most that split text are. On ASCII it is matched by a table, since
/// to start PCRE2 takes longer than to find a word.
class AsciiRun {
 public:
  struct Found {
    std::size_t begin;
    std::size_t end;
  };

  /// Nothing for any other pattern.
  static std::optional<AsciiRun> of(const Term& pattern);

  /// The first match from that offset on, which is empty if there is none. Nothing if another character is in the way.
  std::optional<Found> find(std::string_view subject, std::size_t from) const;

 private:
  enum class Byte : std::uint8_t { NotAscii, Outside, Inside };

  AsciiRun() = default;

  std::array<Byte, 256> bytes_{};
  bool repeats_ = false;
};

}  // namespace docfold::js::regex
