// The functions that only windows have. Any accumulator of `$group` is one too.
#include "mr/pipeline/window/functions.h"

#include <algorithm>

#include "lib/query/accumulators/kinds.h"
#include "lib/query/expression_nodes.h"
#include "lib/query/operators/operators.h"

namespace docfold::mr::pipeline {
namespace {

using bson::OwnedValue;
using bson::Type;
using bson::ValueView;
using query::Expression;

/// A BSON number, to calculate with. A date counts as its milliseconds.
class Quantity {
 public:
  explicit Quantity(ValueView value) : value_(value.is(Type::Date) ? ValueView(Type::Int64, value.data()) : value) {}
  explicit Quantity(double number) : value_(bson::make_value(number)) {}

  ValueView get() const { return value_.get(); }
  Quantity operator+(const Quantity& other) const { return combined(query::add, other); }
  Quantity operator-(const Quantity& other) const { return combined(query::subtract, other); }
  Quantity operator*(const Quantity& other) const { return combined(query::multiply, other); }
  Quantity operator/(const Quantity& other) const { return combined(query::divide, other); }

 private:
  Quantity combined(Type (*operation)(Buffer&, ValueView, ValueView), const Quantity& other) const {
    return Quantity(bson::make_value([&](Buffer& out) { return operation(out, get(), other.get()); }).get());
  }

  OwnedValue value_;
};

struct Point {
  explicit Point(bson::View pair) : x(pair["0"]), y(pair["1"]) {}

  Quantity x;
  Quantity y;
};

/// Its values are sort keys.
class RankAccumulator final : public query::Accumulator {
 public:
  explicit RankAccumulator(bool is_dense) : is_dense_(is_dense) {}

  void add(ValueView value) override {
    ++count_;
    if (value.payload() == last_.view()) return;
    last_.assign(value.payload());
    rank_ = is_dense_ ? rank_ + 1 : count_;
  }
  Type write(Buffer& out) override { return bson::write(out, rank_); }

 private:
  bool is_dense_;
  Buffer last_;
  std::size_t count_ = 0;
  std::size_t rank_ = 0;
};

class CarryAccumulator final : public query::Accumulator {
 public:
  void add(ValueView value) override {
    if (!value.is_nullish()) last_ = OwnedValue(value);
  }
  Type write(Buffer& out) override { return bson::write(out, query::or_null(last_.get())); }

 private:
  OwnedValue last_;
};

class MovingAverageAccumulator final : public query::Accumulator {
 public:
  explicit MovingAverageAccumulator(bson::Decimal weight) : weight_(weight) {}

  void add(ValueView value) override {
    if (!value.is_number()) return;
    has_decimals_ |= value.is(Type::Decimal);
    const bson::Decimal number =
        value.is(Type::Double) ? bson::Decimal::nearest_to(value.as_double()) : bson::Decimal(value);
    mean_ = mean_ ? number * weight_ + *mean_ * (bson::Decimal(std::int64_t{1}) - weight_) : number;
  }
  Type write(Buffer& out) override {
    return !mean_ ? Type::Null : has_decimals_ ? bson::write(out, *mean_) : bson::write(out, mean_->to_double());
  }

 private:
  bson::Decimal weight_;
  std::optional<bson::Decimal> mean_;
  bool has_decimals_ = false;
};

/// `$derivative` and `$integral`. Its values are points.
class CalculusAccumulator final : public query::Accumulator {
 public:
  CalculusAccumulator(bool integrates, std::optional<std::int64_t> unit_millis)
      : integrates_(integrates), unit_millis_(unit_millis) {}

  void add(ValueView value) override {
    const ValueView x = value.as_document()["0"];
    const ValueView y = value.as_document()["1"];
    if ((unit_millis_ ? !x.is(Type::Date) : !x.is_number()) || !(y.is_number() || (y.is(Type::Date) && !integrates_)))
      fail(ErrorCode{5624900},
           "$derivative and $integral need numbers, sorted by dates if there is a unit, and otherwise by numbers");
    const Point point(value.as_document());
    if (integrates_ && last_) area_ = area_ + (point.x - last_->x) * (point.y + last_->y) / Quantity(2.0);
    if (!first_) first_ = point;
    last_ = point;
  }

  Type write(Buffer& out) override {
    if (!first_ || !last_) return Type::Null;
    const Quantity unit(static_cast<double>(unit_millis_.value_or(1)));
    if (integrates_) return bson::write(out, (area_ / unit).get());
    const Quantity run = last_->x - first_->x;
    return run.get().is_truthy() ? bson::write(out, ((last_->y - first_->y) / run * unit).get()) : Type::Null;
  }

 private:
  bool integrates_;
  std::optional<std::int64_t> unit_millis_;
  std::optional<Point> first_;
  std::optional<Point> last_;
  Quantity area_{0.0};
};

struct FunctionSource {
  std::string_view name;
  ValueView operand;
  ValueView window;
  const query::KeyPattern& sort;
  const query::Constants& constants;

  Expression compile(ValueView specification) const { return query::compile_expression(specification, constants); }
  WindowFrame frame() const { return window ? WindowFrame(window.as_document()) : WindowFrame(); }

  void require_sort(bool of_one_field) const {
    if (sort.empty() || (of_one_field && sort.fields().size() > 1))
      fail(ErrorCode{5371602}, "{} needs a sortBy{}", name, of_one_field ? " of one field" : "");
  }

  /// For a function that takes no window.
  WindowFrame fixed(std::optional<std::int64_t> first, std::optional<std::int64_t> last) const {
    if (window) fail(ErrorCode::FailedToParse, "{} takes no window", name);
    return WindowFrame::of_documents(first, last);
  }

  /// The pair of the sort's field and the input.
  Expression point(ValueView input) const {
    require_sort(true);
    const Expression x = Expression::of<query::VariablePathNode>(query::root_slot, sort.fields()[0].path.parts());
    return Expression::of<query::ArrayNode>(std::vector{x, compile(input)});
  }
};

template <class Kind>
query::AccumulatorMaker maker_of(auto... settings) {
  return [settings...](ValueView /*key*/) { return std::make_unique<Kind>(settings...); };
}

WindowFunction numbering(const FunctionSource& source) {
  query::finish(query::fields_of(source.name, source.operand));
  source.require_sort(true);
  const WindowFrame so_far = source.fixed(std::nullopt, 0);
  if (source.name == "$documentNumber")
    return {query::compile_accumulator({"$count", source.operand}, source.constants).value(), so_far};
  return {{query::sort_key_of(source.sort), maker_of<RankAccumulator>(source.name == "$denseRank")}, so_far};
}

WindowFunction shift(const FunctionSource& source) {
  bson::Options fields = query::fields_of(source.name, source.operand);
  source.require_sort(false);
  const Expression output = source.compile(fields.present("output"));
  fields.required("by");
  const std::int64_t by = fields.integer("by").value_or(0);
  const Expression otherwise = source.compile(query::or_null(fields.value("default")));
  query::finish(fields);
  if (!std::in_range<std::int32_t>(by) || !otherwise.constant())
    fail(ErrorCode::FailedToParse, "$shift needs a 'by' of 32 bits, and a constant as its 'default'");
  return {{output, [](ValueView /*key*/) { return query::make_end(query::End::Last); }},
          source.fixed(by, by),
          OwnedValue(*otherwise.constant())};
}

WindowFunction carry(const FunctionSource& source) {
  return {{source.compile(source.operand), maker_of<CarryAccumulator>()}, source.fixed(std::nullopt, 0)};
}

WindowFunction linear_fill(const FunctionSource& source) {
  return {.accumulation = {source.point(source.operand)}, .frame = source.fixed({}, {}), .interpolates = true};
}

WindowFunction moving_average(const FunctionSource& source) {
  using bson::Decimal;
  bson::Options fields = query::fields_of(source.name, source.operand);
  source.require_sort(false);
  const Expression input = source.compile(fields.present("input"));
  const std::int64_t span = fields.integer("N").value_or(0);
  const double alpha = fields.number("alpha").value_or(0);
  query::finish(fields);
  if (source.operand.as_document().count() != 2 || !(span > 0 || (alpha > 0 && alpha < 1)))
    fail(ErrorCode::FailedToParse, "$expMovingAvg needs either an 'N' above 0, or an 'alpha' between 0 and 1");
  const Decimal weight =
      span > 0 ? Decimal(std::int64_t{2}) / (Decimal(span) + Decimal(std::int64_t{1})) : Decimal(fields.value("alpha"));
  return {{input, maker_of<MovingAverageAccumulator>(weight)}, source.fixed(std::nullopt, 0)};
}

WindowFunction calculus(const FunctionSource& source) {
  bson::Options fields = query::fields_of(source.name, source.operand);
  const bool integrates = source.name == "$integral";
  const Expression point = source.point(fields.present("input"));
  const ValueView unit = fields.value("unit");
  const std::optional<std::int64_t> millis = unit ? query::TimeUnit(unit).millis() : std::nullopt;
  query::finish(fields);
  if (unit && !millis) fail(ErrorCode{5490704}, "the unit of {} must be a week or less", source.name);
  if (!integrates && !source.window) fail(ErrorCode::FailedToParse, "$derivative needs a window");
  return {{point, maker_of<CalculusAccumulator>(integrates, millis)}, source.frame()};
}

template <query::Divisor Basis>
WindowFunction covariance(const FunctionSource& source) {
  return {{source.compile(source.operand), [](ValueView /*key*/) { return query::make_covariance(Basis); }},
          source.frame()};
}

constexpr std::pair<std::string_view, WindowFunction (*)(const FunctionSource&)> functions[] = {
    {"$rank", numbering},
    {"$denseRank", numbering},
    {"$documentNumber", numbering},
    {"$shift", shift},
    {"$locf", carry},
    {"$linearFill", linear_fill},
    {"$expMovingAvg", moving_average},
    {"$derivative", calculus},
    {"$integral", calculus},
    {"$covariancePop", covariance<query::Divisor::Population>},
    {"$covarianceSamp", covariance<query::Divisor::Sample>},
};

WindowFunction from_accumulator(const FunctionSource& source) {
  const bool is_for_groups = source.name == "$accumulator" || source.name == "$mergeObjects";
  std::optional<query::Accumulation> accumulation =
      is_for_groups
          ? std::nullopt
          : query::compile_accumulator({source.name, source.operand}, source.constants, query::ArrayOperand::Allowed);
  if (!accumulation) fail(ErrorCode::FailedToParse, "Unrecognized or unsupported window function '{}'", source.name);
  return {*std::move(accumulation), source.frame()};
}

}  // namespace

WindowFunction compile_window_function(ValueView specification, const query::KeyPattern& sort,
                                       const query::Constants& constants) {
  bson::Options fields = query::fields_of("an output of $setWindowFields", specification);
  const ValueView window = fields.exact("window");
  const bson::View all = specification.as_document();
  if (all.count() != (window ? 2 : 1) || (window && !window.is(Type::Document)))
    fail(ErrorCode::FailedToParse,
         "an output of $setWindowFields has one function, and perhaps an object as its 'window'");
  const bson::Element function = all.front().name != "window" ? all.front() : *++all.begin();
  const FunctionSource source{function.name, function.value, window, sort, constants};
  const auto* known = std::ranges::find(functions, source.name, [](const auto& row) { return row.first; });
  WindowFunction compiled = known != std::end(functions) ? known->second(source) : from_accumulator(source);

  if (compiled.frame.is_by_range() && (sort.fields().size() != 1 || sort.fields()[0].descending))
    fail(ErrorCode{5339902}, "a window by range needs a sortBy of one ascending field");
  if (window && (compiled.frame.has_start() || compiled.frame.has_end())) source.require_sort(false);
  return compiled;
}

OwnedValue interpolate(bson::View before, bson::View after, ValueView x) {
  const Point from(before);
  const Point to(after);
  return OwnedValue((from.y + (to.y - from.y) / (to.x - from.x) * (Quantity(x) - from.x)).get());
}

}  // namespace docfold::mr::pipeline
