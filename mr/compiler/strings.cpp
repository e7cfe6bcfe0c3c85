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

}  // namespace

std::size_t length_of(Value text) { return unit_offset(text, text.as_string().size()); }

std::size_t byte_offset(Value text, std::size_t unit) {
  if (text.has(Value::Ascii)) return unit;
  std::size_t byte = 0;
  std::size_t units = 0;
  while (units < unit) units += take_code_point(text.as_string(), byte) > 0xFFFF ? 2 : 1;
  require(units == unit);
  return byte;
}

std::size_t unit_offset(Value text, std::size_t byte) {
  return text.has(Value::Ascii) ? byte : js::utf16_length(text.as_string().substr(0, byte));
}

Value substring(Value text, std::size_t begin, std::size_t end) {
  if (begin >= end) return Value::string("");
  const Value rest = part_of(text, text.as_string().substr(byte_offset(text, begin)));
  return part_of(rest, rest.as_string().substr(0, byte_offset(rest, end - begin)));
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
