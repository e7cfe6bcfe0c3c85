#include "lib/bson/value.h"

#include <algorithm>
#include <cmath>

#include "lib/bson/decimal.h"

namespace docfold::bson {
namespace {

struct TypeName {
  Type type;
  std::string_view name;
};

constexpr TypeName type_names[] = {
    {Type::Double, "double"},       {Type::String, "string"},
    {Type::Document, "object"},     {Type::Array, "array"},
    {Type::Binary, "binData"},      {Type::Undefined, "undefined"},
    {Type::ObjectId, "objectId"},   {Type::Boolean, "bool"},
    {Type::Date, "date"},           {Type::Null, "null"},
    {Type::Regex, "regex"},         {Type::DbPointer, "dbPointer"},
    {Type::Code, "javascript"},     {Type::Symbol, "symbol"},
    {Type::Int32, "int"},           {Type::CodeWithScope, "javascriptWithScope"},
    {Type::Timestamp, "timestamp"}, {Type::Int64, "long"},
    {Type::Decimal, "decimal"},     {Type::MaxKey, "maxKey"},
    {Type::MinKey, "minKey"},
};

}  // namespace

std::string_view type_name(Type type) {
  const auto* found = std::ranges::find(type_names, type, &TypeName::type);
  return found != std::end(type_names) ? found->name : "missing";
}

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name, &TypeName::name);
  return found != std::end(type_names) ? std::optional(found->type) : std::nullopt;
}

double ValueView::to_double() const {
  if (is(Type::Double)) return as_double();
  return is(Type::Decimal) ? Decimal(*this).to_double() : static_cast<double>(as_integer());
}

std::optional<std::int64_t> ValueView::exact_integer() const {
  if (is_integer()) return as_integer();
  if (is(Type::Decimal)) {
    const Decimal decimal(*this);
    const std::optional<std::int64_t> whole = decimal.truncate();
    return whole && Decimal(*whole) == decimal ? whole : std::nullopt;
  }
  if (!is(Type::Double)) return std::nullopt;
  const double number = as_double();
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

bool ValueView::is_truthy() const {
  if (is(Type::Boolean)) return as_boolean();
  return is_number() ? exact_integer() != 0 : !is_nullish();
}

std::size_t View::count() const { return static_cast<std::size_t>(std::ranges::distance(begin(), end())); }

std::vector<ValueView> items_of(View array) {
  std::vector<ValueView> items;
  for (const Element& item : array) items.push_back(item.value);
  return items;
}

std::vector<ValueView> one_or_many(ValueView value) {
  return value.is(Type::Array) ? items_of(value.as_document()) : std::vector{value};
}

}  // namespace docfold::bson
