#pragma once

#include "mr/runtime/call_arena.h"
#include "mr/runtime/value.h"

namespace docfold::js::regex {
class Pattern;
}

/// Objects and arrays. They live in an arena, and those that come from BSON are unpacked only when they have to be.
namespace docfold::mr::runtime {

struct Property {
  std::string_view name;
  JsValue value;
};

/// Named values in the order in which they were added. Maps and Sets are made of one too.
class Object {
 public:
  Object() = default;
  explicit Object(bson::View packed) : packed_(packed.bytes().data()) {}
  /// Takes over properties whose names are distinct, and none of them an array index.
  Object(Property* properties, std::uint32_t size) : properties_(properties), size_(size), capacity_(size) {}

  /// Unset if there is no such property. `often` says that more lookups are likely.
  JsValue find(CallArena& arena, std::string_view name, bool often = false) {
    if (packed_ != nullptr) return find_packed(arena, name, often);
    const Property* property = locate(name);
    return property != nullptr ? property->value : JsValue::of(Tag::Unset);
  }

  /// Where the property's value is, for changing it. A new property is Unset. It lasts until one is added.
  JsValue& slot(CallArena& arena, std::string_view name) {
    require(!frozen_);
    if (packed_ != nullptr) unpack(arena);
    Property* property = locate(name);
    return property != nullptr ? property->value : add(arena, name);
  }

  bool erase(CallArena& arena, std::string_view name);

  /// In JavaScript's order: array indices first. Deleted properties are among them, and are Unset.
  std::span<Property> properties(CallArena& arena);
  /// In the order added, for a Map or a Set.
  std::span<Property> entries() const { return {properties_, size_}; }
  std::size_t live_size() const { return size_ - erased_; }

  /// Whether `entries` has all of its properties, in JavaScript's order.
  bool is_in_order() const { return packed_ == nullptr && !needs_ordering_; }
  bool has_erased() const { return erased_ > 0; }
  /// The size of the BSON that it has yet to unpack.
  std::size_t packed_size() const { return packed_ != nullptr ? packed().bytes().size() : 0; }

  /// Marks one from `Object.create(null)` or the job's own constructor. Whatever depends on its prototype bails.
  JsValue with_other_prototype() {
    is_ordinary_ = false;
    return JsValue::object(this);
  }
  bool is_ordinary() const { return is_ordinary_; }

  /// Makes every change bail. It must be unpacked.
  void freeze() { frozen_ = true; }
  bool is_frozen() const { return frozen_; }
  /// Moves the properties, but not what they point to, into `arena`.
  void relocate(CallArena& arena);
  void unpack(CallArena& arena);

 private:
  bson::View packed() const { return bson::View(packed_); }

  [[gnu::always_inline]] Property* locate(std::string_view name) const {
    if (index_ != nullptr) return locate_hashed(name);
    for (Property& property : entries()) {
      if (same_bytes(property.name, name) && !property.value.is(Tag::Unset)) return &property;
    }
    return nullptr;
  }

  Property* locate_hashed(std::string_view name) const;
  JsValue find_packed(CallArena& arena, std::string_view name, bool often);
  JsValue& add(CallArena& arena, std::string_view name);
  void reserve(CallArena& arena, std::uint32_t capacity);
  void index(std::uint32_t position);

  /// While this is set, the properties are only the objects that have been read from it, so that each stays itself.
  const char* packed_ = nullptr;
  Property* properties_ = nullptr;
  /// For a large object: a hash table, twice its capacity, of positions counted from 1.
  std::uint32_t* index_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint32_t erased_ = 0;
  bool needs_ordering_ = false;
  bool is_ordinary_ = true;
  bool frozen_ = false;
};

class Array {
 public:
  Array() = default;
  explicit Array(bson::View packed) : packed_(packed.bytes().data()) {}
  /// Takes over the items.
  Array(JsValue* items, std::size_t size) : items_(items), size_(static_cast<std::uint32_t>(size)), capacity_(size_) {}

  /// Holes are Unset. The span lasts until the array changes.
  std::span<const JsValue> slots(CallArena& arena) {
    if (packed_ != nullptr) unpack(arena);
    return {items_, size_};
  }
  /// The same, but it bails if there is a hole.
  std::span<const JsValue> items(CallArena& arena) {
    if (may_have_holes_) check_no_holes();
    return slots(arena);
  }
  /// For changing items in place.
  std::span<JsValue> writable(CallArena& arena) {
    prepare_write(arena, 0);
    return {items_, size_};
  }

  void push(CallArena& arena, JsValue item) {
    if (size_ >= capacity_ || shared_) prepare_write(arena, 1);
    items_[size_++] = item;
  }
  /// It must be unpacked, and have one. The rest stay where they are, so draining an array from the front is linear.
  JsValue take_first() {
    require(!frozen_);
    --size_;
    --capacity_;
    return *items_++;
  }
  /// Growing leaves holes.
  void resize(CallArena& arena, std::size_t size);

  /// A new array that starts with this one's items, and has room for `extra` more, to be added with `append`. It takes
  /// over this one's spare room if it can, which makes `list = list.concat(more)` linear.
  Array* continued(CallArena& arena, std::size_t extra);
  void append(std::span<const JsValue> more);

  /// These two tell what it holds without unpacking it.
  std::span<const JsValue> unpacked_slots() const { return {items_, size_}; }
  std::size_t packed_size() const { return packed_ != nullptr ? bson::View(packed_).bytes().size() : 0; }

  /// Makes it the result of a match. We keep only `index` and `groups`, so listing its names, or reading another,
  /// bails.
  void mark_as_match(std::size_t index, const JsValue* groups) {
    match_index_ = static_cast<std::int32_t>(index);
    match_groups_ = groups;
  }
  /// Null once it has been relocated.
  const JsValue* match_groups() const { return match_groups_; }
  /// Negative unless it is one.
  std::int32_t match_index() const { return match_index_; }

  void freeze() {
    frozen_ = true;
    capacity_ = size_;  // so that `push` finds no room, and looks
  }
  bool is_frozen() const { return frozen_; }
  void relocate(CallArena& arena) {
    move_items(arena, slots(arena).size());
    match_groups_ = nullptr;
  }

 private:
  void unpack(CallArena& arena);
  void check_no_holes();
  void prepare_write(CallArena& arena, std::size_t extra);
  void move_items(CallArena& arena, std::size_t capacity);

  const char* packed_ = nullptr;
  JsValue* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  /// Another array has the same items in memory, so they are copied before a change.
  bool shared_ = false;
  bool may_have_holes_ = false;
  bool frozen_ = false;
  std::int32_t match_index_ = -1;
  const JsValue* match_groups_ = nullptr;
};

/// A RegExp object.
struct RegExp {
  const js::regex::Pattern* pattern;
  std::size_t last_index = 0;
  bool is_frozen = false;
};

inline JsValue new_array(CallArena& arena) { return JsValue::array(arena.make<Array>()); }
inline JsValue new_object(CallArena& arena, Tag tag = Tag::Object) {
  return JsValue::object(arena.make<Object>(), tag);
}
JsValue copy_array(CallArena& arena, std::span<const JsValue> items);

JsValue frozen_slow(CallArena& arena, JsValue value);
/// The same value, for many calls to share: all of it is unpacked, and any change to it bails. So does freezing a
/// function, a Map or a Set.
inline JsValue frozen(CallArena& arena, JsValue value) {
  return value.is_primitive() ? value : frozen_slow(arena, value);
}

}  // namespace docfold::mr::runtime
