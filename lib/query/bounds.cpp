#include "lib/query/bounds.h"

#include <algorithm>
#include <cmath>

#include "lib/bson/builder.h"

namespace docfold::query {
namespace {

using bson::KeyRange;
using bson::Type;

/// No key starts with this byte, ascending or descending. So a key followed by it is past every key that extends it.
constexpr char past = '\xFF';

KeyRange ranks(bson::Rank first, bson::Rank last) {
  return {{static_cast<char>(first)}, {static_cast<char>(static_cast<char>(last) + 1)}};
}

bool is_nan(bson::ValueView value) { return value.is_number() && std::isnan(value.to_double()); }

/// What `operand` can be less or greater than.
KeyRange comparable_with(bson::ValueView operand) {
  if (operand.is(Type::MinKey) || operand.is(Type::MaxKey)) return ranks(bson::Rank::MinKey, bson::Rank::MaxKey);
  if (is_nan(operand)) return point(operand);
  const bson::Rank rank = bson::rank_of(operand.type());
  KeyRange range = ranks(rank, rank);
  if (operand.is_number()) range.begin = bson::key_of(bson::make_value(-HUGE_VAL).get());
  return range;
}

}  // namespace

KeyRange point(bson::ValueView value, const locale::Collation& collation) {
  const std::string key = collation.key_of(value);
  return {key, key + past};
}

bool is_point(const KeyRange& range) { return range.end == range.begin + past; }

Bounds::Bounds(std::vector<KeyRange> ranges) {
  std::erase_if(ranges, [](const KeyRange& range) { return range.empty(); });
  std::ranges::sort(ranges, {}, &KeyRange::begin);
  for (KeyRange& range : ranges) {
    for (char rank = range.begin[0]; rank <= range.end[0]; ++rank) ranks_ |= 1U << rank;
    if (!ranges_.empty() && range.begin < ranges_.back().end) {
      ranges_.back().end = std::max(ranges_.back().end, range.end);
    } else {
      ranges_.push_back(std::move(range));
    }
  }
}

Bounds Bounds::all() { return Bounds({ranks(bson::Rank::MinKey, bson::Rank::MaxKey)}); }

Bounds Bounds::of(Comparison comparison, bson::ValueView operand, const locale::Collation& collation) {
  if (operand.is(Type::Null)) {
    const bool strict = comparison == Comparison::Less || comparison == Comparison::Greater;
    return strict ? Bounds() : Bounds({point(bson::ValueView(Type::Undefined)), point(operand)});
  }
  const KeyRange equal = point(operand, collation);
  if (comparison == Comparison::Equal) return Bounds({equal});
  KeyRange range = comparable_with(operand);
  if (comparison == Comparison::Less || comparison == Comparison::LessOrEqual) {
    range.end = comparison == Comparison::Less ? equal.begin : equal.end;
  } else {
    range.begin = comparison == Comparison::Greater ? equal.end : equal.begin;
  }
  return Bounds({range});
}

bool Bounds::contains(bson::ValueView value, const locale::Collation& collation) const {
  if ((ranks_ >> static_cast<int>(bson::rank_of(value.type())) & 1) == 0) return false;
  thread_local Buffer key;
  key.clear();
  collation.append_key(key, value);
  const auto range = std::ranges::upper_bound(ranges_, key.view(), {}, &KeyRange::end);
  return range != ranges_.end() && range->begin <= key.view();
}

bool Bounds::contains(const Bounds& other) const {
  return std::ranges::all_of(other.ranges_, [this](const KeyRange& inner) {
    const auto outer = std::ranges::lower_bound(ranges_, inner.end, {}, &KeyRange::end);
    return outer != ranges_.end() && outer->begin <= inner.begin;
  });
}

bool Bounds::only_points() const { return std::ranges::all_of(ranges_, is_point); }

bool Bounds::depends_on_collation() const {
  return !intersect(Bounds({ranks(bson::Rank::String, bson::Rank::Array)})).ranges_.empty();
}

Bounds Bounds::intersect(const Bounds& other) const {
  std::vector<KeyRange> common;
  for (auto a = ranges_.begin(), b = other.ranges_.begin(); a != ranges_.end() && b != other.ranges_.end();) {
    common.push_back(a->intersect(*b));
    ++(a->end < b->end ? a : b);
  }
  return Bounds(std::move(common));
}

}  // namespace docfold::query
