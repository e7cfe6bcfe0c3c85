#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>

#include "lib/bson/decimal.h"
#include "lib/bson/object_id.h"
#include "lib/bson/value.h"

/// Writing BSON. Each `write` appends one payload and returns its type. Names must hold no NUL, and text must be UTF-8.
namespace docfold::bson {

struct Date {
  std::int64_t millis;
};

struct Code {
  std::string_view text;
};

struct Binary {
  std::uint8_t subtype;
  std::string_view bytes;
};

struct RegularExpression {
  std::string_view pattern;
  std::string_view options;
};

inline Type write(Buffer& out, double number) {
  out.append_number(number);
  return Type::Double;
}
inline Type write(Buffer& out, std::int32_t number) {
  out.append_number(number);
  return Type::Int32;
}
inline Type write(Buffer& out, std::int64_t number) {
  out.append_number(number);
  return Type::Int64;
}
inline Type write(Buffer& out, Decimal number) {
  out.append_number(number);
  return Type::Decimal;
}
inline Type write(Buffer& out, Date date) {
  out.append_number(date.millis);
  return Type::Date;
}
inline Type write(Buffer& out, const ObjectId& id) {
  out.append({id.data(), id.size()});
  return Type::ObjectId;
}
inline Type write(Buffer& out, ValueView value) {
  out.append(value.payload());
  return value.type();
}
inline Type write(Buffer& out, View document) { return write(out, document.value()); }
inline Type write(Buffer& /*out*/, std::nullptr_t) { return Type::Null; }

// A template, so that a string literal does not convert to it.
Type write(Buffer& out, std::same_as<bool> auto truth) {
  out.push(truth ? 1 : 0);
  return Type::Boolean;
}

inline Type write(Buffer& out, std::string_view text) {
  char* at = out.extend(length_size + text.size() + 1);
  store(at, static_cast<std::uint32_t>(text.size() + 1));
  copy_bytes(at + length_size, text);
  at[length_size + text.size()] = '\0';
  return Type::String;
}

inline Type write(Buffer& out, Code code) {
  write(out, code.text);
  return Type::Code;
}
Type write(Buffer& out, Binary binary);
/// Sorts the options, as BSON asks. Throws Error if either text holds a NUL.
Type write(Buffer& out, RegularExpression regex);
Type write(Buffer& out, Code code, View scope);

/// A count, in the narrowest type that holds it.
inline Type write(Buffer& out, std::size_t count) {
  return count <= INT32_MAX ? write(out, static_cast<std::int32_t>(count))
                            : write(out, static_cast<std::int64_t>(count));
}

/// A callable that writes a payload itself.
template <class Writer>
  requires std::is_invocable_r_v<Type, const Writer&, Buffer&>
Type write(Buffer& out, const Writer& writer) {
  return writer(out);
}

/// Appends one document or array to a buffer, field by field.
class Builder {
 public:
  explicit Builder(Buffer& out) : out_(out), start_(out.size()) { out.extend(length_size); }

  /// A value that turns out to be missing adds nothing.
  template <class Content>
  Builder& add(std::string_view name, const Content& content) {
    const std::size_t start = out_.size();
    char* header = out_.extend(1 + name.size() + 1);  // the type, the name and its NUL
    copy_bytes(header + 1, name);
    header[name.size() + 1] = '\0';
    const Type type = write(out_, content);
    out_.data()[start] = static_cast<char>(type);
    if (type == Type::Missing) {
      out_.truncate(start);
    } else {
      ++count_;
    }
    return *this;
  }

  Builder& add(const Element& element) { return add(element.name, element.value); }

  Builder& add_all(View document) {
    for (const Element& element : document) add(element);
    return *this;
  }

  /// Adds an array's next item.
  template <class Content>
  Builder& push(const Content& content) {
    std::array<char, 10> digits;
    return add({digits.data(), std::to_chars(digits.begin(), digits.end(), count_).ptr}, content);
  }

  std::uint32_t count() const { return count_; }
  std::size_t size() const { return out_.size() - start_; }

  /// Closes the document. The view lasts until the buffer next changes.
  View finish() {
    out_.push('\0');
    store(out_.data() + start_, static_cast<std::uint32_t>(size()));
    return View(out_.data() + start_);
  }

  ValueView finish_array() { return ValueView(Type::Array, finish().bytes().data()); }

 private:
  Buffer& out_;
  std::size_t start_;
  std::uint32_t count_ = 0;
};

template <Type ContainerType>
auto container(const auto& fill) {
  return [&fill](Buffer& out) {
    Builder builder(out);
    fill(builder);
    builder.finish();
    return ContainerType;
  };
}

/// Content for `add`, `push` or `write`, to use within the same statement: what `fill(Builder&)` adds.
auto document(const auto& fill) { return container<Type::Document>(fill); }
auto array(const auto& fill) { return container<Type::Array>(fill); }

OwnedDocument make_document(const auto& fill) {
  Buffer bytes;
  write(bytes, document(fill));
  return OwnedDocument(std::move(bytes));
}

/// Appends any content as a tagged value.
void write_tagged(Buffer& out, const auto& content) {
  const std::size_t start = out.size();
  out.push('\0');
  const Type type = write(out, content);
  out.data()[start] = static_cast<char>(type);
}

OwnedValue make_value(const auto& content) {
  Buffer tagged;
  write_tagged(tagged, content);
  return OwnedValue(std::move(tagged));
}

}  // namespace docfold::bson
