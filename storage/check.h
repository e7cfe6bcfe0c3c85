#pragma once

#include "storage/store.h"

namespace docfold::storage {

/// Reads everything: the checksums of every file, each document, each index and column against the documents, and the
/// catalog. Returns what is wrong, a line for each fault.
std::vector<std::string> check(const Snapshot& snapshot, const Interrupt& interrupt);

/// Throws Error unless the record is a document that could have been stored under its key.
bson::View check_document(const Record& record);

}  // namespace docfold::storage
