#include "mr/job/duktape_tier.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "mr/job/failure.h"

namespace docfold::mr {
namespace {

std::string key_text(bson::ValueView key) { return "key " + bson::describe(key); }

js::FieldList top_level_fields(const query::PathSet& paths) {
  if (paths.is_everything()) return std::nullopt;
  std::vector<std::string> fields;
  for (const query::PathSet::Branch& branch : paths.branches()) fields.push_back(branch.name);
  return fields;
}

}  // namespace

DuktapeTier::DuktapeTier(const ScriptProgram& program, Interrupt interrupt)
    : program_(program), interrupt_(std::move(interrupt)), fields_(top_level_fields(program.plan().paths)) {}

void DuktapeTier::make_heap() {
  const ScriptOptions& options = program_.options();
  const Effects& effects = program_.plan().assumed;
  heap_.emplace(js::HeapOptions{.interrupt = interrupt_,
                                .print = options.print,
                                .repeatable = options.repeatable,
                                .value_is_optional = options.value_is_optional});
  give_globals(false);
  for (const FunctionPlan& function : program_.plan().functions)
    functions_.push_back(heap_->compile(function.tree->source(), std::string(name_of(function.role))));
  if (!effects.unbounded) {
    js::IsolationRules rules{.carried = {effects.carried.begin(), effects.carried.end()},
                             .may_print = program_.is_sequential()};
    std::ranges::set_difference(effects.scratch, effects.carried, std::back_inserter(rules.scratch));
    heap_->isolate_calls(rules);
  }
  give_globals(true);  // these may change, so they come after the isolation
}

void DuktapeTier::give_globals(bool carried) {
  const Effects& effects = program_.plan().assumed;
  for (const std::string& name : effects.reached) {
    if (effects.carried.contains(name) == carried) heap_->set_global(name, program_.globals().find(name));
  }
}

void DuktapeTier::call(Role role, FunctionRef<void(js::Heap::Function)> invoke) {
  if (!heap_) make_heap();
  try {
    invoke(functions_[static_cast<std::size_t>(role)]);
  } catch (const js::IsolationBreach& breach) {
    if (program_.options().may_start_again()) throw Restart{Combining::None, breach.what()};
    fail(breach.code(), "the job has to be pure, but {}", breach.what());
  }
}

void DuktapeTier::map(bson::View document, Buffer& emitted) {
  try {
    call(Role::Map, [&](js::Heap::Function function) { heap_->map(function, document, fields_, emitted); });
  } catch (const Error&) {
    fail_on_document("map", document);
  }
}

void DuktapeTier::reduce(bson::ValueView key, Log& values, Buffer& result) {
  ValueReader reader(values);
  const auto next = [source = &reader] { return source->next(); };
  try {
    call(Role::Reduce, [&](js::Heap::Function function) { heap_->reduce(function, key, next, result); });
  } catch (const Error&) {
    fail_in_function("reduce", key_text(key));
  }
}

void DuktapeTier::finalize(bson::ValueView key, bson::ValueView value, Buffer& result) {
  try {
    call(Role::Finalize, [&](js::Heap::Function function) { heap_->call(function, std::array{key, value}, result); });
  } catch (const Error&) {
    fail_in_function("finalize", key_text(key));
  }
}

}  // namespace docfold::mr
