// The operators whose value is not a matter of their operands alone.
#include <random>

#include "lib/base/random.h"
#include "lib/query/expression_nodes.h"
#include "lib/query/operators/operators.h"
#include "lib/query/text/score.h"

namespace docfold::query {
namespace {

class RandomNode final : public ExpressionNode {
 public:
  ValueView evaluate(Evaluation& evaluation) const override {
    thread_local std::mt19937_64 engine(random_bits());
    return evaluation.make(std::uniform_real_distribution<double>()(engine));
  }
  bool varies() const override { return true; }
};

class FunctionNode final : public ExpressionNode {
 public:
  FunctionNode(std::shared_ptr<const ScriptFunction> function, Expression arguments)
      : ExpressionNode({std::move(arguments)}), function_(std::move(function)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const OperatorCall call{evaluation, "$function", operands()};
    Buffer result;
    function_->call(items_of(call.array(call[0], 31266)), result);
    return evaluation.make(bson::load_tagged(result.data()));
  }
  bool varies() const override { return !function_->is_pure(); }

 private:
  std::shared_ptr<const ScriptFunction> function_;
};

Expression chance(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  if (!operand.is_container() || !operand.as_document().empty())
    fail(ErrorCode{3040501}, "{} takes an empty object", name);
  compiler.constants().now();
  return Expression::of<RandomNode>();
}

Expression function(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const std::string_view source = script_source(name, options.required("body"));
  const Expression arguments = compiler.compile(options.required("args"));
  const ScriptCompiler& compile = script_compiler(name, options, compiler.constants());
  finish(options);
  return Expression::of<FunctionNode>(compile(source), arguments);
}

Expression metadata(ExpressionCompiler& compiler, std::string_view /*name*/, ValueView operand) {
  if (!operand.is(Type::String)) fail(ErrorCode{17307}, "$meta takes a string");
  if (operand.as_string() != "textScore") fail(ErrorCode{17308}, "$meta does not support '{}'", operand.as_string());
  if (!compiler.constants().has_text_score)
    fail(ErrorCode{40218}, "there is no textScore here, since no $text has found these documents");
  return Expression::of<VariablePathNode>(root_slot, std::vector{std::string(score_field)});
}

constexpr Operator operators[] = {
    {.name = "$rand", .compile = chance},
    {.name = "$function", .compile = function},
    {.name = "$meta", .compile = metadata},
};

}  // namespace

std::string_view script_source(std::string_view name, ValueView value) {
  if (!value.is(Type::String) && !value.is(Type::Code))
    fail(ErrorCode{31262}, "{} needs a function, or a string that holds one, not {}", name, type_name(value.type()));
  return value.as_string();
}

const ScriptCompiler& script_compiler(std::string_view name, bson::Options& fields, const Constants& constants) {
  if (fields.required_string("lang") != "js") fail(ErrorCode{31419}, "the 'lang' of {} must be \"js\"", name);
  if (!constants.scripts) fail(ErrorCode::BadValue, "{} is not allowed in this context", name);
  return constants.scripts;
}

Operators varying_operators() { return operators; }

}  // namespace docfold::query
