#pragma once

#include <memory>
#include <set>
#include <vector>

#include "lib/query/text/text_fields.h"

namespace docfold::query {

/// A compiled `$text`. A document matches if it has any of the words, every "phrase", and nothing that has a minus
/// before it. Thread-safe.
class TextSearch {
 public:
  using Terms = std::set<std::string, std::less<>>;

  /// Throws Error if the operand is invalid.
  TextSearch(bson::ValueView operand, std::shared_ptr<const TextFields> fields);

  /// As an index has them. Every match has one.
  const Terms& indexed_terms() const { return indexed_terms_; }
  /// Whether every document that has one of those matches.
  bool is_decided_by_index() const;

  bool matches(bson::View document) const;
  /// MongoDB's `textScore`.
  double score(bson::View document) const;

 private:
  struct Phrase {
    std::string text;
    bool is_wanted;
  };

  void parse(std::string_view search, Language language);
  void add_terms(std::string_view text, Language language, bool are_wanted);

  std::shared_ptr<const TextFields> fields_;
  Sensitivity sensitivity_;
  Terms indexed_terms_;
  Terms wanted_;
  Terms unwanted_;
  std::vector<Phrase> phrases_;
};

}  // namespace docfold::query
