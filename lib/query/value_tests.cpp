#include "lib/query/value_tests.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/query/number.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::KeyRange;
using bson::Type;
using bson::ValueView;
using locale::Collation;
using Comparison = Bounds::Comparison;

/// A bit for each value of a type byte.
using TypeSet = std::bitset<256>;

constexpr std::uint64_t sign_bit = 63;

/// Nothing if the value has no bits. A number's sign goes on for ever.
std::optional<bool> bit_at(ValueView value, std::uint64_t position) {
  if (value.is(Type::Binary)) {
    const std::string_view bytes = value.binary_bytes();
    return position / 8 < bytes.size() && (bytes[position / 8] >> position % 8 & 1) != 0;
  }
  const std::optional<std::int64_t> number = value.exact_integer();
  return number ? std::optional((*number >> std::min<std::uint64_t>(position, sign_bit) & 1) != 0) : std::nullopt;
}

class BoundsTest final : public ValueTestNode {
 public:
  BoundsTest(Bounds bounds, Collation collation) : bounds_(std::move(bounds)), collation_(std::move(collation)) {}

  bool passes(ValueView value) const override { return bounds_.contains(value, collation_); }

 private:
  Bounds bounds_;
  Collation collation_;
};

/// An `$in` that has regular expressions.
class AlternativesTest final : public ValueTestNode {
 public:
  explicit AlternativesTest(std::vector<ValueTest> tests) : tests_(std::move(tests)) {}

  bool passes(ValueView value) const override {
    return std::ranges::any_of(tests_, [value](const ValueTest& test) { return test(value); });
  }

 private:
  std::vector<ValueTest> tests_;
};

class PresenceTest final : public ValueTestNode {
 public:
  bool passes(ValueView value) const override { return static_cast<bool>(value); }
  PathSet paths() const override { return {}; }
};

class TypeTest final : public ValueTestNode {
 public:
  explicit TypeTest(TypeSet types) : types_(types) {}

  bool passes(ValueView value) const override { return types_[static_cast<std::size_t>(value.type())]; }
  PathSet paths() const override { return {}; }

 private:
  TypeSet types_;
};

class SizeTest final : public ValueTestNode {
 public:
  explicit SizeTest(std::int64_t size) : size_(size) {}

  bool passes(ValueView value) const override {
    return value.is(Type::Array) && std::cmp_equal(value.as_document().count(), size_);
  }
  PathSet paths() const override { return {}; }

 private:
  std::int64_t size_;
};

class RemainderTest final : public ValueTestNode {
 public:
  RemainderTest(std::int64_t divisor, std::int64_t remainder) : divisor_(divisor), remainder_(remainder) {}

  bool passes(ValueView value) const override {
    const std::optional<std::int64_t> number = truncated(value);
    return number && (divisor_ == -1 ? 0 : *number % divisor_) == remainder_;  // the least long % -1 overflows
  }

 private:
  std::int64_t divisor_;
  std::int64_t remainder_;
};

template <bool Every, bool Set>
class BitTest final : public ValueTestNode {
 public:
  explicit BitTest(std::vector<std::uint64_t> positions) : positions_(std::move(positions)) {}

  bool passes(ValueView value) const override {
    const auto as_wanted = [&](std::uint64_t position) { return bit_at(value, position) == Set; };
    return bit_at(value, 0).has_value() &&
           (Every ? std::ranges::all_of(positions_, as_wanted) : std::ranges::any_of(positions_, as_wanted));
  }

 private:
  std::vector<std::uint64_t> positions_;
};

/// It passes text that matches, and a stored regular expression that is the same as `itself`.
class RegexTest final : public ValueTestNode {
 public:
  RegexTest(Regex regex, bson::OwnedValue itself) : regex_(std::move(regex)), itself_(std::move(itself)) {}

  bool passes(ValueView value) const override {
    if (value.is(Type::String) || value.is(Type::Symbol)) return regex_.find(value.as_string()).has_value();
    return value.identical(itself_.get());
  }

 private:
  Regex regex_;
  bson::OwnedValue itself_;
};

Condition within(const Bounds& bounds, const Collation& collation) {
  return {.test = ValueTest::of<BoundsTest>(bounds, collation), .bounds = bounds, .exact = true};
}

/// An index holds an array's items and not the array, so an equal array is found by its first item.
Condition among(std::span<const ValueView> operands, const Collation& collation) {
  std::vector<KeyRange> ranges;
  std::vector<KeyRange> first_items;
  for (const ValueView operand : operands) {
    if (operand.is(Type::Undefined)) fail(ErrorCode::BadValue, "cannot compare to undefined");
    ranges.append_range(Bounds::of(Comparison::Equal, operand, collation).ranges());
    if (operand.is(Type::Array)) first_items.push_back(point(operand.as_document().front().value, collation));
  }
  Condition condition = within(Bounds(ranges), collation);
  if (!first_items.empty()) {
    ranges.append_range(first_items);
    condition.bounds = Bounds(std::move(ranges));
    condition.exact = false;
  }
  if (operands.size() == 1) condition.equals = operands[0];
  return condition;
}

Condition equal_to(ValueView operand, const Collation& collation) { return among({&operand, 1}, collation); }

template <Comparison How>
Condition compared_with(ValueView operand, const Collation& collation) {
  if (operand.is(Type::Undefined)) fail(ErrorCode::BadValue, "cannot compare to undefined");
  if (operand.is(Type::Regex)) fail(ErrorCode::BadValue, "Can't have RegEx as arg to a comparison");
  Condition condition = within(Bounds::of(How, operand, collation), collation);
  // These can hold for a whole array, or for a missing field, which an index keeps under other keys.
  if (operand.is(Type::Array) || operand.is(Type::MinKey) || operand.is(Type::MaxKey)) condition.bounds.reset();
  return condition;
}

Condition one_of(ValueView operand, const Collation& collation) {
  if (!operand.is(Type::Array)) fail(ErrorCode::BadValue, "$in and $nin need an array");
  std::vector<ValueView> values;
  std::vector<ValueTest> tests;
  for (const Element& item : operand.as_document()) {
    if (item.value.is(Type::Document) && item.value.as_document().front().name.starts_with('$') &&
        !item.value.as_document()["$ref"]) {
      fail(ErrorCode::BadValue, "cannot nest $ under $in");
    }
    if (item.value.is(Type::Regex)) {
      tests.push_back(regex_test(item.value, {}).test);
    } else {
      values.push_back(item.value);
    }
  }
  if (tests.empty()) return among(values, collation);
  tests.push_back(among(values, collation).test);
  return {.test = ValueTest::of<AlternativesTest>(std::move(tests))};
}

Condition exists(ValueView /*operand*/, const Collation& /*collation*/) {
  return {.test = ValueTest::of<PresenceTest>(), .is_presence = true};
}

void add_type(TypeSet& types, ValueView name) {
  const auto add = [&](Type type) { types.set(static_cast<std::size_t>(type)); };
  if (name.is(Type::String) && name.as_string() == "number") {
    for (const Type type : {Type::Double, Type::Int32, Type::Int64, Type::Decimal}) add(type);
    return;
  }
  if (!name.is(Type::String) && !name.is_number())
    fail(ErrorCode::TypeMismatch, "type must be represented as a number or a string");
  const std::int64_t code = name.exact_integer().value_or(0);
  const std::optional<Type> type =
      bson::type_named(name.is_number() ? bson::type_name(static_cast<Type>(code >= -1 && code <= INT8_MAX ? code : 0))
                                        : name.as_string());
  if (!type) fail(ErrorCode::BadValue, "unknown type {}", bson::describe(name));
  add(*type);
}

Condition of_type(ValueView operand, const Collation& /*collation*/) {
  TypeSet types;
  for (const ValueView name : one_or_many(operand)) add_type(types, name);
  if (types.none()) fail(ErrorCode::FailedToParse, "$type must match at least one type");
  return {.test = ValueTest::of<TypeTest>(types)};
}

Condition of_size(ValueView operand, const Collation& /*collation*/) {
  const std::int64_t size = operand.exact_integer().value_or(-1);
  if (size < 0 || size > INT32_MAX) fail(ErrorCode::BadValue, "$size needs a whole number that is not negative");
  return {.test = ValueTest::of<SizeTest>(size), .items = false};
}

Condition with_remainder(ValueView operand, const Collation& /*collation*/) {
  const bson::View pair = operand.is(Type::Array) ? operand.as_document() : bson::View();
  const std::optional<std::int64_t> divisor = truncated(pair["0"]);
  const std::optional<std::int64_t> remainder = truncated(pair["1"]);
  if (pair.count() != 2 || !divisor || !remainder)
    fail(ErrorCode::BadValue, "malformed mod, needs [divisor, remainder]");
  if (*divisor == 0) fail(ErrorCode::BadValue, "divisor cannot be 0");
  return {.test = ValueTest::of<RemainderTest>(*divisor, *remainder)};
}

std::vector<std::uint64_t> bit_positions(ValueView mask) {
  std::vector<std::uint64_t> positions;
  if (mask.is(Type::Array)) {
    for (const Element& item : mask.as_document()) {
      const std::int64_t position = item.value.exact_integer().value_or(-1);
      if (position < 0 || position > INT32_MAX)
        fail(ErrorCode::BadValue, "bit positions must be whole numbers that are not negative");
      positions.push_back(static_cast<std::uint64_t>(position));
    }
    return positions;
  }
  if (!mask.is(Type::Binary) && mask.exact_integer().value_or(-1) < 0) {
    fail(mask.is_number() ? ErrorCode::FailedToParse : ErrorCode::BadValue,
         "a bit test takes an array, a whole number that is not negative, or BinData");
  }
  const std::uint64_t width = mask.is(Type::Binary) ? mask.binary_bytes().size() * 8 : sign_bit;
  for (std::uint64_t position = 0; position < width; ++position) {
    if (bit_at(mask, position) == true) positions.push_back(position);
  }
  return positions;
}

template <bool Every, bool Set>
Condition with_bits(ValueView operand, const Collation& /*collation*/) {
  return {.test = ValueTest::of<BitTest<Every, Set>>(bit_positions(operand))};
}

constexpr std::pair<std::string_view, Condition (*)(ValueView, const Collation&)> operators[] = {
    {"$eq", equal_to},
    {"$lt", compared_with<Comparison::Less>},
    {"$lte", compared_with<Comparison::LessOrEqual>},
    {"$gt", compared_with<Comparison::Greater>},
    {"$gte", compared_with<Comparison::GreaterOrEqual>},
    {"$in", one_of},
    {"$exists", exists},
    {"$type", of_type},
    {"$size", of_size},
    {"$mod", with_remainder},
    {"$bitsAllSet", with_bits<true, true>},
    {"$bitsAllClear", with_bits<true, false>},
    {"$bitsAnySet", with_bits<false, true>},
    {"$bitsAnyClear", with_bits<false, false>},
};

/// The text that every match starts with, when the pattern plainly says.
std::string_view literal_prefix(std::string_view pattern, std::string_view options) {
  if (!pattern.starts_with('^') || !options.empty() || pattern.contains('|')) return {};
  pattern.remove_prefix(1);
  std::size_t size = std::min(pattern.find_first_of("\\^$.[()?*+{"), pattern.size());
  if (size > 0 && size < pattern.size() && std::string_view("?*{").contains(pattern[size])) {
    while (is_continuation_byte(pattern[--size])) {
    }
  }
  return pattern.substr(0, size);
}

}  // namespace

Condition value_test(const Element& operation, const Collation& collation) {
  for (const auto& [name, make] : operators) {
    if (name == operation.name) return make(operation.value, collation);
  }
  const bool geospatial =
      operation.name.starts_with("$geo") || operation.name.starts_with("$near") || operation.name == "$within";
  fail(ErrorCode::BadValue, "{} operator: {}", geospatial ? "unsupported" : "unknown", operation.name);
}

Condition equality_test(std::span<const ValueView> operands, const Collation& collation) {
  return among(operands, collation);
}

Condition regex_test(ValueView pattern, ValueView options) {
  const bool literal = pattern.is(Type::Regex);
  if (!literal && !pattern.is(Type::String)) fail(ErrorCode::BadValue, "$regex has to be a string");
  if (options && !options.is(Type::String)) fail(ErrorCode::BadValue, "$options has to be a string");
  if (options && literal && !pattern.regex_options().empty())
    fail(ErrorCode{51074}, "options set in both $regex and $options");
  const bson::RegularExpression source{literal ? pattern.regex_pattern() : pattern.as_string(),
                                       options   ? options.as_string()
                                       : literal ? pattern.regex_options()
                                                 : ""};
  const bson::OwnedValue itself = bson::make_value(source);
  std::string flags(source.options);
  std::erase(flags, 'g');  // JavaScript literals often carry it, and it means nothing to a test
  Condition condition{.test = ValueTest::of<RegexTest>(Regex(source.pattern, flags), itself)};
  if (const std::string_view prefix = literal_prefix(source.pattern, flags); !prefix.empty()) {
    std::string key = bson::key_of(bson::make_value(prefix).get());
    key.pop_back();  // the terminator
    condition.bounds = Bounds({KeyRange::with_prefix(key), point(itself.get())});
  }
  return condition;
}

}  // namespace docfold::query
