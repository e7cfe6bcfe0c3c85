// `$accumulator`. A group's values come in input order to one state, so `merge` is never called.
#include <array>

#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

struct AccumulatorScripts {
  std::shared_ptr<const ScriptFunction> init;
  /// Takes the state, and an array of `accumulateArgs`. The state is copied once for them all.
  std::shared_ptr<const ScriptFunction> accumulate_all;
  /// Null if there is none.
  std::shared_ptr<const ScriptFunction> finalize;
};

bson::View arguments_in(ValueView given) {
  if (!given.is(Type::Array))
    fail(ErrorCode{4544711}, "the arguments of $accumulator must be an array, not {}", type_name(given.type()));
  return given.as_document();
}

class ScriptedAccumulator final : public Accumulator {
 public:
  ScriptedAccumulator(AccumulatorScripts scripts, bson::View initial) : scripts_(std::move(scripts)) {
    scripts_.init->call(items_of(initial), state_);
  }

  void add(ValueView value) override {
    constexpr std::size_t smallest_batch = 64 << 10;
    arguments_in(value);
    if (!waiting_) waiting_.emplace(waiting_bytes_);
    waiting_->push(value);
    if (waiting_bytes_.size() > std::max(smallest_batch, state_.size())) catch_up();
  }

  Type write(Buffer& out) override {
    catch_up();
    const ValueView state = bson::load_tagged(state_.data());
    if (!scripts_.finalize) return bson::write(out, state);
    Buffer result;
    scripts_.finalize->call({&state, 1}, result);
    return bson::write(out, bson::load_tagged(result.data()));
  }

 private:
  void catch_up() {
    if (!waiting_) return;
    Buffer next;
    scripts_.accumulate_all->call(std::array{bson::load_tagged(state_.data()), waiting_->finish_array()}, next);
    check_kept(next.size());
    state_ = std::move(next);
    waiting_.reset();
    waiting_bytes_.clear();
  }

  AccumulatorScripts scripts_;
  Buffer state_;
  Buffer waiting_bytes_;
  std::optional<bson::Builder> waiting_;
};

/// `source` has been compiled by itself, and so is one function.
std::string in_a_loop(std::string_view source, const Expression& arguments, ValueView written) {
  std::string spread = "...row";
  // The compiled tier runs a plain call.
  if (!arguments.constant() && written.is(Type::Array)) {
    spread.clear();
    for (const bson::Element& item : written.as_document()) spread += fmt::format("row[{}], ", item.name);
  }
  return fmt::format(
      "function (state, rows) {{ const step = ({}\n); for (const row of rows) state = step(state, {}); return state; "
      "}}",
      source.substr(0, source.find_last_not_of("; \t\r\n") + 1), spread);
}

}  // namespace

Accumulation compile_scripted(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options fields = fields_of(name, operand);
  const ScriptCompiler& compile = script_compiler(name, fields, compiler.constants());
  const auto source_of = [&](std::string_view field) { return script_source(name, fields.required(field)); };
  compile(source_of("merge"));
  compile(source_of("accumulate"));
  const ValueView written = fields.required("accumulateArgs");
  const Expression arguments = compiler.compile(written);
  const AccumulatorScripts scripts{compile(source_of("init")),
                                   compile(in_a_loop(source_of("accumulate"), arguments, written)),
                                   fields.value("finalize") ? compile(source_of("finalize")) : nullptr};
  const Expression initial = fields.value("initArgs") ? compiler.compile(fields.value("initArgs")) : Expression();
  finish(fields);
  return {arguments, [scripts, initial](ValueView key) {
            Evaluation evaluation;
            evaluation.start(key.is(Type::Document) ? key.as_document() : bson::View());
            return std::make_unique<ScriptedAccumulator>(scripts,
                                                         initial ? arguments_in(initial(evaluation)) : bson::View());
          }};
}

}  // namespace docfold::query
