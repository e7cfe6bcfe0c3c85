#pragma once

#include <span>

#include "api/files/dump/dumped.h"
#include "api/files/output.h"
#include "lib/base/interrupt.h"

/// The one file that `mongodump --archive` writes.
namespace docfold::api {

bool is_archive(const InputFile& file);

/// Checks all of it, and sorts the documents of the collections that are `wanted` into a temporary file in `folder`.
std::vector<DumpedCollection> read_archive(const InputFile& file, FunctionRef<bool(const DumpedCollection&)> wanted,
                                           const std::string& folder, const Interrupt& interrupt);

/// First the list of all the collections, and then each one's documents.
void write_archive_start(WriteBytes write, std::span<const DumpedCollection> collections);
void write_to_archive(WriteBytes write, const DumpedCollection& dumped, DocumentSource documents);

}  // namespace docfold::api
