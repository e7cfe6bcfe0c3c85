#include "mr/runtime/strings.h"

#include "lib/js/standard/unicode.h"

namespace docfold::mr::runtime {
namespace {

constexpr std::size_t shortest_growable = 64;
constexpr std::size_t longest_string = 1 << 28;

/// Comes just before the bytes of a Growable string. Only the longest string in them may grow in place.
struct StringRoom {
  std::size_t used;
  std::size_t capacity;
};

/// A shorter string, such as a character taken from the long one, must not displace it.
constexpr std::size_t shortest_remembered = 24;

PlaceInString& place_in(CallArena& arena, std::string_view text) {
  PlaceInString& place = arena.last_place;
  if (place.text.data() != text.data() || place.text.size() != text.size()) place = {text, js::utf16_length(text)};
  return place;
}

/// The place of the character that holds the unit.
js::Utf16Cursor seek(CallArena& arena, std::string_view text, std::size_t unit) {
  js::Utf16Cursor from_start;
  js::Utf16Cursor& cursor = text.size() < shortest_remembered ? from_start : place_in(arena, text).cursor;
  cursor.seek_unit(text, unit);
  return cursor;
}

}  // namespace

std::size_t length_of(CallArena& arena, JsValue text) {
  const std::string_view bytes = text.as_string();
  if (text.has(JsValue::Ascii)) return bytes.size();
  return bytes.size() < shortest_remembered ? js::utf16_length(bytes) : place_in(arena, bytes).length;
}

std::size_t byte_offset(CallArena& arena, JsValue text, std::size_t unit) {
  if (text.has(JsValue::Ascii)) return unit;
  const js::Utf16Cursor place = seek(arena, text.as_string(), unit);
  require(place.unit() == unit);
  return place.byte();
}

char16_t unit_at(CallArena& arena, JsValue text, std::size_t unit) {
  const std::string_view bytes = text.as_string();
  if (text.has(JsValue::Ascii)) return static_cast<char16_t>(bytes[unit]);
  const js::Utf16Cursor place = seek(arena, bytes, unit);
  std::size_t end = place.byte();
  take_code_point(bytes, end);
  return js::to_utf16(bytes.substr(place.byte(), end - place.byte()))[unit - place.unit()];
}

std::size_t unit_offset(CallArena& arena, JsValue text, std::size_t byte) {
  const std::string_view bytes = text.as_string();
  if (text.has(JsValue::Ascii)) return byte;
  if (byte < shortest_remembered) return js::utf16_length(bytes.substr(0, byte));
  return place_in(arena, bytes).cursor.seek_byte(bytes, byte);
}

JsValue substring(CallArena& arena, JsValue text, std::size_t begin, std::size_t end) {
  if (begin >= end) return JsValue::string("");
  const std::size_t first = byte_offset(arena, text, begin);
  return part_of(text, text.as_string().substr(first, byte_offset(arena, text, end) - first));
}

JsValue concatenate(CallArena& arena, JsValue left, JsValue right) {
  const std::string_view start = left.as_string();
  const std::string_view more = right.as_string();
  if (start.empty() || more.empty()) return start.empty() ? right : left;
  const std::size_t size = start.size() + more.size();
  require(size <= longest_string);
  const unsigned ascii = left.has(JsValue::Ascii) && right.has(JsValue::Ascii) ? JsValue::Ascii : 0;
  if (size < shortest_growable) {
    char* bytes = arena.allocate(size);
    copy_bytes(bytes, start);
    copy_bytes(bytes + start.size(), more);
    return JsValue::string({bytes, size}, ascii);
  }
  StringRoom* room =
      left.has(JsValue::Growable) ? reinterpret_cast<StringRoom*>(const_cast<char*>(start.data())) - 1 : nullptr;
  if (room == nullptr || room->used != start.size() || room->capacity < size) {
    room = new (arena.allocate(sizeof(StringRoom) + size + start.size())) StringRoom{0, size + start.size()};
    copy_bytes(reinterpret_cast<char*>(room + 1), start);
  }
  char* bytes = reinterpret_cast<char*>(room + 1);
  copy_bytes(bytes + start.size(), more);
  room->used = size;
  return JsValue::string({bytes, size}, ascii | JsValue::Growable);
}

}  // namespace docfold::mr::runtime
