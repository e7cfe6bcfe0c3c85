#pragma once

#include <chrono>
#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "docfold/error.h"

namespace docfold {

class Document;
class Value;
struct Field;

using Array = std::vector<Value>;
using Date = std::chrono::sys_time<std::chrono::milliseconds>;

/// BSON's types, with BSON's numbers. Missing is what an absent field has.
enum class Type : std::uint8_t {
  Missing = 0,
  Double = 1,
  String = 2,
  Document = 3,
  Array = 4,
  Binary = 5,
  Undefined = 6,
  ObjectId = 7,
  Boolean = 8,
  Date = 9,
  Null = 10,
  Regex = 11,
  DbPointer = 12,
  Code = 13,
  Symbol = 14,
  CodeWithScope = 15,
  Int32 = 16,
  Timestamp = 17,
  Int64 = 18,
  Decimal = 19,
  MaxKey = 127,
  MinKey = 255,
};

/// One BSON value. It owns its bytes, and is as safe across threads as a std::string.
class DOCFOLD_API Value {
 public:
  /// A missing value. As a field's value it leaves the field out, and as an array's item it becomes null. Either is a
  /// gap: see Document.
  Value() = default;

  Value(std::nullptr_t);
  Value(std::same_as<bool> auto truth) : tagged_{static_cast<char>(Type::Boolean), truth} {}
  /// A type narrower than `long` becomes an Int32, and the rest an Int64. Throws Error past 2^63 - 1.
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer number) : Value(integer(static_cast<std::int64_t>(number), std::is_signed_v<Integer>, sizeof number)) {}
  Value(double number);
  /// Throws Error unless the text is UTF-8.
  Value(std::string_view text);
  Value(const std::string& text) : Value(std::string_view(text)) {}
  Value(const char* text) : Value(std::string_view(text)) {}
  template <class Duration>
  Value(std::chrono::sys_time<Duration> time) : Value(date(std::chrono::floor<std::chrono::milliseconds>(time))) {}
  Value(const Document& document);
  Value(const Array& items);
  /// A document: `{{"$gt", 5}}`.
  Value(std::initializer_list<Field> fields);

  /// A new one, as an insert would make.
  static Value object_id();
  /// Each throws Error if the text is not one.
  static Value object_id(std::string_view hex);
  static Value decimal(std::string_view digits);
  static Value date(std::string_view iso_8601);
  static Value date(Date time);
  static Value binary(std::string_view bytes, std::uint8_t subtype = 0);
  /// Extended JSON, which can also say the rarer types.
  static Value from_json(std::string_view json);

  Type type() const { return tagged_.empty() ? Type::Missing : static_cast<Type>(tagged_[0]); }
  /// Whether it is there, even as null or false.
  explicit operator bool() const { return type() != Type::Missing; }

  /// Each getter throws Error (TypeMismatch) if the value is of another kind, and names the path that it was read from.
  bool as_bool() const;
  /// Any number that is whole.
  std::int64_t as_int64() const;
  /// Any number, as the nearest double.
  double as_double() const;
  std::string as_string() const;
  /// An ObjectId's 24 hex digits.
  std::string as_object_id() const;
  /// Any number's digits, which for a Decimal are exact.
  std::string as_decimal() const;
  std::string as_binary() const;
  Date as_date() const;
  Document as_document() const;
  Array as_array() const;
  std::vector<Field> as_fields() const;
  /// Throws that Error. `wanted` reads like "a postcode".
  [[noreturn]] void reject(std::string_view wanted) const;

  /// Follows a dotted path, such as "items.0.price". Missing if there is nothing there.
  Value operator[](std::string_view path) const;

  /// Extended JSON that `from_json` turns back into the same value, of the same type.
  std::string to_json() const;

  /// As the store compares: numbers by value, whatever their types.
  friend DOCFOLD_API bool operator==(const Value& a, const Value& b);
  friend DOCFOLD_API std::weak_ordering operator<=>(const Value& a, const Value& b);
  std::size_t hash() const;
  friend DOCFOLD_API std::ostream& operator<<(std::ostream& out, const Value& value);

 private:
  friend struct Access;

  static Value integer(std::int64_t number, bool is_signed, std::size_t size);

  /// The type, then the BSON payload.
  std::string tagged_;
  /// As in Document.
  std::vector<std::string> gaps_;
  /// Where it was read from, for errors.
  std::string path_;
};

struct Field {
  std::string name;
  Value value;
};

/// Named values, in order. It owns its bytes, which are always well-formed BSON.
///
///     Document expense{{"cents", 450}, {"tags", Array{"food", "work"}}, {"shop", {{"city", "Oslo"}}}};
///     expense["shop.city"].as_string();
///
/// A missing value, at any depth, leaves a gap. A document with a gap can be stored or emitted. As a filter, an update,
/// a pipeline, options or a command it would ask for something else than was meant, so those throw Error (BadValue).
class DOCFOLD_API Document {
 public:
  Document() = default;
  /// Throws Error if a name is repeated, holds a NUL or is not UTF-8, or if the result is nested too deeply.
  Document(std::initializer_list<Field> fields) : Document(from_fields({fields.begin(), fields.size()})) {}
  static Document from_fields(std::span<const Field> fields);

  /// Each throws Error, with the cause, unless its input is one valid document.
  static Document from_json(std::string_view json);
  static Document from_bson(std::string_view bytes);

  /// Follows a dotted path, or failing that gives the field of that very name. Missing if there is nothing there.
  Value operator[](std::string_view path) const;
  std::vector<Field> fields() const;
  bool empty() const { return bson().size() == 5; }

  /// Replaces what `[path]` gives, or adds it at the end, with any documents on the way. A missing value removes it and
  /// leaves a gap. Throws Error if the way leads through a value that cannot have fields.
  Document& set(std::string_view path, const Value& value);
  /// Adds a field at the end, whose name is taken as it is: `append("shop.city", "Oslo")` is a condition of a filter.
  /// Throws Error as the constructor does.
  Document& append(std::string_view name, const Value& value);
  /// Removes what `[path]` gives, and any gap there. An array's item becomes null.
  Document& erase(std::string_view path);

  /// Lasts until the document changes.
  std::string_view bson() const { return bytes_.empty() ? std::string_view("\5\0\0\0\0", 5) : bytes_; }
  std::string to_json() const;

  friend DOCFOLD_API bool operator==(const Document& a, const Document& b);
  friend DOCFOLD_API std::ostream& operator<<(std::ostream& out, const Document& document);

 private:
  friend struct Access;

  std::string bytes_;
  /// The dotted path of each gap.
  std::vector<std::string> gaps_;
};

inline namespace literals {

/// `R"({"cents": {"$gt": 500}})"_json`
inline Document operator""_json(const char* text, std::size_t size) { return Document::from_json({text, size}); }

}  // namespace literals

}  // namespace docfold

template <>
struct std::hash<docfold::Value> {
  std::size_t operator()(const docfold::Value& value) const { return value.hash(); }
};
