#pragma once

#include "api/context.h"
#include "api/files/input.h"

/// The two halves of a job as filters, for an engine that splits, partitions and shuffles lines of text.
///
/// Between them goes a line for each emit, with three fields and tabs between: the key's encoding, in hex; the place of
/// the emit in the input, which is its document's `_id` and its number, likewise; and `[key, value]` in Extended JSON.
///
/// `options` has the job's functions, and may have `query`, `scope`, `reduceSingles`, `rereduce`, `engine` and
/// `memoryLimitMB`. Each throws Error, naming the line or the document, at the first fault.
namespace docfold::api {

/// Reads JSON documents.
void stream_map(const Context& context, bson::View options, const InputFile& input, File& output);
/// Reads lines that are sorted by key, puts each key's values in input order, and writes JSON documents.
void stream_reduce(const Context& context, bson::View options, const InputFile& input, File& output);

}  // namespace docfold::api
