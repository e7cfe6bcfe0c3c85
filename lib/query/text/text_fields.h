#pragma once

#include <map>

#include "lib/bson/builder.h"
#include "lib/bson/options.h"
#include "lib/query/text/terms.h"

namespace docfold::query {

/// Which strings of a document a text index covers, how much each counts, and what language it is in. Thread-safe.
class TextFields {
 public:
  using Visitor = FunctionRef<void(std::string_view text, double weight, Language language)>;

  /// Whether a key pattern is that of a text index.
  static bool are_in(bson::View keys);
  /// Reads the options of an index that are about text. Throws Error if they are invalid.
  TextFields(bson::View keys, bson::Options& options);

  /// The key pattern and those options, as `listIndexes` gives them.
  bson::View keys() const { return keys_; }
  void add_options(bson::Builder& specification) const;

  Language default_language() const { return Language(language_name_); }
  /// Throws Error if the document names a language that is not supported.
  void for_each_string(bson::View document, Visitor visit) const;

 private:
  void read_keys(bson::View keys);
  void read_weights(bson::ValueView weights);
  void walk(bson::ValueView value, std::string& path, Language language, Visitor visit) const;

  bson::OwnedDocument keys_;
  /// By dotted path. "$**" stands for every other.
  std::map<std::string, std::int32_t, std::less<>> weights_;
  std::string language_name_;
  std::string language_field_;
};

}  // namespace docfold::query
