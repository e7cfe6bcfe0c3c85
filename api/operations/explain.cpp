#include "api/operations/explain.h"

#include "api/operations/indexes.h"

namespace docfold::api {
namespace {

using bson::Builder;
using bson::OwnedDocument;

OwnedDocument stage(std::string_view name, const OwnedDocument& input, FunctionRef<void(Builder&)> details) {
  return bson::make_document([&](Builder& out) {
    details(out.add("stage", name));
    if (!input.view().empty()) out.add("inputStage", input.view());
  });
}

OwnedDocument describe_scan(const storage::CollectionEntry& collection, const storage::Plan& plan,
                            const storage::Query& query) {
  const char* direction = plan.direction == storage::Direction::Forward ? "forward" : "backward";
  const auto filter = [&](Builder& out) -> Builder& {
    return query.filter.matches_all() ? out : out.add("filter", query.filter.specification());
  };
  if (!plan.clauses.empty()) {
    const auto add_clauses = [&](Builder& stages) {
      for (const query::Filter& clause : plan.clauses)
        stages.push(describe_scan(collection, storage::make_plan(collection, {clause}), {}).view());
    };
    return stage("OR", {}, [&](Builder& out) { filter(out).add("inputStages", bson::array(add_clauses)); });
  }
  if (plan.index == nullptr && plan.reads_everything())
    return stage("COLLSCAN", {}, [&](Builder& out) { filter(out).add("direction", direction); });
  if (plan.index == nullptr && plan.ranges.size() == 1 && query::is_point(plan.ranges[0]))
    return stage("IDHACK", {}, filter);
  const OwnedDocument index = plan.index != nullptr ? plan.index->specification : list_indexes(collection).front();
  const OwnedDocument scan = stage("IXSCAN", {}, [&](Builder& out) {
    out.add("keyPattern", index["key"])
        .add("indexName", index["name"])
        .add("isMultiKey", plan.index != nullptr && plan.index->multikey);
    out.add("isUnique", plan.index == nullptr || plan.index->unique).add("isSparse", index["sparse"].is_truthy());
    out.add("isPartial", static_cast<bool>(index["partialFilterExpression"]))
        .add("direction", direction)
        .add("ranges", plan.ranges.size());
  });
  return stage("FETCH", scan, filter);
}

OwnedDocument describe(const storage::CollectionPointer& collection, const storage::Query& query) {
  const auto nothing = [](Builder& /*out*/) {};
  if (!collection) return stage("EOF", {}, nothing);
  const storage::Plan plan = storage::make_plan(*collection, query);
  OwnedDocument described = describe_scan(*collection, plan, query);
  if (plan.sorts && !query.sort.empty()) described = stage("SORT", described, nothing);
  if (query.skip > 0) described = stage("SKIP", described, [&](Builder& out) { out.add("skipAmount", query.skip); });
  if (query.limit) described = stage("LIMIT", described, [&](Builder& out) { out.add("limitAmount", *query.limit); });
  return described;
}

}  // namespace

void explain(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
             const storage::Query& query, bool executes, Builder& reply) {
  const storage::CollectionPointer collection = reader.find(name);
  reply.add("queryPlanner", bson::document([&](Builder& planner) {
              planner.add("namespace", name.to_string())
                  .add("parsedQuery", query.filter.specification())
                  .add("winningPlan", describe(collection, query).view());
            }));
  if (!executes) return;
  const auto start = std::chrono::steady_clock::now();
  storage::Examined examined;
  std::uint64_t returned = 0;
  for (const auto cursor =
           storage::run_query(reader, collection, query, context.interrupt, storage::query_memory_limit, &examined);
       cursor->next();)
    ++returned;
  reply.add("executionStats", bson::document([&](Builder& stats) {
              stats.add("executionSuccess", true).add("nReturned", returned);
              stats.add("executionTimeMillis", static_cast<std::size_t>((std::chrono::steady_clock::now() - start) /
                                                                        std::chrono::milliseconds(1)));
              stats.add("totalKeysExamined", examined.keys).add("totalDocsExamined", examined.documents);
            }));
}

}  // namespace docfold::api
