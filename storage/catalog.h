#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/query/filter.h"
#include "lib/query/key_pattern.h"

namespace docfold::storage {

/// Names the keys of one collection or index. It is never used twice.
enum class RangeId : std::uint64_t {};

/// A collection's full name.
struct Namespace {
  /// Throws Error if either name is not allowed.
  Namespace(std::string_view database, std::string_view collection);
  /// From "database.collection".
  static Namespace parse(std::string_view dotted);

  std::string to_string() const { return database + "." + collection; }
  auto operator<=>(const Namespace&) const = default;

  std::string database;
  std::string collection;
};

/// Throws Error if the name is not allowed.
void check_database_name(std::string_view name);

struct Index {
  /// Takes one entry of `createIndexes`. Throws Error if it is invalid or asks for what is not supported.
  explicit Index(bson::View requested);

  /// As `listIndexes` gives it.
  bson::OwnedDocument specification;
  std::string name;
  query::KeyPattern pattern;
  bool unique = false;
  bool sparse = false;
  /// The documents that it holds.
  query::Filter filter;
  std::optional<double> expire_after_seconds;

  RangeId id{};
  /// Whether any document has had an array in its fields.
  bool multikey = false;
};

/// What makes a collection a view. mr/view says what the ranges hold; they have no ids until it is first built.
struct ViewDefinition {
  /// In the same database.
  Namespace source;
  bson::OwnedDocument definition;
  RangeId emitted{};
  RangeId values{};
};

/// A collection's entry in the catalog. Its documents are kept by `_id`, so that needs no index.
struct CollectionEntry {
  Namespace name;
  RangeId id{};
  std::vector<Index> indexes = {};
  /// Dropped when the store closes, or else when it next opens.
  bool temporary = false;
  std::optional<ViewDefinition> view = {};
  /// The range of its columns, if it has had any. From then on it keeps a journal, whatever its name.
  RangeId columns{};

  bool has_columns() const { return columns != RangeId{}; }
  std::vector<RangeId> ranges() const;

  bson::OwnedDocument encode() const;
  /// Throws Error if the bytes are not an entry.
  static CollectionEntry decode(Namespace name, std::string_view bytes);
};

using CollectionPointer = std::shared_ptr<const CollectionEntry>;

/// Every collection, in order of name. Each change to the catalog copies it, so copies share their pages of entries.
class Catalog {
 public:
  /// Null if there is no such collection.
  CollectionPointer find(const Namespace& name) const;
  CollectionPointer find_by_id(RangeId documents) const;
  std::vector<CollectionPointer> list() const;

  bool has_views() const { return !view_sources_.empty(); }
  bool has_view_on(const Namespace& source) const { return view_sources_.contains(source); }

  /// Null removes the collection of that name.
  void set(const Namespace& name, const CollectionPointer& collection);

 private:
  using Page = std::vector<CollectionPointer>;

  /// The last one that starts at or before the name, or else the first.
  std::size_t page_for(const Namespace& name) const;

  /// None is empty.
  std::vector<std::shared_ptr<const Page>> pages_;
  std::multiset<Namespace> view_sources_;
};

}  // namespace docfold::storage
