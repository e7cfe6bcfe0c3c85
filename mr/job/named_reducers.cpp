#include "mr/job/named_reducers.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/js/standard/unicode.h"
#include "lib/query/number.h"

namespace docfold::mr {
namespace {

using bson::Type;
using bson::ValueView;

/// Of numbers, or of arrays item by item, or of objects field by field. Among arrays, a number is an array of one.
class NestedTotal {
 public:
  void add(ValueView value) {
    const bool is_object = value.is(Type::Document);
    if ((!value.is_number() && !value.is_container()) ||
        (kind_ != Type::Missing && is_object != (kind_ == Type::Document)))
      fail(ErrorCode::TypeMismatch, "it cannot add {} to the others", bson::describe(value));
    if (value.is_number()) return kind_ == Type::Array ? part("0").add(value) : add_number(value);
    if (kind_ == Type::Double) part("0").add(number());
    kind_ = value.type();
    for (const auto& [name, item] : value.as_document()) part(name).add(item);
  }

  Type write(Buffer& out) const {
    if (kind_ == Type::Double) return bson::write(out, number());
    bson::Builder container(out);
    for (const auto& [name, total] : parts_)
      container.add(name, [&each = total](Buffer& to) { return each.write(to); });
    container.finish();
    return kind_;
  }

 private:
  ValueView number() const { return ValueView(type_, payload_.data()); }

  /// Longs and decimals stay exact. Other numbers add up as in JavaScript.
  void add_number(ValueView value) {
    const double widened = value.to_double();
    if (value.is(Type::Int32)) value = ValueView(Type::Double, reinterpret_cast<const char*>(&widened));
    if (std::exchange(kind_, Type::Double) == Type::Missing) type_ = bson::write(payload_, std::int32_t{0});
    next_.clear();
    type_ = query::add(next_, number(), value);
    std::swap(payload_, next_);
  }

  NestedTotal& part(std::string_view name) {
    const auto [place, is_new] = places_.try_emplace(std::string(name), parts_.size());
    return is_new ? parts_.emplace_back(name, NestedTotal()).second : parts_[place->second].second;
  }

  /// Double stands for any number.
  Type kind_ = Type::Missing;
  Type type_ = Type::Missing;
  Buffer payload_;
  Buffer next_;
  std::vector<std::pair<std::string, NestedTotal>> parts_;
  std::map<std::string, std::size_t> places_;
};

struct NumberStats {
  double sum = 0;
  double count = 0;
  double min = HUGE_VAL;
  double max = -HUGE_VAL;
  double sumsqr = 0;

  /// Takes a number, or the statistics of others.
  void add(ValueView value) {
    const auto given = [&](std::string_view name) {
      const ValueView field = value.is(Type::Document) ? value.as_document()[name] : value;
      if (!field.is_number()) fail(ErrorCode::TypeMismatch, "{} is not a number", bson::describe(value));
      return field.to_double();
    };
    const double total = given("sum");
    sum += total;
    count += value.is_number() ? 1 : given("count");
    min = std::min(min, given("min"));
    max = std::max(max, given("max"));
    sumsqr += value.is_number() ? total * total : given("sumsqr");
  }

  Type write(Buffer& out) const {
    bson::Builder(out)
        .add("sum", sum)
        .add("count", count)
        .add("min", min)
        .add("max", max)
        .add("sumsqr", sumsqr)
        .finish();
    return Type::Document;
  }
};

void append_result(Buffer& result, const auto& write) { bson::append_tagged(result, bson::make_value(write).get()); }

void sum(Log& values, Buffer& result) {
  NestedTotal total;
  ValueReader reader(values);
  while (const ValueView value = reader.next()) total.add(value);
  append_result(result, [&](Buffer& out) { return total.write(out); });
}

void count(Log& values, Buffer& result) {
  if (values.holds_results()) return sum(values, result);
  append_result(result, static_cast<double>(values.count()));
}

/// Arrays, which have to be of one length, give statistics for each position.
void stats(Log& values, Buffer& result) {
  ValueReader reader(values);
  ValueView value = reader.next();
  const bool are_arrays = value.is(Type::Array);
  std::vector<NumberStats> columns(are_arrays ? value.as_document().count() : 1);
  for (; value; value = reader.next()) {
    if (!are_arrays) {
      columns[0].add(value);
    } else if (value.is(Type::Array) && value.as_document().count() == columns.size()) {
      auto column = columns.begin();
      for (const bson::Element& item : value.as_document()) column++->add(item.value);
    } else {
      fail(ErrorCode::TypeMismatch, "{} is not an array of {}, as the first was", bson::describe(value),
           columns.size());
    }
  }
  if (!are_arrays) return append_result(result, [&](Buffer& out) { return columns[0].write(out); });
  append_result(result, bson::array([&](bson::Builder& items) {
                  for (const NumberStats& column : columns) items.push([&](Buffer& out) { return column.write(out); });
                }));
}

constexpr NamedReducer named_reducers[] = {
    {"_count", count, "(key, values) => values.length"},
    {"_sum", sum, R"((key, values) => {
      let sum = 0, others = 0;
      for (const value of values) {
        if (typeof value === "number") sum += value;
        else others++;
      }
      return others > 0 ? null : sum;
    })"},
    {"_stats", stats, R"((key, values) => {
      let sum = 0, min = Infinity, max = -Infinity, sumsqr = 0, others = 0;
      for (const value of values) {
        if (typeof value === "number") {
          sum += value;
          if (value < min) min = value;
          if (value > max) max = value;
          sumsqr += value * value;
        } else others++;
      }
      return others > 0 ? null : {sum, count: values.length, min, max, sumsqr};
    })"},
};

}  // namespace

const NamedReducer* find_named_reducer(std::string_view text) {
  text = js::trim_end(js::trim_start(text));
  const auto is_in_name = [](unsigned char letter) { return letter == '_' || std::isalnum(letter) != 0; };
  if (!text.starts_with('_') || !std::ranges::all_of(text, is_in_name)) return nullptr;
  const NamedReducer* found = std::ranges::find(named_reducers, text, &NamedReducer::name);
  if (found == std::end(named_reducers))
    fail(ErrorCode::BadValue, "the reducer {} is not supported; those with names are _sum, _count and _stats", text);
  return found;
}

}  // namespace docfold::mr
