// Accumulators as expressions: over their arguments, or over the items of an array.
#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

ValueView result_for(const OperatorCall& call, Accumulator& accumulator, ValueView items) {
  if (!items.is(Type::Array)) accumulator.add(items);
  for (const bson::Element& item : items.is(Type::Array) ? items.as_document() : bson::View())
    accumulator.add(item.value);
  return call.make([&](Buffer& out) { return accumulator.write(out); });
}

ValueView over_arguments(const OperatorCall& call, const AccumulatorPointer& accumulator) {
  if (call.size() == 1) return result_for(call, *accumulator, call[0]);
  for (std::size_t i = 0; i < call.size(); ++i) accumulator->add(call[i]);
  return call.make([&](Buffer& out) { return accumulator->write(out); });
}

template <auto Make, auto... Settings>
ValueView plain(const OperatorCall& call) {
  return over_arguments(call, Make(Settings...));
}

template <End Which>
ValueView extreme(const OperatorCall& call) {
  return over_arguments(call, make_extreme(Which, *call.collation));
}

template <End Which, bool ByValue>
ValueView several(const OperatorCall& call) {
  const std::size_t count = how_many(call.name, call[1]);
  const ValueView list = call[0];
  call.array(list, 5788200);
  return result_for(call, *(ByValue ? make_extremes(Which, count, *call.collation) : make_ends(Which, count)), list);
}

class PercentileNode final : public ExpressionNode {
 public:
  explicit PercentileNode(Accumulation accumulation)
      : ExpressionNode({accumulation.operand}), start_(std::move(accumulation.start)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const OperatorCall call{evaluation, "$percentile", operands()};
    return result_for(call, *start_({}), call[0]);
  }

 private:
  AccumulatorMaker start_;
};

Expression percentile(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  return Expression::of<PercentileNode>(compile_percentiles(compiler, name, operand));
}

constexpr Operator operators[] = {
    {"$sum", 0, Operator::many, plain<make_sum>},
    {"$avg", 0, Operator::many, plain<make_mean>},
    {"$stdDevPop", 0, Operator::many, plain<make_deviation, Divisor::Population>},
    {"$stdDevSamp", 0, Operator::many, plain<make_deviation, Divisor::Sample>},
    {"$mergeObjects", 0, Operator::many, plain<make_merged_objects>},
    {"$min", 0, Operator::many, extreme<End::First>},
    {"$max", 0, Operator::many, extreme<End::Last>},
    {"$firstN", 2, 2, several<End::First, false>, "input n"},
    {"$lastN", 2, 2, several<End::Last, false>, "input n"},
    {"$minN", 2, 2, several<End::First, true>, "input n"},
    {"$maxN", 2, 2, several<End::Last, true>, "input n"},
    {.name = "$percentile", .compile = percentile},
    {.name = "$median", .compile = percentile},
};

}  // namespace

Operators accumulating_operators() { return operators; }

}  // namespace docfold::query
