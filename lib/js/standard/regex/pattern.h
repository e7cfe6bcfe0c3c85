#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>

#include "lib/base/interrupt.h"
#include "lib/js/standard/regex/subject.h"
#include "lib/js/standard/regex/syntax.h"

namespace docfold::js::regex {

/// The offset of a group that took no part in the match.
inline constexpr std::size_t unset = SIZE_MAX;

/// A regular expression. It is compiled when it first matches, since many are only passed on to a query. Safe to use
/// from many threads.
class Pattern {
 public:
  /// Throws Error, whose text is that of the SyntaxError.
  Pattern(std::string_view source, std::string_view flags);
  ~Pattern();

  const Flags& flags() const { return syntax_.flags; }
  /// Not counting the whole match.
  std::size_t groups() const { return syntax_.groups; }
  const std::vector<GroupName>& names() const { return syntax_.names; }
  /// The form that its subjects must have.
  Form form() const { return form_; }

  /// Finds the first match that starts at `from` or, unless `anchored`, later. Writes where each group begins and ends
  /// in `offsets`. All are in bytes. Throws Error when interrupted, or where PCRE2 cannot give JavaScript's answer.
  bool find(std::string_view subject, std::size_t from, bool anchored, const Interrupt& interrupt,
            std::span<std::size_t> offsets) const;

 private:
  struct MatchCode;

  [[gnu::cold]] void compile(bool anchored) const;
  [[noreturn]] void refuse(std::string_view reason) const;

  Syntax syntax_;
  Form form_;
  /// As a literal, for messages.
  std::string text_;
  /// By whether it is anchored.
  mutable std::array<std::unique_ptr<const MatchCode>, 2> compiled_;
  mutable std::array<std::atomic<bool>, 2> is_compiled_{};
  mutable std::mutex compiling_;
};

}  // namespace docfold::js::regex
