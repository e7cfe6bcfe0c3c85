#pragma once

#include "api/context.h"
#include "lib/bson/options.h"

namespace docfold::api {

/// Runs the `mapReduce` command whose remaining options are given, and writes its reply but for `ok`. With a `program`,
/// the options have no JavaScript.
void map_reduce(const Context& context, const storage::Namespace& input, bson::Options& options, bson::Builder& reply,
                mr::Program* program = nullptr);

/// Adds `results`, with what `map` emits, or the error that it throws, for each of the first few matches of `query`.
void try_map(const Context& context, const storage::Namespace& input, bson::Options& options, bson::Builder& reply);

}  // namespace docfold::api
