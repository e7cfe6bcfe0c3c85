#include "mr/runtime/compactor.h"

namespace docfold::mr::runtime {
namespace {

constexpr std::size_t least_between_runs = 2 << 20;
constexpr int deepest = 1000;

}  // namespace

Compactor::Compactor(Machine& machine, Frame frame, JsValue& first)
    : machine_(machine),
      frame_(frame),
      first_(first),
      pinned_(std::exchange(machine.arena, CallArena(arena_limit))),
      due_at_(least_between_runs) {}

Compactor::~Compactor() { machine_.arena.adopt(std::move(pinned_)); }

void Compactor::run_if_due() {
  if (machine_.arena.used() < due_at_) return;
  young_ = std::exchange(machine_.arena, CallArena(arena_limit));
  for (JsValue& slot : std::span(frame_, machine_.program().functions[0].frame_size).subspan(1)) trace(slot, 0);
  for (JsValue& global : machine_.globals) trace(global, 0);
  trace(first_, 0);
  due_at_ = 3 * (machine_.arena.used() + pinned_.used()) + least_between_runs;
  young_ = CallArena();
  moved_.clear();
}

std::string_view Compactor::move_bytes(std::string_view bytes) {
  return young_.owns(bytes.data()) ? machine_.arena.copy(bytes) : bytes;
}

template <class Container>
Container& Compactor::move(Container& container) {
  Container& moved = young_.owns(&container) ? *machine_.arena.make<Container>(container) : container;
  moved_[&container] = &moved;
  return moved;
}

void Compactor::trace(JsValue& value, int depth) {
  if (value.is(Tag::String)) {
    value = JsValue::string(move_bytes(value.as_string()), value.has(JsValue::Ascii) ? JsValue::Ascii : 0);
    return;
  }
  if (value.is_primitive() || value.is(Tag::Unset)) return;
  if (value.is(Tag::Function)) return require(value.environment() == nullptr || value.environment() == frame_);
  if (value.is(Tag::Bson) && value.as_bson().payload().empty()) return;
  if (const auto found = moved_.find(value.identity()); found != moved_.end()) {
    value = value.moved_to(found->second);
    return;
  }
  require(depth < deepest);
  switch (value.tag()) {
    case Tag::Date: value = value.moved_to(&move(value.as_time())); return;
    case Tag::Regex: value = value.moved_to(&move(value.as_regex())); return;
    case Tag::Bson:
      value = value.moved_to(moved_[value.identity()] = move_bytes(value.as_bson().payload()).data());
      return;
    case Tag::Array:
      if (value.as_array().is_frozen()) return;
      value = value.moved_to(&move(value.as_array()));
      value.as_array().relocate(machine_.arena);
      for (JsValue& item : value.as_array().writable(machine_.arena)) trace(item, depth + 1);
      return;
    default:
      if (value.as_object().is_frozen()) return;
      value = value.moved_to(&move(value.as_object()));
      value.as_object().unpack(machine_.arena);
      value.as_object().relocate(machine_.arena);
      for (Property& property : value.as_object().entries()) {
        property.name = move_bytes(property.name);
        trace(property.value, depth + 1);
      }
  }
}

}  // namespace docfold::mr::runtime
