#pragma once

#include "lib/base/interrupt.h"
#include "lib/query/projection.h"
#include "storage/cursor.h"

/// Cursors over other cursors of documents.
namespace docfold::storage {

/// Keeps `owner` alive for as long as the cursor, which may borrow from it.
CursorPointer owning(std::shared_ptr<const void> owner, CursorPointer cursor);

CursorPointer window(CursorPointer documents, std::uint64_t skip, std::optional<std::uint64_t> limit);
CursorPointer project(const query::Projection& projection, CursorPointer documents);
/// Takes out the score of `$text`.
CursorPointer without_scores(CursorPointer documents);

/// Reads all the documents now, into memory or a spill file in `folder`, and gives them again. It borrows nothing.
CursorPointer spool(RecordCursor& documents, const std::string& folder);

/// The documents that match.
CursorPointer matching(CursorPointer documents, query::Filter filter, const Interrupt& interrupt);

}  // namespace docfold::storage
