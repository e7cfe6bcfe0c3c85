#pragma once

#include <cassert>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/buffer.h"

/// Borrowed views of BSON bytes. They trust the bytes: whatever comes from outside goes through `validate` first.
/// Reading is inline, and not libbson's, because every job walks every document with it.
namespace docfold::bson {

inline constexpr std::size_t max_document_size = 16 << 20;
inline constexpr int max_depth = 180;
/// A command or a reply holds documents of the greatest depth a few levels down.
inline constexpr int max_message_depth = max_depth + 20;

enum class Type : std::uint8_t {
  /// Not a BSON type: what looking up an absent field gives.
  Missing = 0x00,
  Double = 0x01,
  String = 0x02,
  Document = 0x03,
  Array = 0x04,
  Binary = 0x05,
  Undefined = 0x06,
  ObjectId = 0x07,
  Boolean = 0x08,
  Date = 0x09,
  Null = 0x0A,
  Regex = 0x0B,
  DbPointer = 0x0C,
  Code = 0x0D,
  Symbol = 0x0E,
  CodeWithScope = 0x0F,
  Int32 = 0x10,
  Timestamp = 0x11,
  Int64 = 0x12,
  Decimal = 0x13,
  MaxKey = 0x7F,
  MinKey = 0xFF,
};

/// MongoDB's names, as `$type` takes them: "double", "objectId", "long".
std::string_view type_name(Type type);
std::optional<Type> type_named(std::string_view name);

inline constexpr std::size_t object_id_size = 12;
/// Strings, binaries and documents start with their length.
inline constexpr std::size_t length_size = sizeof(std::uint32_t);

inline constexpr std::size_t empty_document_size = length_size + 1;
/// Binaries of this subtype repeat their length.
inline constexpr std::uint8_t old_binary_subtype = 2;
inline constexpr std::uint8_t uuid_subtype = 4;

/// The size of the value of this type that starts at `payload`.
inline std::size_t payload_size(Type type, const char* payload) {
  // Most fields are one of these two, and a table jump is harder to predict.
  if (type == Type::String) return length_size + load<std::uint32_t>(payload);
  if (type == Type::Int32) return 4;
  switch (type) {
    case Type::Double:
    case Type::Date:
    case Type::Timestamp:
    case Type::Int64: return 8;

    case Type::Code:
    case Type::Symbol: return length_size + load<std::uint32_t>(payload);
    case Type::Document:
    case Type::Array:
    case Type::CodeWithScope: return load<std::uint32_t>(payload);
    case Type::ObjectId: return object_id_size;
    case Type::Boolean: return 1;
    case Type::Decimal: return 16;
    case Type::Binary: return length_size + 1 + load<std::uint32_t>(payload);  // with its subtype
    case Type::DbPointer: return length_size + load<std::uint32_t>(payload) + object_id_size;
    case Type::Regex: {
      const std::size_t pattern = std::strlen(payload) + 1;
      return pattern + std::strlen(payload + pattern) + 1;
    }
    default: return 0;
  }
}

class View;

/// One value. An accessor may be called only for the types that it names.
class ValueView {
 public:
  ValueView() = default;
  explicit ValueView(Type type, const char* payload = "") : payload_(payload), type_(type) {}

  Type type() const { return type_; }
  bool is(Type type) const { return type_ == type; }
  explicit operator bool() const { return type_ != Type::Missing; }
  const char* data() const { return payload_; }
  std::string_view payload() const { return {payload_, payload_size(type_, payload_)}; }

  bool is_integer() const { return is(Type::Int32) || is(Type::Int64); }
  bool is_number() const { return is(Type::Double) || is_integer() || is(Type::Decimal); }
  bool is_container() const { return is(Type::Document) || is(Type::Array); }
  bool is_nullish() const { return is(Type::Missing) || is(Type::Null) || is(Type::Undefined); }

  double as_double() const { return load<double>(payload_); }
  /// Int32, Int64, Date and Timestamp.
  std::int64_t as_integer() const {
    return is(Type::Int32) ? load<std::int32_t>(payload_) : load<std::int64_t>(payload_);
  }
  bool as_boolean() const { return *payload_ != 0; }
  /// String, Symbol, the text of Code and CodeWithScope, and a DbPointer's namespace.
  std::string_view as_string() const {
    const char* string = is(Type::CodeWithScope) ? payload_ + length_size : payload_;
    return {string + length_size, load<std::uint32_t>(string) - 1};
  }
  /// Document and Array.
  View as_document() const;
  View code_scope() const;
  std::uint8_t binary_subtype() const { return static_cast<std::uint8_t>(payload_[length_size]); }
  std::string_view binary_bytes() const { return payload().substr(length_size + 1); }
  std::string_view regex_pattern() const { return payload_; }
  std::string_view regex_options() const { return payload_ + regex_pattern().size() + 1; }

  /// Any number, as the nearest double.
  double to_double() const;
  /// Any value that is a whole number within 64 bits.
  std::optional<std::int64_t> exact_integer() const;
  /// Any value. False, zero, null, undefined and missing are false.
  bool is_truthy() const;

  /// The same type and bytes. For equality by value, see `compare`.
  bool identical(ValueView other) const { return type_ == other.type_ && payload() == other.payload(); }

 private:
  const char* payload_ = "";
  Type type_ = Type::Missing;
};

struct Element {
  std::string_view name;
  ValueView value;
};

/// A document or an array.
class View {
 public:
  class ElementIterator {
   public:
    using value_type = Element;
    using difference_type = std::ptrdiff_t;

    ElementIterator() = default;
    explicit ElementIterator(const char* at) { read(at); }

    const Element& operator*() const { return element_; }
    const Element* operator->() const { return &element_; }
    ElementIterator& operator++() {
      assert(element_.value && "an iterator stops at the end of its document");
      read(element_.value.data() + element_.value.payload().size());
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !element_.value; }

   private:
    void read(const char* at) {
      const auto type = static_cast<Type>(*at);
      const char* name_end = at + 1;
      // Names are too short for strlen to pay.
      while (type != Type::Missing && *name_end != '\0') ++name_end;
      element_ = {{at + 1, name_end}, ValueView(type, type != Type::Missing ? name_end + 1 : name_end)};
    }

    Element element_;
  };

  /// The empty document.
  View() = default;
  explicit View(const char* bytes) : bytes_(bytes) {}

  std::string_view bytes() const { return {bytes_, load<std::uint32_t>(bytes_)}; }
  ValueView value() const { return ValueView(Type::Document, bytes_); }
  bool empty() const { return bytes_[length_size] == '\0'; }
  std::size_t count() const;

  ElementIterator begin() const { return ElementIterator(bytes_ + length_size); }
  std::default_sentinel_t end() const { return {}; }
  /// Its value is missing if the document is empty.
  Element front() const { return *begin(); }

  /// The field of this name, or a missing value. A dot is an ordinary character here.
  ValueView operator[](std::string_view name) const {
    for (const Element& element : *this) {
      if (same_bytes(element.name, name)) return element.value;
    }
    return {};
  }

 private:
  // Padded, since the compiler cannot see that an empty document's first field is never read.
  static constexpr char empty_document[32] = {empty_document_size};

  const char* bytes_ = empty_document;
};

inline View ValueView::as_document() const { return View(payload_); }
inline View ValueView::code_scope() const { return View(as_string().end() + 1); }

std::vector<ValueView> items_of(View array);
/// An array's items, or else the value alone.
std::vector<ValueView> one_or_many(ValueView value);

/// A value outside a document is kept "tagged": its type byte, then its payload.
inline ValueView load_tagged(const char* at) { return ValueView(static_cast<Type>(*at), at + 1); }

inline ValueView take_tagged(const char*& at) {
  const ValueView value = load_tagged(at);
  at += 1 + value.payload().size();
  return value;
}

inline void append_tagged(Buffer& out, ValueView value) {
  out.push(static_cast<char>(value.type()));
  out.append(value.payload());
}

/// A document that owns its bytes. Moving it keeps views of it valid.
class OwnedDocument {
 public:
  OwnedDocument() = default;
  explicit OwnedDocument(View view) : bytes_(view.bytes()) {}
  explicit OwnedDocument(Buffer bytes) : bytes_(std::move(bytes)) {}

  View view() const { return bytes_.empty() ? View() : View(bytes_.data()); }
  operator View() const { return view(); }
  ValueView operator[](std::string_view name) const { return view()[name]; }

 private:
  Buffer bytes_;
};

/// A value that owns its bytes. Moving it keeps views of it valid.
class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(ValueView value) { append_tagged(tagged_, value); }
  explicit OwnedValue(Buffer tagged) : tagged_(std::move(tagged)) {}

  ValueView get() const { return tagged_.empty() ? ValueView() : load_tagged(tagged_.data()); }

 private:
  Buffer tagged_;
};

}  // namespace docfold::bson
