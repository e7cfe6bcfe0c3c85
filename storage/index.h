#pragma once

#include "lib/query/filter.h"
#include "lib/query/key_pattern.h"
#include "storage/collection_options.h"
#include "storage/range_id.h"

namespace docfold::storage {

/// The documents are kept by `_id`, so only a collection with a collation has an Index of this name.
inline constexpr std::string_view id_index_name = "_id_";

struct Index {
  /// Takes one entry of `createIndexes`, which has the collation `otherwise` unless it names one. Throws Error if it is
  /// invalid or asks for what is not supported.
  explicit Index(bson::View requested, const locale::Collation& otherwise = {},
                 CollectionOptions::Origin origin = CollectionOptions::Origin::User);

  /// Whether its keys were made under another version of its collation. It can then be neither read nor changed.
  bool is_stale() const;
  /// Whether a program that knows only format 1 can keep it up.
  bool is_of_format_1() const;

  /// As `listIndexes` gives it.
  bson::OwnedDocument specification;
  std::string name;
  /// A text index has one field, for the term.
  query::KeyPattern pattern;
  /// Null unless it is a text index.
  std::shared_ptr<const query::TextFields> text;
  bool unique = false;
  bool sparse = false;
  /// It is kept up, and no query uses it.
  bool hidden = false;
  /// The documents that it holds.
  query::Filter filter;
  std::optional<double> expire_after_seconds;

  RangeId id{};
  /// Whether any document has had an array in its fields.
  bool multikey = false;
  std::string collation_version;
};

}  // namespace docfold::storage
