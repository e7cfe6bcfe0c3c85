#include "lib/bson/options.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"

namespace docfold::bson {
namespace {

std::uint64_t length_bit(std::string_view name) { return std::uint64_t{1} << name.size() % 64; }

}  // namespace

Options::Options(std::string_view owner, View document) : owner_(owner), document_(document) {
  for (const Element& option : document) name_lengths_ |= length_bit(option.name);
}

ValueView Options::exact(std::string_view name) {
  if ((name_lengths_ & length_bit(name)) == 0) return {};
  const ValueView found = document_[name];
  if (found) known_.push_back(name);
  return found;
}

ValueView Options::present(std::string_view name) {
  const ValueView found = exact(name);
  return found ? found : required(name);
}

ValueView Options::value(std::string_view name) {
  const ValueView found = exact(name);
  return found.is_nullish() ? ValueView() : found;
}

ValueView Options::required(std::string_view name) {
  const ValueView found = value(name);
  if (!found) fail(ErrorCode::FailedToParse, "{} needs '{}'", owner_, name);
  return found;
}

ValueView Options::typed(std::string_view name, Type type) {
  const ValueView found = value(name);
  if (found && !found.is(type)) reject(name, found, fmt::format("of type {}", type_name(type)));
  return found;
}

std::optional<std::string_view> Options::string(std::string_view name) {
  const ValueView found = typed(name, Type::String);
  return found ? std::optional(found.as_string()) : std::nullopt;
}

std::string_view Options::required_string(std::string_view name) {
  required(name);
  return typed(name, Type::String).as_string();
}

View Options::document(std::string_view name) {
  const ValueView found = typed(name, Type::Document);
  return found ? found.as_document() : View();
}

View Options::array(std::string_view name) {
  const ValueView found = typed(name, Type::Array);
  return found ? found.as_document() : View();
}

bool Options::flag(std::string_view name, bool otherwise) {
  const ValueView found = value(name);
  if (found && !found.is(Type::Boolean) && !found.is_number()) reject(name, found, "true or false");
  return found ? found.is_truthy() : otherwise;
}

bool Options::boolean(std::string_view name, bool otherwise) {
  const ValueView found = typed(name, Type::Boolean);
  return found ? found.as_boolean() : otherwise;
}

std::optional<double> Options::number(std::string_view name) {
  const ValueView found = value(name);
  if (found && !found.is_number()) reject(name, found, "a number");
  return found ? std::optional(found.to_double()) : std::nullopt;
}

std::optional<std::int64_t> Options::integer(std::string_view name) {
  const ValueView found = value(name);
  if (found && !found.exact_integer()) reject(name, found, "a whole number");
  return found.exact_integer();
}

std::optional<std::uint64_t> Options::count(std::string_view name) {
  const std::optional<std::int64_t> found = integer(name);
  if (found && *found < 0) fail(ErrorCode::BadValue, "'{}' of {} must not be negative", name, owner_);
  return found;
}

void Options::refuse_nulls() const {
  for (const auto& [name, value] : document_) {
    if (value.is_nullish()) fail(ErrorCode::TypeMismatch, "'{}' of {} cannot be null", name, owner_);
  }
}

void Options::accept(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) value(name);
}

OwnedDocument Options::rest() const {
  return make_document([this](Builder& out) {
    for (const Element& option : document_) {
      if (!std::ranges::contains(known_, option.name)) out.add(option);
    }
  });
}

void Options::finish(ErrorCode code, Nulls nulls) const {
  for (const Element& element : document_) {
    if ((nulls == Nulls::Count || !element.value.is_nullish()) && !std::ranges::contains(known_, element.name)) {
      fail(code, "{} does not support the option '{}'", owner_, element.name);
    }
  }
}

void Options::reject(std::string_view name, ValueView value, std::string_view expected) const {
  fail(ErrorCode::TypeMismatch, "'{}' of {} must be {}, not {}", name, owner_, expected, describe(value));
}

}  // namespace docfold::bson
