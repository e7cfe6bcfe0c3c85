#include "api/operations/statistics.h"

#include "api/operations/collections.h"
#include "api/operations/indexes.h"
#include "api/operations/reads.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "mr/pipeline/pipeline.h"

namespace docfold::api {
namespace {

using bson::Builder;

/// `collStats` and `dbStats` give the same figures under different names.
struct SizeNames {
  std::string_view documents, bson_bytes, indexes, index_bytes;
};

void write_sizes(const storage::Snapshot& snapshot, std::span<const storage::CollectionPointer> collections,
                 const SizeNames& names, std::uint64_t scale, Builder& reply) {
  std::uint64_t documents = 0;
  std::uint64_t indexes = 0;
  std::uint64_t document_bytes = 0;
  std::uint64_t index_bytes = 0;
  std::uint64_t bson_bytes = 0;
  for (const storage::CollectionPointer& collection : collections) {
    documents += snapshot.count(*collection);
    for (const storage::CursorPointer cursor = snapshot.scan(collection->id, {}); cursor->next();)
      bson_bytes += cursor->record().value.size();
    indexes += list_indexes(*collection).size();
    document_bytes += snapshot.estimate_size(collection->id);
    for (const storage::Index& index : collection->indexes) index_bytes += snapshot.estimate_size(index.id);
  }
  reply.add(names.documents, documents).add(names.bson_bytes, bson_bytes / scale);
  reply.add("avgObjSize", bson_bytes / std::max<std::uint64_t>(documents, 1))
      .add("storageSize", document_bytes / scale);
  reply.add(names.indexes, indexes).add(names.index_bytes, index_bytes / scale);
}

std::uint64_t read_scale(bson::Options& options) {
  const std::uint64_t scale = options.count("scale").value_or(1);
  if (scale == 0) fail(ErrorCode::BadValue, "'scale' must be at least 1");
  options.finish();
  return scale;
}

}  // namespace

void describe_collection(const Context& context, const storage::Namespace& name, bson::Options& options, Builder& out) {
  const std::uint64_t scale = read_scale(options);
  refresh(context, name);
  const storage::Snapshot snapshot(context.store());
  const storage::CollectionPointer collection = snapshot.find(name);
  write_sizes(snapshot, {&collection, collection ? 1U : 0U}, {"count", "size", "nindexes", "totalIndexSize"}, scale,
              out);
  out.add("indexSizes", bson::document([&](Builder& sizes) {
            if (!collection) return;
            if (collection->options.collation.is_simple())
              sizes.add(storage::id_index_name, 0);  // the documents are kept by `_id`
            for (const storage::Index& index : collection->indexes)
              sizes.add(index.name, snapshot.estimate_size(index.id) / scale);
          }));
}

void describe_database(const Context& context, std::string_view database, bson::Options& options, Builder& out) {
  if (options.flag("freeStorage")) fail(ErrorCode::InvalidOptions, "dbStats does not support 'freeStorage'");
  const std::uint64_t scale = read_scale(options);
  const storage::Snapshot snapshot(context.store());
  const std::vector<storage::CollectionPointer> collections = list_collections(snapshot, database);
  out.add("db", database).add("collections", collections.size());
  write_sizes(snapshot, collections, {"objects", "dataSize", "indexes", "indexSize"}, scale, out);
}

std::vector<bson::OwnedDocument> run_on_statistics(const Context& context, const storage::Namespace& name,
                                                   bson::View given, bson::View stages) {
  context.refuse_in_transaction("$collStats");
  bson::Options options("$collStats", given);
  const bson::ValueView sizes = options.typed("storageStats", bson::Type::Document);
  const bson::ValueView counts = options.typed("count", bson::Type::Document);
  options.finish();
  const bson::OwnedDocument statistics = bson::make_document([&](Builder& out) {
    out.add("ns", name.to_string());
    if (sizes) {
      bson::Options scale("storageStats", sizes.as_document());
      out.add("storageStats", bson::document([&](Builder& part) { describe_collection(context, name, scale, part); }));
    }
    if (counts) out.add("count", count(context, name, {}));
  });
  for (const std::string_view other : mr::pipeline::looked_up(stages)) refresh(context, {name.database, other});
  mr::pipeline::Environment environment{context.reader(), name.database, context.resources()};
  return mr::pipeline::run_on(environment, list_cursor({statistics}), stages);
}

}  // namespace docfold::api
