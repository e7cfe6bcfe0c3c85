#pragma once

#include "lib/bson/object_id.h"
#include "storage/transaction.h"

namespace docfold::storage {

/// Throws Error unless the value may be a stored `_id`.
void check_id(bson::Value id);

/// Checks a well-formed document against the rules for storing it, and returns it with its `_id` first. One that lacks
/// an `_id` gets `new_id()`. The result may lie in `scratch`.
bson::View prepare(bson::View document, Buffer& scratch, FunctionRef<bson::ObjectId()> new_id);
bson::View prepare(bson::View document, Buffer& scratch);

/// Visits the entries that a prepared document has in an index, once each. Returns whether it met an array.
bool index_entries(const Index& index, bson::View document, std::string_view id_key,
                   FunctionRef<void(const Record&)> visit);

/// What the value of an index entry says.
struct IndexValue {
  IndexValue(const Index& index, std::string_view value, std::size_t leading_fields);

  /// How many bytes of the entry's key the leading fields take.
  std::size_t leading_size = 0;
  std::string_view id_key;
};

/// Throws the DuplicateKey error for a document's entry. No index means `_id`.
[[noreturn]] void fail_duplicate(const Namespace& name, const Index* index, bson::View document,
                                 std::string_view entry_key = {});

/// Changes one collection's documents within a transaction, and keeps its indexes and count in step. The documents
/// must be prepared. A call that throws Error has changed nothing. The first insert creates the collection.
class DocumentWriter {
 public:
  DocumentWriter(Transaction& transaction, Namespace name);

  void insert(bson::View document);
  /// Both have the same `_id`.
  void replace(bson::View old_document, bson::View new_document);
  void erase(bson::View document);

  /// Call it before the transaction commits or checkpoints, or anyone else counts the collection.
  void flush();

 private:
  struct Entry {
    const Index* index;
    std::string key;
    std::string value;
  };

  std::vector<Entry> entries_of(bson::View document, std::vector<RangeId>& multikey) const;
  void change(const bson::View* old_document, const bson::View* new_document);
  void mark_multikey(const std::vector<RangeId>& indexes);

  Transaction& transaction_;
  Namespace name_;
  CollectionPointer collection_;
  std::int64_t added_ = 0;
  Buffer id_key_;
  std::string found_;
};

}  // namespace docfold::storage
