#include "mr/job/script_function.h"

#include <mutex>

#include "lib/bson/json_writer.h"
#include "mr/compiler/compile.h"
#include "mr/job/compiled_tier.h"
#include "mr/job/failure.h"

namespace docfold::mr {
namespace {

class TieredFunction final : public query::ScriptFunction {
 public:
  TieredFunction(std::string_view source, js::HeapOptions options)
      : plan_(plan_function(source, globals_)), options_(std::move(options)) {
    try {
      if (plan_.functions.front().duktape_because.empty())
        code_ = compiler::compile(plan_, plan_.functions.front(), globals_);
    } catch (const compiler::Refusal&) {
      // Duktape makes every call.
    }
  }

  bool is_pure() const override { return !is_sequential() && plan_.assumed.varies_because.empty(); }

  void call(std::span<const bson::ValueView> arguments, Buffer& result) const override {
    std::unique_lock lock(mutex_);
    if (idle_.empty())
      idle_.push_back(
          std::unique_ptr<BothTiers>(new BothTiers{{code_ ? &*code_ : nullptr, repeated_, options_.interrupt}}));
    std::unique_ptr<BothTiers> tiers = std::move(idle_.back());
    idle_.pop_back();
    if (!is_sequential()) lock.unlock();
    call_on(*tiers, arguments, result);
    if (!lock) lock.lock();
    idle_.push_back(std::move(tiers));
  }

 private:
  struct BothTiers {
    CompiledTier compiled;
    std::unique_ptr<js::Heap> heap = {};
    js::Heap::Function function = {};
    std::vector<runtime::JsValue> arguments = {};
  };

  bool is_sequential() const { return !plan_.assumed.sequential_because.empty(); }

  void call_on(BothTiers& tiers, std::span<const bson::ValueView> arguments, Buffer& result) const {
    const std::size_t start = result.size();
    const bool is_done = tiers.compiled.try_call([&](runtime::Machine& machine) {
      machine.reset();
      tiers.arguments.clear();
      for (const bson::ValueView argument : arguments)
        tiers.arguments.push_back(runtime::from_bson(machine.arena, argument));
      runtime::append_tagged(machine.arena, machine.call_root({tiers.arguments}), result);
    });
    if (is_done) return;
    result.truncate(start);
    try {
      if (!tiers.heap) {
        tiers.heap = std::make_unique<js::Heap>(options_);
        tiers.function = tiers.heap->compile(plan_.functions.front().tree->source(), "a function");
      }
      tiers.heap->call(tiers.function, arguments, result);
    } catch (const Error&) {
      fail_in_function("a function of a pipeline",
                       arguments.empty() ? "no arguments" : bson::describe(arguments.back()));
    }
  }

  Globals globals_;
  JobPlan plan_;
  js::HeapOptions options_;
  std::optional<runtime::Executable> code_;
  mutable std::atomic<std::uint64_t> repeated_ = 0;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<BothTiers>> idle_;
};

}  // namespace

std::shared_ptr<const query::ScriptFunction> compile_function(std::string_view source, js::HeapOptions options) {
  return std::make_shared<TieredFunction>(source, std::move(options));
}

}  // namespace docfold::mr
