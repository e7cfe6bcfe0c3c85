#include "mr/runtime/containers.h"

#include <algorithm>

#include "lib/base/hash.h"
#include "lib/base/parallel.h"
#include "lib/js/standard/number.h"
#include "mr/runtime/bridge.h"

namespace docfold::mr::runtime {
namespace {

constexpr std::uint32_t largest_without_index = 16;
constexpr std::size_t largest_to_scan_often = 256;
constexpr std::size_t longest_uncounted = 6;
constexpr std::size_t longest_array = 1 << 28;

void freeze_part(CallArena& arena, JsValue& part) {
  if (part.is_primitive() || part.is(Tag::Unset)) return;
  require(!stack_is_low());
  part = frozen_slow(arena, part);
}

void freeze_object(CallArena& arena, Object& object) {
  if (object.is_frozen()) return;
  const std::span<Property> properties = object.properties(arena);
  object.freeze();
  for (Property& property : properties) freeze_part(arena, property.value);
}

void freeze_array(CallArena& arena, Array& array) {
  if (array.is_frozen()) return;
  const std::span<JsValue> items = array.writable(arena);
  array.freeze();
  for (JsValue& item : items) freeze_part(arena, item);
  if (array.match_groups() != nullptr) frozen(arena, *array.match_groups());
}

}  // namespace

void bail() { throw Bail(); }

JsValue Object::find_packed(CallArena& arena, std::string_view name, bool often) {
  if (size_ >= largest_without_index / 2 || (often && packed().bytes().size() > largest_to_scan_often)) {
    unpack(arena);
    return find(arena, name);
  }
  if (const Property* read_before = locate(name)) return read_before->value;
  const bson::ValueView field = packed()[name];
  if (!field) return JsValue::of(Tag::Unset);
  const JsValue value = from_bson(arena, field);
  // The name that was asked for may not last as long as this object, but the one just before the field does.
  if (!value.is_primitive() && !value.is(Tag::Bson)) add(arena, {field.data() - name.size() - 1, name.size()}) = value;
  return value;
}

void Object::unpack(CallArena& arena) {
  if (packed_ == nullptr) return;
  const bson::View source(std::exchange(packed_, nullptr));
  const Object read_before(std::exchange(properties_, nullptr), std::exchange(size_, 0));
  reserve(arena, 8);
  for (const bson::Element& field : source) {
    const Property* same = read_before.locate(field.name);
    const JsValue value = same != nullptr ? same->value : from_bson(arena, field.value);
    add(arena, field.name) = value;
  }
}

JsValue& Object::add(CallArena& arena, std::string_view name) {
  if (size_ == capacity_) reserve(arena, std::bit_ceil(std::max(4U, size_ + 1)));
  needs_ordering_ |= !name.empty() && is_digit(name[0]);
  properties_[size_].name = {name.data(), name.size()};
  properties_[size_].value = JsValue::of(Tag::Unset);
  if (index_ != nullptr) index(size_);
  return properties_[size_++].value;
}

void Object::reserve(CallArena& arena, std::uint32_t capacity) {
  properties_ = std::copy_backward(properties_, properties_ + size_, arena.make_array<Property>(capacity) + size_);
  capacity_ = capacity;
  index_ = nullptr;
  if (capacity <= largest_without_index) return;
  index_ = arena.make_array<std::uint32_t>(2 * std::size_t{capacity});
  std::fill_n(index_, 2 * capacity, 0);
  for (std::uint32_t position = 0; position < size_; ++position) index(position);
}

void Object::index(std::uint32_t position) {
  const std::size_t mask = 2 * capacity_ - 1;
  std::size_t at = hash_in_memory(properties_[position].name) & mask;
  while (index_[at] != 0) at = (at + 1) & mask;
  index_[at] = position + 1;
}

Property* Object::locate_hashed(std::string_view name) const {
  const std::size_t mask = 2 * capacity_ - 1;
  for (std::size_t at = hash_in_memory(name) & mask; index_[at] != 0; at = (at + 1) & mask) {
    Property& property = properties_[index_[at] - 1];
    if (same_bytes(property.name, name) && !property.value.is(Tag::Unset)) return &property;
  }
  return nullptr;
}

bool Object::erase(CallArena& arena, std::string_view name) {
  require(!frozen_);
  unpack(arena);
  Property* property = locate(name);
  if (property == nullptr) return false;
  property->value = JsValue::of(Tag::Unset);
  ++erased_;
  return true;
}

std::span<Property> Object::properties(CallArena& arena) {
  unpack(arena);
  if (needs_ordering_) {
    needs_ordering_ = false;
    // A name's index, and then its place, as one number.
    std::vector<std::uint64_t> order;
    for (const Property& property : entries())
      order.push_back(std::uint64_t{js::array_index(property.name).value_or(UINT32_MAX)} << 32 | order.size());
    if (!std::ranges::is_sorted(order)) {
      std::ranges::sort(order);
      const Property* unsorted = std::exchange(properties_, arena.make_array<Property>(size_));
      for (std::uint32_t place = 0; place < size_; ++place) properties_[place] = unsorted[order[place] & UINT32_MAX];
      relocate(arena);
    }
  }
  return entries();
}

void Object::relocate(CallArena& arena) { reserve(arena, std::bit_ceil(size_)); }

void Array::unpack(CallArena& arena) {
  const bson::View source(std::exchange(packed_, nullptr));
  for (const bson::Element& item : source) {
    // Counting is a second walk, which a short array is spared.
    if (size_ == capacity_) move_items(arena, size_ == 0 ? longest_uncounted : source.count());
    items_[size_++] = from_bson(arena, item.value);
  }
}

void Array::check_no_holes() {
  require(std::none_of(items_, items_ + size_, [](JsValue item) { return item.is(Tag::Unset); }));
  may_have_holes_ = false;
}

void Array::move_items(CallArena& arena, std::size_t capacity) {
  require(capacity <= longest_array);
  items_ = std::copy_backward(items_, items_ + size_, arena.make_array<JsValue>(capacity) + size_);
  capacity_ = static_cast<std::uint32_t>(capacity);
  shared_ = false;
}

void Array::prepare_write(CallArena& arena, std::size_t extra) {
  require(!frozen_);
  const std::size_t needed = slots(arena).size() + extra;
  if (needed > capacity_ || shared_)
    move_items(arena, extra == 0 ? needed : std::max({needed, std::size_t{2} * size_, std::size_t{8}}));
}

void Array::resize(CallArena& arena, std::size_t size) {
  prepare_write(arena, size - std::min(size, slots(arena).size()));
  may_have_holes_ |= size_ < size;
  for (; size_ < size; ++size_) items_[size_] = JsValue::of(Tag::Unset);
  size_ = static_cast<std::uint32_t>(size);
}

Array* Array::continued(CallArena& arena, std::size_t extra) {
  const std::size_t needed = items(arena).size() + extra;
  auto* longer = arena.make<Array>(items_, size_);
  if (needed > capacity_ || frozen_) {
    longer->move_items(arena, needed + size_);
  } else {
    longer->capacity_ = std::exchange(capacity_, size_);
    longer->shared_ = true;
    shared_ = true;
  }
  return longer;
}

void Array::append(std::span<const JsValue> more) {
  std::ranges::copy(more, items_ + size_);
  size_ += static_cast<std::uint32_t>(more.size());
}

JsValue frozen_slow(CallArena& arena, JsValue value) {
  switch (value.tag()) {
    case Tag::Bson: break;
    case Tag::Date: return JsValue::date(&value.as_time(), JsValue::Frozen);
    case Tag::Regex: value.as_regex().is_frozen = true; break;
    case Tag::Object: freeze_object(arena, value.as_object()); break;
    case Tag::Array: freeze_array(arena, value.as_array()); break;
    default: bail();
  }
  return value;
}

JsValue copy_array(CallArena& arena, std::span<const JsValue> items) {
  auto* copies = arena.make_array<JsValue>(items.size());
  std::ranges::copy(items, copies);
  return JsValue::array(arena.make<Array>(copies, items.size()));
}

}  // namespace docfold::mr::runtime
