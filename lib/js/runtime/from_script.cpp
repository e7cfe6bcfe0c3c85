// JavaScript to BSON.
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/validate.h"
#include "lib/js/runtime/interpreter.h"
#include "lib/js/standard/date.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js {
namespace {

using bson::Type;

/// Stops a value that shares its parts so often that it would never finish.
constexpr std::size_t max_size = 4 * bson::max_document_size;

/// `scratch` holds the result if it differs from `raw`.
std::string_view as_utf8(std::string_view raw, std::string& scratch) {
  const bool plain = is_ascii(raw) || (!raw.contains('\xED') && is_utf8(raw));
  return plain ? raw : scratch = join_surrogates(raw, LoneSurrogates::Replace);
}

class Converter {
 public:
  Converter(Interpreter& interpreter, Buffer& out)
      : interpreter_(interpreter), context_(interpreter.context()), out_(out), start_(out.size()) {}

  /// Writes the value on top of the stack, and pops it.
  Type operator()(Buffer& /*out*/) const {
    const Type type = convert();
    duk_pop(context_);
    if (out_.size() - start_ > max_size) bson::check_size(max_size);
    return type;
  }

 private:
  Type convert() const {
    switch (duk_get_type(context_, -1)) {
      case DUK_TYPE_NUMBER: {
        const double number = duk_get_number(context_, -1);
        return bson::write(out_, std::isnan(number) ? double{NAN} : number);  // NaN has many encodings
      }
      case DUK_TYPE_BOOLEAN: return bson::write(out_, duk_get_boolean(context_, -1) != 0);
      case DUK_TYPE_NULL: return Type::Null;
      case DUK_TYPE_UNDEFINED: return Type::Undefined;
      case DUK_TYPE_OBJECT: return object();
      case DUK_TYPE_STRING:
        if (std::string scratch; duk_is_symbol(context_, -1) == 0)
          return bson::write(out_, as_utf8(raw_text(context_, -1), scratch));
        [[fallthrough]];
      default: fail(ErrorCode::BadValue, "a symbol or a raw buffer cannot be stored");
    }
  }

  Type object() const {
    const ObjectClass kind = class_of(context_, -1);
    if (kind == ObjectClass::Array) {
      nested([this](bson::Builder& items) { fill_array(items); });
      return Type::Array;
    }
    if (kind == ObjectClass::Other && has_plain_properties(context_, -1)) {
      nested([this](bson::Builder& fields) { fill_plain(fields); });
      return Type::Document;
    }
    double time = NAN;
    if (kind == ObjectClass::Date) {
      duk_dup_top(context_);
      time = duk_to_number(context_, -1);
    }
    if (kind == ObjectClass::Date) duk_pop(context_);
    if (const bson::ValueView wrapped = wrapped_value(context_, -1); wrapped && std::isnan(time))
      return bson::write(out_, wrapped);
    switch (kind) {
      case ObjectClass::Date: return bson::write(out_, bson::Date{stored_millis(time)});
      case ObjectClass::RegExp:
        return bson::write(out_, bson::RegularExpression{property("source"), property("flags")});
      case ObjectClass::Function: return function();
      case ObjectClass::Number: duk_to_number(context_, -1); return convert();
      default: nested([this](bson::Builder& fields) { fill_enumerated(fields); }); return Type::Document;
    }
  }

  Type function() const {
    const std::optional<std::string_view> source = source_of(interpreter_, -1);
    if (!source)
      fail(ErrorCode::BadValue, "a builtin, bound or eval'd function has no source text to store or to run in a job");
    return bson::write(out_, bson::Code{*source});
  }

  std::string property(const char* name) const {
    duk_get_prop_string(context_, -1, name);
    std::string text = text_at(context_, -1);
    duk_pop(context_);
    return text;
  }

  void nested(const auto& fill) const {
    if (++depth_ > bson::max_message_depth) {
      fail(ErrorCode::Overflow, "a value contains itself, or is nested deeper than the limit of {} levels",
           bson::max_depth);
    }
    duk_require_stack(context_, 8);
    bson::write(out_, bson::document(fill));
    --depth_;
  }

  void fill_array(bson::Builder& items) const {
    const duk_size_t length = duk_get_length(context_, -1);
    for (duk_uarridx_t index = 0; index < length; ++index) {
      duk_get_prop_index(context_, -1, index);
      items.push(*this);
    }
  }

  void fill_plain(bson::Builder& fields) const {
    for (duk_uint32_t position = 0; push_next_property(context_, -1, position);) add_field(fields);
  }

  void fill_enumerated(bson::Builder& fields) const {
    duk_enum(context_, -1, DUK_ENUM_OWN_PROPERTIES_ONLY);
    while (duk_next(context_, -1, 1) != 0) add_field(fields);
    duk_pop(context_);
  }

  /// Pops a key and a value.
  void add_field(bson::Builder& fields) const {
    std::string scratch;
    const std::string_view name = as_utf8(raw_text(context_, -2), scratch);
    if (name.contains('\0')) fail(ErrorCode{16985}, "a field name cannot hold a NUL");
    fields.add(name, *this);
    duk_pop(context_);
  }

  Interpreter& interpreter_;
  duk_context* context_;
  Buffer& out_;
  std::size_t start_;
  mutable int depth_ = 0;
};

}  // namespace

std::string_view raw_text(duk_context* context, duk_idx_t index) {
  duk_size_t size = 0;
  const char* bytes = duk_to_lstring(context, index, &size);
  return {bytes, size};
}

std::string text_at(duk_context* context, duk_idx_t index) {
  std::string scratch;
  return std::string(as_utf8(raw_text(context, index), scratch));
}

void append_tagged(Interpreter& interpreter, duk_idx_t index, Buffer& out) {
  duk_dup(interpreter.context(), index);
  bson::write_tagged(out, Converter(interpreter, out));
}

bson::ValueView wrapped_value(duk_context* context, duk_idx_t index) {
  if (duk_is_object(context, index) == 0) return {};
  duk_get_prop_literal(context, index, wrapped_key);
  const void* tagged = duk_get_buffer(context, -1, nullptr);
  duk_pop(context);
  return tagged != nullptr ? bson::load_tagged(static_cast<const char*>(tagged)) : bson::ValueView();
}

std::optional<std::string_view> source_of(Interpreter& interpreter, duk_idx_t function_index) {
  const SourcePlace end = interpreter.place_of(function_index, last_line_of(interpreter.context(), function_index));
  if (end.script == nullptr) return std::nullopt;
  return end.script->lowered.text(end.origin.subject);
}

}  // namespace docfold::js
