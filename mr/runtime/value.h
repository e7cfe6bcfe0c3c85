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
namespace docfold::mr::runtime {

struct Bail {};

[[noreturn, gnu::cold]] void bail();

inline void require(bool holds) {
  if (!holds) [[unlikely]] {
    bail();
  }
}

class Object;
class Array;
struct RegExp;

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
class JsValue {
 public:
  /// What is known about a string's bytes, which are always valid UTF-8; and that a date must not change.
  enum Flags : std::uint8_t { Ascii = 1, Growable = 2, Frozen = 4 };

  JsValue() = default;
  JsValue(const JsValue&) = default;
  /// Word by word: a 16-byte load of what two 8-byte stores have just written stalls the processor.
  JsValue& operator=(const JsValue& other) {
    bits_ = other.bits_;
    meta_ = other.meta_;
    return *this;
  }

  static JsValue of(Tag tag) { return {0, tag}; }
  static JsValue null() { return of(Tag::Null); }
  static JsValue boolean(bool truth) { return {truth ? 1U : 0U, Tag::Boolean}; }
  static JsValue number(auto number) {
    return {std::bit_cast<std::uint64_t>(static_cast<double>(number)), Tag::Number};
  }
  static JsValue string(std::string_view text, unsigned flags) {
    return {address(text.data()), Tag::String, flags, text.size()};
  }
  static JsValue string(std::string_view text) { return string(text, is_ascii(text) ? Ascii : 0); }
  static JsValue object(Object* object, Tag tag = Tag::Object) { return {address(object), tag}; }
  static JsValue array(Array* array) { return {address(array), Tag::Array}; }
  static JsValue date(double* time, unsigned flags = 0) { return {address(time), Tag::Date, flags}; }
  static JsValue regex(RegExp* regex) { return {address(regex), Tag::Regex}; }
  static JsValue bson(bson::ValueView value) {
    return {address(value.data()), Tag::Bson, static_cast<unsigned>(value.type())};
  }
  /// `code` is an index into the program's functions.
  static JsValue function(std::size_t code, JsValue* environment) {
    return {address(environment), Tag::Function, 0, code};
  }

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
  RegExp& as_regex() const { return *pointer<RegExp>(); }
  bson::ValueView as_bson() const {
    return bson::ValueView(static_cast<bson::Type>(meta_ >> 8), pointer<const char>());
  }
  std::size_t code() const { return meta_ >> 32; }
  JsValue* environment() const { return pointer<JsValue>(); }

  const void* identity() const { return pointer<const void>(); }
  /// The same kind of value at another address.
  JsValue moved_to(const void* place) const { return {address(place), meta_}; }

 private:
  JsValue(std::uint64_t bits, std::uint64_t meta) : bits_(bits), meta_(meta) {}
  JsValue(std::uint64_t bits, Tag tag, unsigned extra = 0, std::uint64_t size = 0)
      : JsValue(bits, static_cast<std::uint64_t>(tag) | extra << 8 | size << 32) {}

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
  Arguments(std::span<const JsValue> values = {}) : values_(values) {}

  JsValue operator[](std::size_t index) const { return index < values_.size() ? values_[index] : JsValue(); }
  std::size_t size() const { return values_.size(); }
  Arguments from(std::size_t first) const { return values_.subspan(std::min(first, values_.size())); }
  const JsValue* begin() const { return values_.data(); }
  const JsValue* end() const { return values_.data() + values_.size(); }

 private:
  std::span<const JsValue> values_;
};

}  // namespace docfold::mr::runtime
