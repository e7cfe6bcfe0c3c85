#pragma once

#include "storage/sort/sorter.h"
#include "storage/staged_range.h"
#include "storage/transaction.h"

/// Atomic writes of any size. The transaction must hold the collection's lock. All but `merge_in_batch` may checkpoint
/// it, and the caller then commits. If one throws, or the process dies, the collection is as it was.
namespace docfold::storage {

/// When a new copy of a collection gets its columns: before it is published, or once a scan wants them.
enum class ColumnTiming : bool { Later, AtOnce };

/// Makes the staged documents, which must be prepared and keyed by `_id`, the whole of `target`, and builds its
/// indexes. `target` gives the name, the indexes and the options.
void replace_documents(WriteTransaction& transaction, CollectionEntry target, StagedRange& documents,
                       const Resources& resources);

/// Decides what an `_id` ends up with, given its current document, if any, and one that is coming in. It returns either
/// of those, a new one that it has written to `scratch`, or nothing for no document. Each worker has its own thread.
using Resolver = FunctionRef<std::optional<bson::View>(std::optional<bson::View> current, const Record& incoming,
                                                       Buffer& scratch, unsigned worker)>;

/// Merges documents, prepared and keyed by `_id`, into `target`: as one batch if they are few, else as a merged copy.
/// A target without an id starts empty. Returns how many documents it then has.
std::uint64_t merge_documents(WriteTransaction& transaction, CollectionEntry target, const RunSet& incoming,
                              Resolver resolve, const Resources& resources, ColumnTiming columns = ColumnTiming::Later);

/// Always as a merged copy, for which it builds all of the target's indexes.
std::uint64_t merge_by_copying(WriteTransaction& transaction, CollectionEntry target, const RunSet& incoming,
                               Resolver resolve, const Resources& resources, ColumnTiming columns);

/// Always as one batch, which stays in the transaction. The target must exist.
void merge_in_batch(WriteTransaction& transaction, const CollectionEntry& target, const RunSet& incoming,
                    Resolver resolve, const Interrupt& interrupt);

/// Builds the indexes and adds them to the collection.
void add_indexes(WriteTransaction& transaction, CollectionEntry collection, std::vector<Index> indexes,
                 const Resources& resources);

/// The collection of this name, or else an entry for a new one, with no id. Throws Error for a view.
CollectionEntry existing_or_new(const WriteTransaction& transaction, const Namespace& name);

/// Adds the definition of another store's view. Its first read builds it.
void copy_view(const CollectionEntry& view, Store& target);

}  // namespace docfold::storage
