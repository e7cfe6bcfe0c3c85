#include "mr/compiler/strings.h"

#include <utility>

#include "lib/js/standard/regex/subject.h"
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
  js::Utf16Cursor cursor;
};

constinit thread_local Place last_place{};
constinit thread_local bool subjects_are_stale = false;

Place& place_in(std::string_view text) {
  if (last_place.text.data() != text.data() || last_place.text.size() != text.size())
    last_place = {text, js::utf16_length(text), {}};
  return last_place;
}

/// The place of the character that holds the unit.
js::Utf16Cursor seek(std::string_view text, std::size_t unit) {
  js::Utf16Cursor from_start;
  js::Utf16Cursor& cursor = text.size() < shortest_remembered ? from_start : place_in(text).cursor;
  cursor.seek_unit(text, unit);
  return cursor;
}

}  // namespace

void forget_place_in_string() {
  last_place.text = {};
  subjects_are_stale = true;
}

js::regex::SubjectCache& long_subjects() {
  thread_local js::regex::SubjectCache cache;
  if (std::exchange(subjects_are_stale, false)) cache.clear();
  return cache;
}

std::size_t length_of(Value text) {
  const std::string_view bytes = text.as_string();
  if (text.has(Value::Ascii)) return bytes.size();
  return bytes.size() < shortest_remembered ? js::utf16_length(bytes) : place_in(bytes).length;
}

std::size_t byte_offset(Value text, std::size_t unit) {
  if (text.has(Value::Ascii)) return unit;
  const js::Utf16Cursor place = seek(text.as_string(), unit);
  require(place.unit() == unit);
  return place.byte();
}

char16_t unit_at(Value text, std::size_t unit) {
  const std::string_view bytes = text.as_string();
  if (text.has(Value::Ascii)) return static_cast<char16_t>(bytes[unit]);
  const js::Utf16Cursor place = seek(bytes, unit);
  std::size_t end = place.byte();
  take_code_point(bytes, end);
  return js::to_utf16(bytes.substr(place.byte(), end - place.byte()))[unit - place.unit()];
}

std::size_t unit_offset(Value text, std::size_t byte) {
  const std::string_view bytes = text.as_string();
  if (text.has(Value::Ascii)) return byte;
  if (byte < shortest_remembered) return js::utf16_length(bytes.substr(0, byte));
  return place_in(bytes).cursor.seek_byte(bytes, byte);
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
