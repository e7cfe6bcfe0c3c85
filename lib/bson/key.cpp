// A key is its rank, and then bytes that order the values of that rank.
//
// - Any number is the greatest double that is not above it, with its bits arranged to sort, and then its exact digits
//   if that double falls short. So numbers of all types meet in one order, and most take nine bytes.
// - Text ends with a zero, and escapes its own zeros and ones, so that it sorts before any longer text.
// - A document or an array is its elements in turn, and then a terminator.
#include "lib/bson/key.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/bson/decimal.h"

namespace docfold::bson {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
/// Makes a 16-bit exponent sort as an unsigned number.
constexpr int exponent_bias = 0x8000;
constexpr char terminator = 0;
constexpr char escape = 1;

/// What follows a number's double: nothing more, or the digits that the double could not hold.
enum class Remainder : char { None, Digits };

void invert(Buffer& out, std::size_t from) {
  for (std::size_t at = from; at < out.size(); ++at) out.data()[at] = static_cast<char>(~out.data()[at]);
}

void append_double(Buffer& out, double number, Remainder remainder) {
  const auto bits = std::bit_cast<std::uint64_t>(number + 0.0);  // adding zero turns -0 into 0
  char* bytes = out.extend(sizeof bits + sizeof remainder);
  store(bytes, std::byteswap(std::isnan(number) ? 0 : (bits & sign_bit) != 0 ? ~bits : bits | sign_bit));
  bytes[sizeof bits] = static_cast<char>(remainder);
}

/// The greatest double that is not above the number, then the exact digits if the two differ.
void append_decimal(Buffer& out, Decimal number) {
  const double below = number.to_double(Decimal::Rounding::Down);
  if (number.is_nan() || below == number.to_double(Decimal::Rounding::Up)) {
    return append_double(out, below, Remainder::None);
  }
  append_double(out, below, Remainder::Digits);
  const std::size_t start = out.size();
  const Decimal::Normalized magnitude = number.normalized();
  out.append_number(std::byteswap(static_cast<std::uint16_t>(magnitude.exponent + exponent_bias)));
  out.append_ordered(magnitude.high_digits);
  out.append_ordered(magnitude.low_digits);
  if (number.is_negative()) invert(out, start);
}

void append_integer(Buffer& out, std::int64_t number) {
  constexpr std::int64_t exact_limit = std::int64_t{1} << 53;
  if (number < -exact_limit || number > exact_limit) return append_decimal(out, Decimal(number));
  append_double(out, static_cast<double>(number), Remainder::None);
}

[[gnu::always_inline]] inline void append_text(Buffer& out, std::string_view text) {
  const auto needs_escape = [](char byte) { return static_cast<std::uint8_t>(byte) <= escape; };
  const auto mark_low_bytes = [](std::uint64_t word) { return (word - 0x0202020202020202) & ~word; };
  if (!marks_any_byte(text, mark_low_bytes)) [[likely]] {
    out.append(text);
  } else {
    for (const char byte : text) {
      if (needs_escape(byte)) out.push(escape);
      out.push(needs_escape(byte) ? static_cast<char>(byte + 1) : byte);
    }
  }
  out.push(terminator);
}

void append_payload(Buffer& out, ValueView value);

void append_elements(Buffer& out, View container, bool with_names) {
  for (const Element& element : container) {
    out.push(static_cast<char>(rank_of(element.value.type())));
    if (with_names) append_text(out, element.name);
    append_payload(out, element.value);
  }
  out.push(terminator);
}

void append_payload(Buffer& out, ValueView value) {
  switch (value.type()) {
    case Type::Double: return append_double(out, value.as_double(), Remainder::None);
    case Type::Int32:
    case Type::Int64: return append_integer(out, value.as_integer());
    case Type::Decimal: return append_decimal(out, Decimal(value));
    case Type::String:
    case Type::Symbol:
    case Type::Code: return append_text(out, value.as_string());
    case Type::Document:
    case Type::Array: return append_elements(out, value.as_document(), value.is(Type::Document));
    case Type::Date: return out.append_ordered(static_cast<std::uint64_t>(value.as_integer()) ^ sign_bit);
    case Type::Timestamp: return out.append_ordered(static_cast<std::uint64_t>(value.as_integer()));
    case Type::Binary:
    case Type::DbPointer:  // shorter ones come first
      out.append_number(std::byteswap(load<std::uint32_t>(value.data())));
      return out.append(value.payload().substr(4));
    case Type::CodeWithScope:
      append_text(out, value.as_string());
      return append_elements(out, value.code_scope(), true);
    default: return out.append(value.payload());
  }
}

}  // namespace

Rank rank_of(Type type) {
  switch (type) {
    case Type::MinKey: return Rank::MinKey;
    case Type::Missing:
    case Type::Undefined: return Rank::Undefined;
    case Type::Null: return Rank::Null;
    case Type::Double:
    case Type::Int32:
    case Type::Int64:
    case Type::Decimal: return Rank::Number;
    case Type::String:
    case Type::Symbol: return Rank::String;
    case Type::Document: return Rank::Document;
    case Type::Array: return Rank::Array;
    case Type::Binary: return Rank::Binary;
    case Type::ObjectId: return Rank::ObjectId;
    case Type::Boolean: return Rank::Boolean;
    case Type::Date: return Rank::Date;
    case Type::Timestamp: return Rank::Timestamp;
    case Type::Regex: return Rank::Regex;
    case Type::DbPointer: return Rank::DbPointer;
    case Type::Code: return Rank::Code;
    case Type::CodeWithScope: return Rank::CodeWithScope;
    case Type::MaxKey: break;
  }
  return Rank::MaxKey;
}

void append_key(Buffer& out, ValueView value) {
  out.push(static_cast<char>(rank_of(value.type())));
  append_payload(out, value);
}

void append_key(Buffer& out, double number) {
  out.push(static_cast<char>(Rank::Number));
  append_double(out, number, Remainder::None);
}

void append_key(Buffer& out, std::string_view text) {
  out.push(static_cast<char>(Rank::String));
  append_text(out, text);
}

void append_key(Buffer& out, ValueView value, bool descending) {
  const std::size_t start = out.size();
  append_key(out, value);
  if (descending) invert(out, start);
}

void open_document_key(Buffer& out) { out.push(static_cast<char>(Rank::Document)); }

void append_field_key(Buffer& out, std::string_view name, double number) {
  out.push(static_cast<char>(Rank::Number));
  append_text(out, name);
  append_double(out, number, Remainder::None);
}

void append_field_key(Buffer& out, std::string_view name, std::string_view text) {
  out.push(static_cast<char>(Rank::String));
  append_text(out, name);
  append_text(out, text);
}

void close_document_key(Buffer& out) { out.push(terminator); }

std::string key_of(ValueView value) {
  Buffer key;
  append_key(key, value);
  return std::string(key.view());
}

std::weak_ordering compare(ValueView a, ValueView b) {
  if (const auto ranks = rank_of(a.type()) <=> rank_of(b.type()); ranks != 0) return ranks;
  if (a.is(Type::String) && b.is(Type::String)) return a.as_string() <=> b.as_string();
  thread_local Buffer keys;
  keys.clear();
  append_payload(keys, a);
  const std::size_t middle = keys.size();
  append_payload(keys, b);
  return keys.view().substr(0, middle) <=> keys.view(middle);
}

KeyRange KeyRange::with_prefix(std::string prefix) {
  std::string end = prefix;
  while (end.ends_with('\xFF')) end.pop_back();
  if (!end.empty()) ++end.back();
  return {std::move(prefix), std::move(end)};
}

KeyRange KeyRange::intersect(const KeyRange& other) const {
  return {std::max(begin, other.begin), end.empty() || other.ends_before(end) ? other.end : end};
}

}  // namespace docfold::bson
