#include "mr/compiler/strings.h"

#include "lib/js/standard/unicode.h"

namespace docfold::mr::compiler {
namespace {

constexpr std::size_t shortest_growable = 64;
constexpr std::size_t longest_string = 1 << 28;

/// Comes just before the bytes of a Growable string. Only the longest string in them may grow in place.
struct Room {
  std::size_t used;
  std::size_t capacity;
};

/// A shorter string, such as a character taken from the long one, must not displace it.
constexpr std::size_t shortest_remembered = 24;

struct Place {
  std::string_view text;
  std::size_t length;
  std::size_t unit;
  std::size_t byte;
};

constinit thread_local Place last_place{};

Place& place_in(std::string_view text) {
  if (last_place.text.data() != text.data() || last_place.text.size() != text.size())
    last_place = {text, js::utf16_length(text), 0, 0};
  return last_place;
}

/// The place of the unit, or the one just past it if that is the second of a pair.
Place seek(std::string_view text, std::size_t unit) {
  Place start{text};
  Place& place = text.size() < shortest_remembered ? start : place_in(text);
  if (unit < place.unit / 2) place.unit = place.byte = 0;
  while (place.unit > unit) place.unit -= js::utf16_length(text.substr(--place.byte, 1));
  while (place.unit < unit) place.unit += take_code_point(text, place.byte) > 0xFFFF ? 2 : 1;
  return place;
}

}  // namespace

void forget_place_in_string() { last_place.text = {}; }

std::size_t length_of(Value text) {
  const std::string_view bytes = text.as_string();
  if (text.has(Value::Ascii)) return bytes.size();
  return bytes.size() < shortest_remembered ? js::utf16_length(bytes) : place_in(bytes).length;
}

std::size_t byte_offset(Value text, std::size_t unit) {
  if (text.has(Value::Ascii)) return unit;
  const Place place = seek(text.as_string(), unit);
  require(place.unit == unit);
  return place.byte;
}

char16_t unit_at(Value text, std::size_t unit) {
  if (text.has(Value::Ascii)) return static_cast<char16_t>(text.as_string()[unit]);
  const Place after = seek(text.as_string(), unit + 1);
  std::size_t start = after.byte - 1;
  while (is_continuation_byte(after.text[start])) --start;
  const std::u16string units = js::to_utf16(after.text.substr(start, after.byte - start));
  return after.unit > unit + 1 ? units.front() : units.back();
}

std::size_t unit_offset(Value text, std::size_t byte) {
  return text.has(Value::Ascii) ? byte : js::utf16_length(text.as_string().substr(0, byte));
}

Value substring(Value text, std::size_t begin, std::size_t end) {
  if (begin >= end) return Value::string("");
  const std::size_t first = byte_offset(text, begin);
  return part_of(text, text.as_string().substr(first, byte_offset(text, end) - first));
}

Value concatenate(Arena& arena, Value left, Value right) {
  const std::string_view start = left.as_string();
  const std::string_view more = right.as_string();
  if (start.empty() || more.empty()) return start.empty() ? right : left;
  const std::size_t size = start.size() + more.size();
  require(size <= longest_string);
  const unsigned ascii = left.has(Value::Ascii) && right.has(Value::Ascii) ? Value::Ascii : 0;
  if (size < shortest_growable) {
    char* bytes = arena.allocate(size);
    copy_bytes(bytes, start);
    copy_bytes(bytes + start.size(), more);
    return Value::string({bytes, size}, ascii);
  }
  Room* room = left.has(Value::Growable) ? reinterpret_cast<Room*>(const_cast<char*>(start.data())) - 1 : nullptr;
  if (room == nullptr || room->used != start.size() || room->capacity < size) {
    room = new (arena.allocate(sizeof(Room) + size + start.size())) Room{0, size + start.size()};
    copy_bytes(reinterpret_cast<char*>(room + 1), start);
  }
  char* bytes = reinterpret_cast<char*>(room + 1);
  copy_bytes(bytes + start.size(), more);
  room->used = size;
  return Value::string({bytes, size}, ascii | Value::Growable);
}

}  // namespace docfold::mr::compiler
