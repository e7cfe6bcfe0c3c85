#pragma once

#include "api/context.h"

/// Counts and sizes. The size of the documents as BSON takes a scan, and sizes as stored are estimates.
namespace docfold::api {

/// Each takes the option `scale`, which is the unit of the sizes, and finishes the options.
void describe_collection(const Context& context, const storage::Namespace& name, bson::Options& options,
                         bson::Builder& out);
void describe_database(const Context& context, std::string_view database, bson::Options& options, bson::Builder& out);

/// Runs the stages on the one document of `$collStats`, which has the `given` options.
std::vector<bson::OwnedDocument> run_on_statistics(const Context& context, const storage::Namespace& name,
                                                   bson::View given, bson::View stages);

}  // namespace docfold::api
