#include "mr/analysis/job_plan.h"

#include "lib/base/fail.h"
#include "mr/analysis/pass.h"
#include "mr/analysis/paths.h"

namespace docfold::mr {
namespace {

std::vector<FunctionPlan> parse_functions(const JobSources& sources) {
  std::vector<FunctionPlan> functions;
  const auto add = [&](Role role, const std::string& source) {
    functions.push_back({role, parse_job_function(name_of(role), source)});
  };
  add(Role::Map, sources.map);
  add(Role::Reduce, sources.reduce);
  if (!sources.finalize.empty()) add(Role::Finalize, sources.finalize);

  if (const Node& map = *functions.front().tree->function(); map.arrow && map.uses_this) {
    fail(ErrorCode::JSInterpreterFailure,
         "map is an arrow function, so its 'this' is not the document: write doc => emit(doc.key, ...), or use "
         "function ()");
  }
  return functions;
}

void give_emits_values(js::Tree& tree, Node* node) {
  if (node == nullptr) return;
  for (Node* child : node->children) give_emits_values(tree, child);
  if (node->is(Kind::Call) && node->callee()->is_global("emit") && node->arguments().size() == 1 &&
      !node->argument(0)->is(Kind::Spread))
    node->children.push_back(tree.make(Kind::Null, node->span));
}

/// A parameter that is assigned, or has a default, is only a local variable.
bool reads_third_parameter(const js::Tree& tree) {
  const Node& function = *tree.function();
  if (function.parameters().size() < 3 || tree.text(function.parameters()[2]->span) != function.parameters()[2]->text)
    return false;
  const js::Binding* third = function.parameters()[2]->binding;
  const auto assigns_it = [third](const Node& node) { return node.assigned() && node.assigned()->names(third); };
  return third->references.size() > 1 && !js::contains(&function, assigns_it);
}

void find_effects(JobPlan& plan, Globals& globals, const PlanOptions& options) {
  std::vector<const js::Tree*> trees;
  for (const FunctionPlan& function : plan.functions) trees.push_back(function.tree.get());
  plan.possible =
      options.surprise.empty() ? analyze_effects(trees, globals) : Effects::anything(options.surprise, globals);
  const bool speculates = options.speculate && !plan.possible.sequential_because.empty();
  plan.assumed = speculates ? plan.possible.if_pure().value_or(plan.possible) : plan.possible;
}

/// False if the reducer now has several passes that are no fold, which would be wrong.
bool find_passes(JobPlan& plan, std::size_t most) {
  FunctionPlan& reducer = plan.functions[static_cast<std::size_t>(Role::Reduce)];
  const std::optional<std::vector<Node*>> passes = rewrite_as_passes(*reducer.tree, plan.assumed, most);
  plan.streams = passes.has_value();
  if (!passes) return true;
  plan.fold = rewrite_as_fold(*reducer.tree, *passes, plan.assumed);
  if (plan.fold && !passes->empty()) reducer.batches = plan_batches(*reducer.tree, *passes, plan.assumed);
  return plan.fold || passes->size() == 1;
}

}  // namespace

std::string_view name_of(Role role) {
  constexpr std::string_view names[] = {"map", "reduce", "finalize"};
  return names[static_cast<std::size_t>(role)];
}

JobPlan plan_job(const JobSources& sources, Globals& globals, const PlanOptions& options) {
  JobPlan plan{.functions = parse_functions(sources)};
  if (js::Tree& tree = *plan.functions.front().tree; options.value_is_optional)
    give_emits_values(tree, tree.function());
  plan.expects_rereduce = reads_third_parameter(*plan.functions[static_cast<std::size_t>(Role::Reduce)].tree);
  find_effects(plan, globals, options);
  // A job that may change builtins could give every object a getter.
  plan.paths =
      plan.assumed.unbounded ? query::PathSet::everything() : paths_read(*plan.functions.front().tree->function());

  std::string duktape_because;
  if (plan.assumed.unbounded) duktape_because = "the job is not pure: " + plan.assumed.sequential_because;
  if (!options.compile) duktape_because = "engine is \"duktape\"";
  for (FunctionPlan& function : plan.functions) function.duktape_because = duktape_because;
  if (!duktape_because.empty()) return plan;
  if (!find_passes(plan, SIZE_MAX)) {
    plan.functions[static_cast<std::size_t>(Role::Reduce)].tree = parse_job_function("reduce", sources.reduce);
    find_passes(plan, 1);
  }
  FunctionPlan& map = plan.functions.front();
  if (plan.assumed.sequential_because.empty())
    map.batches = plan_batches(*map.tree, std::array{map.tree->function()}, plan.assumed);
  return plan;
}

JobPlan plan_function(std::string_view source, Globals& globals) {
  JobPlan plan;
  FunctionPlan& function =
      plan.functions.emplace_back(FunctionPlan{Role::Finalize, parse_job_function("a function", source)});
  find_effects(plan, globals, {});
  function.duktape_because = plan.assumed.sequential_because;
  return plan;
}

}  // namespace docfold::mr
