#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "storage/index.h"

namespace docfold::storage {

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

/// What makes a collection a view. mr/view says what the ranges hold; they have no ids until it is first built.
struct ViewDefinition {
  /// In the same database.
  Namespace source;
  bson::OwnedDocument definition;
  RangeId emitted{};
  RangeId values{};
  /// Whether some document has had an array as its `_id`, whose items a filter can then match.
  bool has_array_keys = false;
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
  CollectionOptions options = {};

  /// For a collection that has no documents yet, and no id. If it has a collation, it has an index that keeps `_id`s
  /// unique under that, with no id either.
  static CollectionEntry with_options(Namespace name, CollectionOptions options);

  /// Null if it has none.
  const Index* text_index() const;
  /// Of either kind.
  bool is_view() const { return view || options.pipeline_view; }
  /// Whether a program that knows only format 1 can change it without harm.
  bool is_of_format_1() const;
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
