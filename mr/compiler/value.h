#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "lib/base/text.h"
#include "lib/bson/value.h"

/// The compiled tier: JavaScript as a tree of native closures, over values that point into BSON bytes and an arena.
///
/// It implements the common paths of the language, and nothing else. Whenever a call would throw, or meets anything
/// whose meaning it does not have exactly, it calls `bail`. Compiled functions are pure, so the caller can then forget
/// the call and have Duktape repeat it.
namespace docfold::mr::compiler {

struct Bail {};

[[noreturn, gnu::cold]] void bail();

inline void require(bool holds) {
  if (!holds) [[unlikely]] {
    bail();
  }
}

class Object;
class Array;
struct Regex;

enum class Tag : std::uint8_t {
  Undefined,
  Null,
  Boolean,
  Number,
  String,
  Object,
  Array,
  Date,
  /// A BSON value with no JavaScript twin, such as an ObjectId. Its address is its identity.
  Bson,
  Regex,
  Map,
  Set,
  Function,
  /// Never seen by a script: a hole in an array, a deleted property, a `let` before its declaration.
  Unset,
};

inline constexpr std::size_t tag_count = static_cast<std::size_t>(Tag::Unset) + 1;

/// Two words, so that it travels in registers.
class Value {
 public:
  /// What is known about a string's bytes, which are always valid UTF-8.
  enum Flags : std::uint8_t { Ascii = 1, Growable = 2 };

  Value() = default;
  Value(const Value&) = default;
  /// Word by word: a 16-byte load of what two 8-byte stores have just written stalls the processor.
  Value& operator=(const Value& other) {
    bits_ = other.bits_;
    meta_ = other.meta_;
    return *this;
  }

  static Value of(Tag tag) { return {0, tag}; }
  static Value null() { return of(Tag::Null); }
  static Value boolean(bool truth) { return {truth ? 1U : 0U, Tag::Boolean}; }
  static Value number(auto number) { return {std::bit_cast<std::uint64_t>(static_cast<double>(number)), Tag::Number}; }
  static Value string(std::string_view text, unsigned flags) {
    return {address(text.data()), Tag::String, flags, text.size()};
  }
  static Value string(std::string_view text) { return string(text, is_ascii(text) ? Ascii : 0); }
  static Value object(Object* object, Tag tag = Tag::Object) { return {address(object), tag}; }
  static Value array(Array* array) { return {address(array), Tag::Array}; }
  static Value date(double* time) { return {address(time), Tag::Date}; }
  static Value regex(Regex* regex) { return {address(regex), Tag::Regex}; }
  static Value bson(bson::Value value) {
    return {address(value.data()), Tag::Bson, static_cast<unsigned>(value.type())};
  }
  /// `code` is an index into the program's functions.
  static Value function(std::size_t code, Value* environment) { return {address(environment), Tag::Function, 0, code}; }

  Tag tag() const { return static_cast<Tag>(meta_); }
  bool is(Tag wanted) const { return tag() == wanted; }
  bool is_nullish() const { return tag() <= Tag::Null; }
  bool is_primitive() const { return tag() <= Tag::String; }

  bool as_boolean() const { return bits_ != 0; }
  double as_number() const { return std::bit_cast<double>(bits_); }
  std::string_view as_string() const { return {pointer<const char>(), meta_ >> 32}; }
  bool has(Flags flag) const { return (meta_ >> 8 & flag) != 0; }
  /// Also a Map or a Set.
  Object& as_object() const { return *pointer<Object>(); }
  Array& as_array() const { return *pointer<Array>(); }
  double& as_time() const { return *pointer<double>(); }
  Regex& as_regex() const { return *pointer<Regex>(); }
  bson::Value as_bson() const { return bson::Value(static_cast<bson::Type>(meta_ >> 8), pointer<const char>()); }
  std::size_t code() const { return meta_ >> 32; }
  Value* environment() const { return pointer<Value>(); }

  const void* identity() const { return pointer<const void>(); }
  /// The same kind of value at another address.
  Value moved_to(const void* place) const { return {address(place), meta_}; }

 private:
  Value(std::uint64_t bits, std::uint64_t meta) : bits_(bits), meta_(meta) {}
  Value(std::uint64_t bits, Tag tag, unsigned extra = 0, std::uint64_t size = 0)
      : Value(bits, static_cast<std::uint64_t>(tag) | extra << 8 | size << 32) {}

  static std::uint64_t address(const void* pointer) { return std::bit_cast<std::uint64_t>(pointer); }
  template <class Target>
  Target* pointer() const {
    return std::bit_cast<Target*>(bits_);
  }

  std::uint64_t bits_ = 0;
  std::uint64_t meta_ = 0;
};

/// The arguments of a call. Those past the last are undefined.
class Arguments {
 public:
  Arguments(std::span<const Value> values = {}) : values_(values) {}

  Value operator[](std::size_t index) const { return index < values_.size() ? values_[index] : Value(); }
  std::size_t size() const { return values_.size(); }
  Arguments from(std::size_t first) const { return values_.subspan(std::min(first, values_.size())); }
  const Value* begin() const { return values_.data(); }
  const Value* end() const { return values_.data() + values_.size(); }

 private:
  std::span<const Value> values_;
};

}  // namespace docfold::mr::compiler
