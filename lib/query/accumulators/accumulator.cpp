#include "lib/query/accumulators/accumulator.h"

#include "lib/query/accumulators/kinds.h"
#include "lib/query/expression_nodes.h"
#include "lib/query/key_pattern.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using Shortcut = Accumulation::Shortcut;

constexpr std::size_t most_kept = 100 << 20;

template <Shortcut How, auto Make, auto... Settings>
Accumulation plain(ExpressionCompiler& compiler, std::string_view /*name*/, ValueView operand) {
  return {compiler.compile(operand), [](ValueView /*key*/) { return Make(Settings...); }, How};
}

/// A shortcut would compare by bytes.
template <Shortcut How, auto Make, auto Setting>
Accumulation comparing(ExpressionCompiler& compiler, std::string_view /*name*/, ValueView operand) {
  const locale::Collation& collation = compiler.constants().collation;
  return {compiler.compile(operand), [collation](ValueView /*key*/) { return Make(Setting, collation); },
          collation.is_simple() ? How : Shortcut::None};
}

Accumulation count(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  static const bson::OwnedValue one = bson::make_value(1);
  finish(fields_of(name, operand));
  return plain<Shortcut::Sum, make_sum>(compiler, name, one.get());
}

/// The field `n`, which sees the group's key as its document.
class GroupSize {
 public:
  GroupSize(ExpressionCompiler& compiler, std::string_view name, bson::Options& fields)
      : name_(name), expression_(compiler.compile(fields.present("n"))) {
    if (expression_.constant()) (*this)({});
  }

  std::size_t operator()(ValueView key) const {
    if (const std::optional<ValueView> known = expression_.constant()) return how_many(name_, *known);
    Evaluation evaluation;
    evaluation.start(key.is(Type::Document) ? key.as_document() : bson::View());
    return how_many(name_, expression_(evaluation));
  }

 private:
  std::string_view name_;
  Expression expression_;
};

template <End Which, bool ByValue>
Accumulation several(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options fields = fields_of(name, operand);
  const Expression input = compiler.compile(fields.present("input"));
  const GroupSize size(compiler, name, fields);
  finish(fields);
  return {input, [size, collation = compiler.constants().collation](ValueView key) {
            return ByValue ? make_extremes(Which, size(key), collation) : make_ends(Which, size(key));
          }};
}

class SortKeyNode final : public ExpressionNode {
 public:
  explicit SortKeyNode(KeyPattern pattern) : pattern_(std::move(pattern)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    thread_local Buffer key;
    key.clear();
    pattern_.append_sort_key(key, evaluation.variables[root_slot].as_document());
    return evaluation.make(bson::Binary{0, key.view()});
  }
  void add_paths(PathSet& paths) const override { paths.add(pattern_.paths()); }

 private:
  KeyPattern pattern_;
};

template <End Which, bool Several>
Accumulation ranking(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options fields = fields_of(name, operand);
  fields.required("sortBy");
  const Expression key = sort_key_of(KeyPattern::for_sort(fields.document("sortBy"), compiler.constants()));
  const Expression output = compiler.compile(fields.present("output"));
  const auto size = Several ? std::optional(GroupSize(compiler, name, fields)) : std::nullopt;
  finish(fields);
  return {Expression::of<ArrayNode>(std::vector{key, output}),
          [size](ValueView group) { return make_ranking(Which, size ? std::optional((*size)(group)) : std::nullopt); }};
}

using AccumulatorCompiler = Accumulation (*)(ExpressionCompiler&, std::string_view name, ValueView operand);

constexpr std::pair<std::string_view, AccumulatorCompiler> accumulators[] = {
    {"$sum", plain<Shortcut::Sum, make_sum>},
    {"$avg", plain<Shortcut::Sum, make_mean>},
    {"$count", count},
    {"$min", comparing<Shortcut::Minimum, make_extreme, End::First>},
    {"$max", comparing<Shortcut::Maximum, make_extreme, End::Last>},
    {"$first", plain<Shortcut::First, make_end, End::First>},
    {"$last", plain<Shortcut::Last, make_end, End::Last>},
    {"$push", plain<Shortcut::None, make_list, false>},
    {"$concatArrays", plain<Shortcut::None, make_list, true>},
    {"$addToSet", comparing<Shortcut::None, make_set, false>},
    {"$setUnion", comparing<Shortcut::None, make_set, true>},
    {"$mergeObjects", plain<Shortcut::None, make_merged_objects>},
    {"$stdDevPop", plain<Shortcut::None, make_deviation, Divisor::Population>},
    {"$stdDevSamp", plain<Shortcut::None, make_deviation, Divisor::Sample>},
    {"$percentile", compile_percentiles},
    {"$median", compile_percentiles},
    {"$firstN", several<End::First, false>},
    {"$lastN", several<End::Last, false>},
    {"$minN", several<End::First, true>},
    {"$maxN", several<End::Last, true>},
    {"$top", ranking<End::First, false>},
    {"$bottom", ranking<End::Last, false>},
    {"$topN", ranking<End::First, true>},
    {"$bottomN", ranking<End::Last, true>},
    {"$accumulator", compile_scripted},
};

}  // namespace

std::optional<Accumulation> compile_accumulator(const bson::Element& operation, const Constants& constants,
                                                ArrayOperand arrays) {
  if (operation.value.is(Type::Array) && arrays == ArrayOperand::Refused)
    fail(ErrorCode{40237}, "The {} accumulator is a unary operator", operation.name);
  ExpressionCompiler compiler(constants);
  for (const auto& [name, compile] : accumulators) {
    if (name == operation.name) return compile(compiler, name, operation.value);
  }
  return std::nullopt;
}

Expression sort_key_of(const KeyPattern& pattern) { return Expression::of<SortKeyNode>(pattern); }

std::size_t how_many(std::string_view name, ValueView given) {
  const std::int64_t count = given.exact_integer().value_or(0);
  if (count < 1) fail(ErrorCode{5787908}, "the 'n' of {} must be a whole number above 0", name);
  return static_cast<std::size_t>(count);
}

void check_kept(std::size_t bytes) {
  if (bytes > most_kept)
    fail(ErrorCode::ExceededMemoryLimit, "an accumulator holds more than {} MiB for one group", most_kept >> 20);
}

}  // namespace docfold::query
