#pragma once

#include "lib/base/interrupt.h"
#include "storage/reader.h"

namespace docfold::storage {

/// Which documents to read, and in what order.
struct Query {
  query::Filter filter = {};
  /// Documents that tie come in `_id` order.
  query::KeyPattern sort = {};
  std::uint64_t skip = 0;
  std::optional<std::uint64_t> limit = {};
  /// Without a sort, documents come in `_id` order if this is set, and otherwise as the chosen index has them.
  bool in_id_order = false;
  /// The name of the index to use. "_id_" means the collection itself.
  std::optional<std::string> hint = {};
  /// Whether documents get the score of the filter's `$text`, before they are sorted: see lib/query/text/score.h.
  bool adds_score = false;
};

/// How to answer a query. The filter is applied to every document that the ranges give.
struct Plan {
  /// Null for the collection itself.
  const Index* index = nullptr;
  /// In key order. They hold every match.
  std::vector<bson::KeyRange> ranges = {{}};
  Direction direction = Direction::Forward;
  /// Index entries that agree in this many leading fields are put in `_id` order.
  std::optional<std::size_t> tie_fields = {};
  /// Whether the documents still have to be sorted.
  bool sorts = false;
  /// The clauses of an `$or`, each of which an index serves. If there are any, they are read in turn, and there are
  /// no ranges.
  std::vector<query::Filter> clauses = {};

  bool reads_everything() const { return ranges.size() == 1 && ranges[0].begin.empty() && ranges[0].end.empty(); }
};

/// Chooses by rules, without statistics. The plan borrows the collection. Throws Error if the hint names no index.
Plan make_plan(const CollectionEntry& collection, const Query& query);

/// For a caller that will read every match. Each entry of an index costs a lookup, so if the plan's index has many,
/// this gives the query a hint to scan the collection instead.
Query without_costly_index(const Reader& reader, const CollectionEntry& collection, Query query);

inline constexpr std::size_t query_memory_limit = 64 << 20;

struct Examined {
  std::uint64_t keys = 0;
  std::uint64_t documents = 0;
};

/// The matching documents. The cursor borrows the reader and `examined`. A sort of any size works, in `memory_limit`.
CursorPointer run_query(const Reader& reader, const CollectionPointer& collection, const Query& query,
                        const Interrupt& interrupt, std::size_t memory_limit = query_memory_limit,
                        Examined* examined = nullptr);

}  // namespace docfold::storage
