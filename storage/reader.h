#pragma once

#include "lib/bson/key.h"
#include "storage/catalog.h"
#include "storage/cursor.h"

namespace docfold::storage {

class Store;

enum class Direction : bool { Forward, Backward };

/// A collection's running numbers. They share a record, so that a small commit reads and writes only one.
struct Counts {
  std::uint64_t documents = 0;
  /// The number that the next change in its journal will get.
  std::uint64_t journal_end = 0;
};

/// A state of the store that can be read: a Snapshot, or a WriteTransaction with its own writes.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual Store& store() const = 0;
  virtual const Catalog& catalog() const = 0;
  virtual bool get(RangeId range, std::string_view key, std::string& value) const = 0;
  /// Looks up keys that ascend, and visits those that it finds, with their places in the list.
  using FoundVisitor = FunctionRef<void(std::size_t place, std::string_view value)>;
  virtual void get_each(RangeId range, std::span<const std::string_view> keys, FoundVisitor visit) const;
  /// The cursor borrows the reader.
  virtual CursorPointer scan(RangeId range, const bson::KeyRange& keys = {},
                             Direction direction = Direction::Forward) const = 0;

  /// Null if there is no such collection.
  virtual CollectionPointer find(const Namespace& name) const { return catalog().find(name); }
  /// The same, by the range of its documents, which a rename does not change.
  CollectionPointer find_by_id(RangeId documents) const { return catalog().find_by_id(documents); }
  /// Throws Error if there is none.
  CollectionPointer require(const Namespace& name) const;
  /// How many documents it has, without reading them.
  std::uint64_t count(const CollectionEntry& collection) const { return counts(collection.id).documents; }
  virtual Counts counts(RangeId documents) const;
};

}  // namespace docfold::storage
