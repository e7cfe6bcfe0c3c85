#include "docfold/document.h"

#include <ostream>

#include "api/public/access.h"
#include "lib/base/calendar.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"
#include "lib/bson/validate.h"
#include "lib/query/draft.h"
#include "lib/query/path.h"

namespace docfold {
namespace {

Value make(const auto& content) {
  const bson::OwnedValue made = bson::make_value(content);
  if (made.get().is_container()) bson::check_depth(made.get().as_document(), bson::max_message_depth);
  return Access::value(made.get());
}

bson::ValueView require(const Value& value, bool holds, std::string_view wanted) {
  if (!holds) value.reject(wanted);
  return Access::view(value);
}

std::string_view checked_name(std::string_view name) {
  if (!is_utf8(name) || name.contains('\0')) fail(ErrorCode::BadValue, "a field name must be UTF-8, without NUL");
  return name;
}

std::string_view checked_text(std::string_view text) {
  if (!is_utf8(text)) fail(ErrorCode::BadValue, "a string must be UTF-8; store other bytes with Value::binary");
  return text;
}

template <class Parsed>
Parsed require_parsed(std::optional<Parsed> parsed, std::string_view text, std::string_view wanted) {
  if (!parsed) fail(ErrorCode::BadValue, "\"{}\" is not {}", abbreviate(text), wanted);
  return *std::move(parsed);
}

using Gaps = std::vector<std::string>;

/// Notes the gaps that come of putting the value at this path.
void add_gaps(Gaps& gaps, std::string_view path, const Value& value) {
  if (!value) gaps.emplace_back(path);
  for (const std::string& inner : Access::gaps(value)) gaps.push_back(fmt::format("{}.{}", path, inner));
}

bool is_within(std::string_view gap, std::string_view path) {
  return gap.starts_with(path) && gap.substr(path.size()).starts_with('.');
}

void remove_gaps(Gaps& gaps, std::string_view path) {
  std::erase_if(gaps, [path](const std::string& gap) { return gap == path || is_within(gap, path); });
}

/// The value at a path of something that has these gaps, and lies at `outer`. It keeps the gaps that are within it.
Value part(bson::ValueView found, std::string_view path, const Gaps& gaps, const std::string& outer = {}) {
  Value value = Access::value(found);
  Access::path(value) = outer.empty() ? std::string(path) : outer + '.' + std::string(path);
  for (const std::string& gap : gaps) {
    if (is_within(gap, path)) Access::gaps(value).push_back(gap.substr(path.size() + 1));
  }
  return value;
}

bson::ValueView follow(bson::View document, std::string_view path) {
  const bool is_dotted = path.contains('.');
  const bson::ValueView nested = is_dotted ? query::Path(path).find(document) : bson::ValueView();
  return nested ? nested : document[path];
}

/// The way to what `follow` finds, or to where it would first look.
std::vector<std::string> steps_to(bson::View document, std::string_view path) {
  const query::Path nested(checked_name(path));
  return document[path] && !nested.find(document) ? std::vector{std::string(path)} : nested.parts();
}

void assign(Document& document, const query::Draft& draft) {
  const Value written = make([&](Buffer& out) { return draft.write(out); });
  Access::assign(document, Access::view(written).as_document());
}

}  // namespace

void Access::fail_gap(std::string_view role, std::string_view path) {
  fail(ErrorCode::BadValue,
       "{} was given a missing value for '{}', and would mean something else without it. Check the path that the value "
       "was read from; to take a field out, use Document::erase",
       role, path);
}

Value::Value(std::nullptr_t) : Value(make(nullptr)) {}
Value::Value(double number) : Value(make(number)) {}
Value::Value(std::string_view text) : Value(make(checked_text(text))) {}
Value::Value(const Document& document) : Value(Access::value(Access::view(document).value())) {
  gaps_ = Access::gaps(document);
}
Value::Value(std::initializer_list<Field> fields) : Value(Document(fields)) {}

Value::Value(const Array& items)
    : Value(make(bson::array([&](bson::Builder& out) {
        for (const Value& item : items) out.push(item ? Access::view(item) : bson::ValueView(bson::Type::Null));
      }))) {
  for (std::size_t i = 0; i < items.size(); ++i) add_gaps(gaps_, std::to_string(i), items[i]);
}

Value Value::integer(std::int64_t number, bool is_signed, std::size_t size) {
  if (!is_signed && number < 0)
    fail(ErrorCode::Overflow, "{} does not fit in a BSON integer", static_cast<std::uint64_t>(number));
  return size < sizeof number && std::in_range<std::int32_t>(number) ? make(static_cast<std::int32_t>(number))
                                                                     : make(number);
}

Value Value::object_id() { return make(bson::new_object_id()); }

Value Value::object_id(std::string_view hex) {
  const std::string bytes =
      require_parsed(hex.size() == 2 * bson::object_id_size ? from_hex(hex) : std::nullopt, hex, "24 hex digits");
  return Access::value(bson::ValueView(bson::Type::ObjectId, bytes.data()));
}

Value Value::decimal(std::string_view digits) {
  return make(require_parsed(bson::Decimal::parse(digits), digits, "a number of at most 34 digits"));
}
Value Value::date(std::string_view iso_8601) {
  return make(bson::Date{require_parsed(calendar::parse_iso(iso_8601), iso_8601, "an ISO 8601 date").millis()});
}
Value Value::date(Date time) { return make(bson::Date{time.time_since_epoch().count()}); }
Value Value::binary(std::string_view bytes, std::uint8_t subtype) { return make(bson::Binary{subtype, bytes}); }

Value Value::from_json(std::string_view json) {
  return make([json](Buffer& out) { return bson::JsonReader().read(json, out); });
}

bool Value::as_bool() const { return require(*this, type() == Type::Boolean, "a boolean").as_boolean(); }

std::int64_t Value::as_int64() const {
  const std::optional<std::int64_t> whole = Access::view(*this).exact_integer();
  require(*this, whole.has_value(), "a whole number");
  return whole.value_or(0);
}

double Value::as_double() const { return require(*this, Access::view(*this).is_number(), "a number").to_double(); }
std::string Value::as_string() const {
  return std::string(require(*this, type() == Type::String, "a string").as_string());
}
std::string Value::as_object_id() const {
  return to_hex(require(*this, type() == Type::ObjectId, "an ObjectId").payload());
}
std::string Value::as_decimal() const {
  return bson::Decimal(require(*this, Access::view(*this).is_number(), "a number")).to_string();
}
std::string Value::as_binary() const {
  return std::string(require(*this, type() == Type::Binary, "binary data").binary_bytes());
}
Date Value::as_date() const {
  return Date(std::chrono::milliseconds(require(*this, type() == Type::Date, "a date").as_integer()));
}
Document Value::as_document() const {
  Document document = Access::document(require(*this, type() == Type::Document, "a document").as_document());
  Access::gaps(document) = gaps_;
  return document;
}

Array Value::as_array() const {
  Array items;
  for (const bson::Element& item : require(*this, type() == Type::Array, "an array").as_document())
    items.push_back(part(item.value, item.name, gaps_, path_));
  return items;
}

std::vector<Field> Value::as_fields() const {
  std::vector<Field> fields;
  for (const auto& [name, value] : require(*this, type() == Type::Document, "a document").as_document())
    fields.push_back({std::string(name), part(value, name, gaps_, path_)});
  return fields;
}

void Value::reject(std::string_view wanted) const {
  const bson::ValueView given = Access::view(*this);
  fail(ErrorCode::TypeMismatch, "expected {}{}, but the value is {}", wanted,
       path_.empty() ? "" : fmt::format(" in '{}'", path_), given ? bson::describe(given) : "missing");
}

Value Value::operator[](std::string_view path) const {
  const bson::ValueView whole = Access::view(*this);
  return part(whole.is_container() ? follow(whole.as_document(), path) : bson::ValueView(), path, gaps_, path_);
}

std::string Value::to_json() const { return bson::to_json(Access::view(*this)); }
bool operator==(const Value& a, const Value& b) { return bson::equal(Access::view(a), Access::view(b)); }
std::weak_ordering operator<=>(const Value& a, const Value& b) {
  return bson::compare(Access::view(a), Access::view(b));
}
std::size_t Value::hash() const { return std::hash<std::string>()(bson::key_of(Access::view(*this))); }
std::ostream& operator<<(std::ostream& out, const Value& value) { return out << value.to_json(); }

Document Document::from_fields(std::span<const Field> fields) {
  const bson::OwnedDocument made = bson::make_document([&](bson::Builder& out) {
    for (const Field& field : fields) out.add(checked_name(field.name), Access::view(field.value));
  });
  if (fields.size() > 1) bson::check_unique_names(made);
  bson::check_depth(made, bson::max_message_depth);
  Document document = Access::document(made);
  for (const Field& field : fields) add_gaps(document.gaps_, field.name, field.value);
  return document;
}

Document Document::from_json(std::string_view json) { return Access::document(bson::from_json(json)); }
Document Document::from_bson(std::string_view bytes) {
  return Access::document(bson::validate(bytes, bson::max_message_depth));
}

Value Document::operator[](std::string_view path) const { return part(follow(Access::view(*this), path), path, gaps_); }

std::vector<Field> Document::fields() const {
  std::vector<Field> list;
  for (const auto& [name, value] : Access::view(*this)) list.push_back({std::string(name), part(value, name, gaps_)});
  return list;
}

Document& Document::set(std::string_view path, const Value& value) {
  const std::vector<std::string> steps = steps_to(Access::view(*this), path);
  query::Draft draft(Access::view(*this).value());
  if (value) {
    draft.set(steps, Access::view(value));
  } else {
    draft.unset(steps);
  }
  assign(*this, draft);
  remove_gaps(gaps_, path);
  add_gaps(gaps_, path, value);
  return *this;
}

Document& Document::append(std::string_view name, const Value& value) {
  const bson::OwnedDocument longer = bson::make_document(
      [&](bson::Builder& out) { out.add_all(Access::view(*this)).add(checked_name(name), Access::view(value)); });
  bson::check_unique_names(longer);
  bson::check_depth(longer, bson::max_message_depth);
  Access::assign(*this, longer);
  add_gaps(gaps_, name, value);
  return *this;
}

Document& Document::erase(std::string_view path) {
  set(path, Value());
  remove_gaps(gaps_, path);
  return *this;
}

std::string Document::to_json() const { return bson::to_json(Access::view(*this).value()); }
bool operator==(const Document& a, const Document& b) {
  return bson::equal(Access::view(a).value(), Access::view(b).value());
}
std::ostream& operator<<(std::ostream& out, const Document& document) { return out << document.to_json(); }

}  // namespace docfold
