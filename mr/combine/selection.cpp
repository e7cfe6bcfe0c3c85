#include "mr/combine/selection.h"

#include <algorithm>
#include <cassert>

#include "lib/bson/key.h"
#include "mr/combine/exactness.h"

namespace docfold::mr {
namespace {

using bson::Type;
using bson::ValueView;

constexpr std::size_t split_offset = sizeof(std::uint32_t);
constexpr std::size_t value_offset = split_offset + sizeof(std::uint32_t);

std::size_t room_of(const char* candidate) { return load<std::uint32_t>(candidate); }

/// As `bson::compare`, without encoding the commonest operands.
std::weak_ordering order_of(ValueView a, ValueView b) {
  if ((a.is_integer() && b.is_integer()) || (a.is(Type::Date) && b.is(Type::Date)))
    return a.as_integer() <=> b.as_integer();
  if (a.is(Type::Double) && b.is(Type::Double) && is_totally_ordered(a.as_double()) &&
      is_totally_ordered(b.as_double()))
    return std::weak_order(a.as_double(), b.as_double());
  return bson::compare(a, b);
}

bool ignores(AccumulatorKind kind, ValueView operand) { return kind != AccumulatorKind::Last && operand.is_nullish(); }

/// `is_later` is whether the operand comes after the best in the input. Of equal extremes the earliest is selected.
bool beats(AccumulatorKind kind, ValueView operand, ValueView best, bool is_later) {
  if (kind == AccumulatorKind::Last) return is_later;
  assert(kind == AccumulatorKind::Minimum || kind == AccumulatorKind::Maximum);
  const std::weak_ordering order = order_of(operand, best);
  if (order == 0) return !is_later;
  return (order < 0) == (kind == AccumulatorKind::Minimum);
}

char* add_candidate(GroupTable& table, GroupTable::Group& group, std::string_view entry_header, std::size_t room) {
  char* entry = table.extend(group, entry_header.size() + value_offset + room);
  copy_bytes(entry, entry_header);
  char* candidate = entry + entry_header.size();
  store(candidate, static_cast<std::uint32_t>(room));
  std::fill_n(candidate + value_offset, room, '\0');  // the padding may be spilled
  return candidate;
}

}  // namespace

void offer_candidate(AccumulatorKind kind, ValueView operand, char*& candidate, GroupTable& table,
                     GroupTable::Group& group, std::string_view entry_header) {
  if (ignores(kind, operand)) return;
  if (candidate != nullptr && !beats(kind, operand, bson::load_tagged(candidate + value_offset), true)) return;
  const std::string_view payload = operand.payload();
  const std::size_t needed = sizeof(Type) + payload.size();
  const std::size_t room = candidate != nullptr ? room_of(candidate) : 0;
  if (needed > room) candidate = add_candidate(table, group, entry_header, std::max(needed, 2 * room));
  store(candidate + split_offset, table.split());
  store(candidate + value_offset, operand.type());
  copy_bytes(candidate + value_offset + sizeof(Type), payload);
}

// One split's candidates all come from one worker, and are in the log in the order in which they were made.
void BestOperand::offer(ValueView operand, std::uint32_t split) {
  if (ignores(kind_, operand)) return;
  if (!best_.empty() && !beats(kind_, operand, selected(), split >= split_)) return;
  best_.clear();
  bson::append_tagged(best_, operand);
  split_ = split;
}

void BestOperand::take_candidate(const char*& at) {
  offer(bson::load_tagged(at + value_offset), load<std::uint32_t>(at + split_offset));
  at += value_offset + room_of(at);
}

}  // namespace docfold::mr
