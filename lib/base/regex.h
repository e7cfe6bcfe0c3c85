#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/interrupt.h"

namespace docfold {

/// A compiled PCRE2 pattern over valid UTF-8. Copies share the compiled code. Safe to match from many threads.
class Regex {
 public:
  /// Byte offsets of one match. They last until this thread's next match, with any pattern.
  class Match {
   public:
    Match(const std::size_t* offsets, std::size_t set_groups) : offsets_(offsets), set_groups_(set_groups) {}

    bool has(std::size_t group) const { return group < set_groups_ && begin(group) != SIZE_MAX; }
    std::size_t begin(std::size_t group = 0) const { return offsets_[2 * group]; }
    std::size_t end(std::size_t group = 0) const { return offsets_[2 * group + 1]; }

   private:
    const std::size_t* offsets_;
    std::size_t set_groups_;
  };

  /// `options` holds any of the letters i, m, s and x. Throws Error if the pattern or an option is bad.
  Regex(std::string_view pattern, std::string_view options);

  /// Not counting the whole match.
  std::size_t groups() const { return groups_; }

  /// The first match at or after `from`. Throws Error when the search passes the match limit.
  std::optional<Match> find(std::string_view subject, std::size_t from = 0) const;

 private:
  std::shared_ptr<void> code_;
  std::uint32_t groups_ = 0;
  bool machine_code_ = false;
};

/// A PCRE2 pattern that a program wrote, whose search has no limit on its steps, and ends when it is interrupted.
/// Patterns and subjects may hold surrogates, each as a character. Safe to match from many threads.
class InterruptibleRegex {
 public:
  /// Marks where a long search may look at its Interrupt. Put it after each loop and each choice.
  static constexpr std::string_view checkpoint = "(?#)";
  /// Fails if the group that has just closed is empty.
  static constexpr std::string_view require_progress = "(?C1)";

  /// Throws Error, with PCRE2's reason as its text.
  InterruptibleRegex(std::string pattern, bool anchored);

  /// The first match at `from` or, unless it is anchored, after it. Throws Error if interrupted, or out of memory.
  std::optional<Regex::Match> find(std::string_view subject, std::size_t from, const Interrupt& interrupt) const;

 private:
  std::shared_ptr<void> compile(std::string_view pattern) const;
  /// The code that stops at each checkpoint.
  const void* watched_code() const;

  std::string pattern_;
  bool anchored_;
  std::shared_ptr<void> code_;
  bool machine_code_;
  std::uint32_t groups_ = 0;
  mutable std::shared_ptr<void> watched_code_;
  mutable std::mutex compiling_;
};

}  // namespace docfold
