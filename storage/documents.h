#pragma once

#include "lib/bson/object_id.h"
#include "storage/transaction.h"

namespace docfold::storage {

/// Throws Error unless the value may be a stored `_id`.
void check_id(bson::ValueView id);

/// Checks a well-formed document against the rules for storing it, and returns it with its `_id` first. One that lacks
/// an `_id` gets `new_id()`. The result may lie in `scratch`.
bson::View prepare(bson::View document, Buffer& scratch, FunctionRef<bson::ObjectId()> new_id);
bson::View prepare(bson::View document, Buffer& scratch);

/// Writes, over `out`, the stored document with the fields of `changes` set in it. Throws Error if it grows too large.
bson::View overlay(bson::View stored, bson::View changes, Buffer& out);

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

}  // namespace docfold::storage
