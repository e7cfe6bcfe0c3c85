#pragma once

#include <memory>
#include <optional>

#include "lib/base/regex.h"
#include "mr/compiler/value.h"

namespace docfold::mr::compiler {

/// A JavaScript regular expression on PCRE2, for the patterns and subjects on which the two mean the same.
class Pattern {
 public:
  using Match = docfold::Regex::Match;

  /// What makes some subjects unsafe.
  struct Traits {
    bool global = false;
    bool ignore_case = false;
    /// Whether it might match, or stop at, half of a surrogate pair.
    bool splits_pairs = false;
  };

  /// Null if it may mean something else in PCRE2, or is not valid.
  static std::shared_ptr<const Pattern> translate(std::string_view source, std::string_view flags);

  Pattern(docfold::Regex regex, Traits traits) : regex_(std::move(regex)), traits_(traits) {}

  bool is_global() const { return traits_.global; }
  std::size_t groups() const { return regex_.groups(); }

  /// Bails unless `find` gives JavaScript's answers on this subject.
  void check_subject(Value subject) const;
  /// Offsets are in bytes.
  std::optional<Match> find(std::string_view subject, std::size_t from) const;

 private:
  docfold::Regex regex_;
  Traits traits_;
};

/// A RegExp object.
struct Regex {
  const Pattern* pattern;
  std::size_t last_index = 0;
};

}  // namespace docfold::mr::compiler
