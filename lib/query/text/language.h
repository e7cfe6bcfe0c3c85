#pragma once

#include <string_view>

namespace docfold::query {

/// What text search knows of a language. "none" has no stop words, and each word is its own stem. Thread-safe.
class Language {
 public:
  /// Takes a name such as "french", or a code such as "fr". Throws Error if it is not supported.
  explicit Language(std::string_view name);

  /// Whether an apostrophe is part of a word, and does not end one.
  bool has_apostrophes() const;
  bool is_stop_word(std::string_view lower_case) const;
  /// By Snowball. It lasts until this thread's next call, and for no longer than the word.
  std::string_view stem(std::string_view word) const;

 private:
  std::size_t number_;
};

}  // namespace docfold::query
