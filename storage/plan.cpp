// The collection itself is a candidate, and so is each index that is sure to hold every match. For each of them:
//
// 1. `narrow` turns the filter's bounds on the leading fields into ranges of keys, up to the first field that is not
//    fixed to a few values.
// 2. `follow_sort` sees whether reading those ranges, in either direction, already gives the order of the sort.
//
// The best `score` wins, and on a tie the earlier. Ranges may hold too much, since the filter is applied afterwards.
// If that would read everything, an `$or` may still have a plan for each of its clauses.
#include "storage/plan.h"

#include <algorithm>
#include <cassert>
#include <tuple>

#include "lib/base/fail.h"
#include "lib/query/text/text_search.h"
#include "storage/store.h"

namespace docfold::storage {
namespace {

using bson::KeyRange;
using query::Bounds;
using query::Condition;
using Fields = std::span<const query::KeyPattern::KeyField>;

/// Past this many ranges, a further field of an index is left to the filter.
constexpr std::size_t most_combinations = 4096;

/// What it costs to look a document up, and to step to the next, as so many stored bytes would cost to read.
constexpr std::uint64_t lookup_cost = 5000;
constexpr std::uint64_t step_cost = 75;
constexpr std::uint64_t fewest_costly_lookups = 1000;

bool is_on(const Condition& condition, const query::Path& path) {
  return condition.kind == Condition::Kind::AtPath && condition.path.dotted() == path.dotted() && !path.has_position();
}

/// Whether the bounds of a filter's condition hold among keys that were made under some collation.
bool has_bounds_under(const locale::Collation& collation, const query::Filter& filter, const Condition& condition) {
  return condition.bounds && (collation == filter.collation() || !condition.bounds->depends_on_collation());
}

/// In a multikey index each condition may hold for a different item, so only one of them can narrow the scan.
std::optional<Bounds> bounds_on(const query::Filter& filter, const query::Path& path,
                                const locale::Collation& collation, bool multikey) {
  std::optional<Bounds> bounds;
  for (const Condition& condition : filter.conjuncts()) {
    if (!is_on(condition, path) || !has_bounds_under(collation, filter, condition)) continue;
    if (!bounds || (multikey && condition.bounds->only_points())) {
      bounds = condition.bounds;
    } else if (!multikey) {
      bounds = bounds->intersect(*condition.bounds);
    }
  }
  return bounds;
}

/// Whether the filter matches only documents that have something at the path.
bool requires_field(const query::Filter& filter, const query::Path& path) {
  return std::ranges::any_of(filter.conjuncts(), [&](const Condition& condition) {
    return is_on(condition, path) && !condition.on_each_item && !condition.test(bson::ValueView());
  });
}

/// Whether every document that `filter` matches passes a condition of a partial index.
bool implies(const query::Filter& filter, const Condition& needed, const locale::Collation& collation) {
  const auto is_implied = [&](const Condition& part) { return implies(filter, part, collation); };
  if (needed.kind == Condition::Kind::All) return std::ranges::all_of(needed.children, is_implied);
  if (needed.kind == Condition::Kind::Any) return std::ranges::any_of(needed.children, is_implied);
  if (needed.is_presence) return requires_field(filter, needed.path);
  return needed.bounds && needed.exact && std::ranges::any_of(filter.conjuncts(), [&](const Condition& given) {
           return is_on(given, needed.path) && has_bounds_under(collation, filter, given) && given.exact &&
                  needed.bounds->contains(*given.bounds);
         });
}

bool holds_every_match(const Index& index, const query::Filter& filter) {
  const auto is_required = [&](const auto& field) { return requires_field(filter, field.path); };
  return (!index.sparse || std::ranges::any_of(index.pattern.fields(), is_required)) &&
         std::ranges::all_of(index.filter.conjuncts(), [&](const Condition& needed) {
           return implies(filter, needed, index.pattern.collation());
         });
}

/// A range that holds the same values, and perhaps the one at either end, where keys are stored with inverted bits.
KeyRange inverted(const KeyRange& range) {
  // A last byte of 0xFF may belong to a key, or put the bound just past one. Dropping it is safe in both cases.
  const auto around = [](std::string bound, bool exact) {
    if (!exact && bound.ends_with('\xFF')) bound.pop_back();
    for (char& byte : bound) byte = static_cast<char>(~byte);
    return KeyRange::with_prefix(std::move(bound));
  };
  if (query::is_point(range)) return around(range.begin, true);
  const KeyRange last = around(range.end, false);
  return {range.end.ends_with('\xFF') ? last.begin : last.end, around(range.begin, false).end};
}

/// One way to answer the query, and how good it is.
struct Candidate {
  Plan plan;
  /// Leading fields that the filter fixes to a few values, and to just one.
  std::size_t point_fields = 0;
  std::size_t constant_fields = 0;
  bool has_range = false;
  bool finds_by_key = false;

  auto score() const { return std::tuple(finds_by_key, point_fields, has_range, !plan.sorts); }
};

void narrow(Candidate& candidate, Fields fields, const locale::Collation& collation, bool multikey,
            const query::Filter& filter) {
  std::vector<KeyRange>& ranges = candidate.plan.ranges;
  for (std::size_t i = 0; i < fields.size() && !candidate.has_range; ++i) {
    const auto shares_array = [&](const auto& earlier) { return multikey && earlier.path[0] == fields[i].path[0]; };
    const std::optional<Bounds> bounds = bounds_on(filter, fields[i].path, collation, multikey);
    if (!bounds || std::ranges::any_of(fields.first(i), shares_array)) break;
    if (i > 0 && ranges.size() * bounds->ranges().size() > std::max(most_combinations, ranges.size())) break;
    std::vector<KeyRange> longer;
    for (const KeyRange& prefix : ranges) {
      for (const KeyRange& range : bounds->ranges()) {
        const KeyRange stored = fields[i].descending ? inverted(range) : range;
        longer.push_back({prefix.begin + stored.begin, prefix.begin + stored.end});
      }
    }
    ranges = std::move(longer);
    candidate.has_range = !bounds->only_points();
    if (!candidate.has_range) ++candidate.point_fields;
    if (!candidate.has_range && ranges.size() <= 1) ++candidate.constant_fields;
  }
  // Inverting can widen a range at its ends, into its neighbour.
  std::ranges::sort(ranges, {}, &KeyRange::begin);
  for (std::size_t i = 1; i < ranges.size(); ++i) {
    ranges[i].end = std::max(ranges[i].end, ranges[i - 1].end);
    ranges[i].begin = std::max(ranges[i].begin, ranges[i - 1].end);
  }
}

/// Reads the keys in the order of the sort, if it continues from the fields that the filter fixes.
void follow_sort(Candidate& candidate, Fields fields, Fields sort) {
  assert(!sort.empty());
  // Ties are in _id order anyway.
  if (sort.size() > 1 && sort.back().path.dotted() == "_id" && !sort.back().descending)
    sort = sort.first(sort.size() - 1);
  for (std::size_t first = 0; first <= candidate.constant_fields && first + sort.size() <= fields.size(); ++first) {
    const bool backward = fields[first].descending != sort[0].descending;
    const auto agrees = [backward](const auto& wanted, const auto& stored) {
      return wanted.path.dotted() == stored.path.dotted() && (wanted.descending != stored.descending) == backward &&
             !stored.path.has_position();
    };
    if (!std::ranges::equal(sort, fields.subspan(first, sort.size()), agrees)) continue;
    candidate.plan.sorts = false;
    candidate.plan.direction = backward ? Direction::Backward : Direction::Forward;
    if (backward || first + sort.size() < fields.size()) candidate.plan.tie_fields = first + sort.size();
    return;
  }
}

Candidate consider(const Index* index, const Query& query) {
  static const query::KeyPattern::KeyField id_field{query::Path("_id"), false};
  const Fields fields = index != nullptr ? Fields(index->pattern.fields()) : Fields(&id_field, 1);
  const bool multikey = index != nullptr && index->multikey;
  Candidate candidate{.plan = {.index = index, .sorts = !query.sort.empty()}};
  const locale::Collation collation = index != nullptr ? index->pattern.collation() : locale::Collation();
  narrow(candidate, fields, collation, multikey, query.filter);
  candidate.finds_by_key = (index == nullptr || index->unique) && candidate.point_fields == fields.size();
  if (candidate.plan.sorts && !multikey && collation == query.sort.collation())
    follow_sort(candidate, fields, query.sort.fields());
  if (query.sort.empty() && query.in_id_order && candidate.constant_fields < fields.size())
    candidate.plan.tie_fields = 0;
  return candidate;
}

/// Nothing unless every match has to pass a `$text`.
std::optional<Plan> plan_search(const CollectionEntry& collection, const Query& query) {
  const auto is_text = [](const Condition& condition) { return condition.text != nullptr; };
  if (std::ranges::none_of(query.filter.conjuncts(), is_text)) return std::nullopt;
  const Index* index = collection.text_index();
  if (index == nullptr || index->hidden ||
      !std::ranges::all_of(index->filter.conjuncts(),
                           [&](const Condition& needed) { return implies(query.filter, needed, {}); }))
    fail(ErrorCode::IndexNotFound, "$text needs a text index that holds every document which the filter can match");
  if (query.hint) fail(ErrorCode::BadValue, "$text cannot have a hint");
  Plan plan{.index = index, .ranges = {}, .sorts = !query.sort.empty()};
  if (query.in_id_order && !plan.sorts) plan.tie_fields = 0;
  for (const std::string& term : query.filter.text_search()->indexed_terms())
    plan.ranges.push_back(query::point(bson::make_value(term).get()));
  return plan;
}

bool is_usable(const Index& index) { return !index.text && !index.hidden && !index.is_stale(); }

/// Those of the first `$or` for which no clause has to read everything.
std::vector<query::Filter> indexed_clauses(const CollectionEntry& collection, const query::Filter& filter) {
  const auto is_or = [](const Condition& condition) { return condition.kind == Condition::Kind::Any; };
  // A `$where` may count its calls, and a clause is tried more than once.
  if (std::ranges::none_of(filter.conjuncts(), is_or) || filter.paths().is_everything()) return {};
  const auto scans = [&](const query::Filter& clause) { return make_plan(collection, {clause}).reads_everything(); };
  for (const query::Filter& conjunct : filter.conjunct_filters()) {
    std::vector<query::Filter> clauses = conjunct.alternatives();
    if (!clauses.empty() && std::ranges::none_of(clauses, scans)) return clauses;
  }
  return {};
}

/// Visits each range of keys that the plan reads, until `visit` returns true. Returns whether it did.
bool any_range(const CollectionEntry& collection, const Plan& plan, FunctionRef<bool(RangeId, const KeyRange&)> visit) {
  const RangeId id = plan.index != nullptr ? plan.index->id : collection.id;
  return std::ranges::any_of(plan.ranges, [&](const KeyRange& range) { return visit(id, range); }) ||
         std::ranges::any_of(plan.clauses, [&](const query::Filter& clause) {
           return any_range(collection, make_plan(collection, {clause}), visit);
         });
}

}  // namespace

Plan make_plan(const CollectionEntry& collection, const Query& query) {
  if (std::optional<Plan> search = plan_search(collection, query)) return *std::move(search);
  if (query.hint && *query.hint != id_index_name) {
    const auto hinted = std::ranges::find(collection.indexes, *query.hint, &Index::name);
    if (hinted == collection.indexes.end() || !is_usable(*hinted))
      fail(ErrorCode::BadValue, "hint provided does not correspond to an existing index");
    return consider(&*hinted, query).plan;
  }
  // A filter also matches the items of an array, which lies under the key of the whole.
  const bool has_array_ids = collection.view && collection.view->has_array_keys;
  Candidate best = has_array_ids ? consider(nullptr, {.sort = query.sort}) : consider(nullptr, query);
  if (query.hint || best.finds_by_key) return std::move(best.plan);
  for (const Index& index : collection.indexes) {
    if (!is_usable(index) || !holds_every_match(index, query.filter)) continue;
    if (Candidate candidate = consider(&index, query); candidate.score() > best.score()) best = std::move(candidate);
  }
  const bool stops_early = query.limit && !query.sort.empty() && !best.plan.sorts;
  if (!best.plan.reads_everything() || stops_early) return std::move(best.plan);
  std::vector<query::Filter> clauses = indexed_clauses(collection, query.filter);
  if (clauses.empty()) return std::move(best.plan);
  return {.ranges = {}, .sorts = query.in_id_order || !query.sort.empty(), .clauses = std::move(clauses)};
}

Query without_costly_index(const Reader& reader, const CollectionEntry& collection, Query query) {
  if (query.hint || query.filter.text_search() != nullptr) return query;
  const Plan plan = make_plan(collection, query);
  const std::uint64_t stored = plan.index != nullptr || !plan.clauses.empty() ? reader.count(collection) : 0;
  if (stored <= fewest_costly_lookups) return query;
  // Counting entries is exact, and costs little beside their lookups.
  const std::uint64_t wanted = query.limit && !plan.sorts ? query.skip + *query.limit : UINT64_MAX;
  std::uint64_t entries = 0;
  std::uint64_t affordable = fewest_costly_lookups;
  any_range(collection, plan, [&](RangeId id, const KeyRange& range) {
    for (const CursorPointer cursor = reader.scan(id, range); cursor->next();) {
      if (++entries == fewest_costly_lookups) {
        const std::uint64_t size = Snapshot(reader.store()).estimate_size(collection.id) / stored;
        affordable = std::max(affordable, stored * (step_cost + size) / (lookup_cost + size));
      }
      if (entries >= wanted || entries > affordable) return true;
    }
    return false;
  });
  if (entries < wanted && entries > affordable) query.hint = id_index_name;
  return query;
}

}  // namespace docfold::storage
