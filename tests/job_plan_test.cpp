// The analyses, held against tables of functions and the plans that they must get.
#include "mr/analysis/job_plan.h"

#include <fmt/ranges.h>

#include "tests/support/trials.h"

namespace docfold::testing {
namespace {

struct PlanRow {
  std::string source;
  std::string expected;
};

/// Calls `describe` with the plan of a job that is given the trials' scope.
std::string with_plan(const mr::JobSources& sources, const auto& describe) {
  mr::Globals globals;
  const bson::OwnedDocument scope = trial_scope();
  for (const auto& [name, value] : scope.view()) globals.set(name, value);
  return describe(mr::plan_job(sources, globals, {}));
}

void check_maps(std::initializer_list<PlanRow> rows, const auto& describe) {
  for (const PlanRow& row : rows) {
    INFO(row.source);
    CHECK(with_plan({row.source, "(key, values) => 0"}, describe) == row.expected);
  }
}

std::string describe_paths(const mr::JobPlan& plan) {
  return plan.paths.is_everything() ? "everything" : fmt::format("{}", fmt::join(plan.paths.dotted_paths(), " "));
}

std::string describe_effects(const mr::JobPlan& plan) {
  const mr::Effects& effects = plan.possible;
  if (effects.unbounded) return "anything";
  if (!effects.carried.empty()) return fmt::format("carries {}", fmt::join(effects.carried, " "));
  const std::string reason = effects.sequential_because + effects.varies_because;
  return reason.empty() ? "pure" : reason;
}

std::string describe_reducer(const mr::JobPlan& plan) {
  if (!plan.streams) return "array";
  if (!plan.fold) return "pass";
  const std::map<mr::AccumulatorKind, std::string> names = {
      {mr::AccumulatorKind::Sum, "sum"},          {mr::AccumulatorKind::Minimum, "min"},
      {mr::AccumulatorKind::Maximum, "max"},      {mr::AccumulatorKind::Tally, "tally"},
      {mr::AccumulatorKind::Mark, "set"},         {mr::AccumulatorKind::Ordered, "ordered"},
      {mr::AccumulatorKind::Distinct, "distinct"}};
  std::string text = plan.fold->may_combine ? "fold" : "fold in order";
  for (const mr::FoldUpdate& update : plan.fold->updates) text += " " + names.at(update.kind);
  return text;
}

}  // namespace

TEST_CASE("a plan has the paths that map reads") {
  check_maps(
      {
          {"function () { emit(1, 1); }", ""},
          {"function () { emit(this.a.b, this['c'].d[0]); }", "a.b c.d.0"},
          {"doc => emit(doc.a.b, doc.a)", "a"},
          {"doc => emit(doc.at.getTime(), doc.tags.length)", "at tags.length"},
          {"({a: {b}, c = 1}) => emit(b, c)", "a.b c"},
          {"function () { const self = this, {city} = self.home; emit(city, self.n); }", "home.city n"},
          {"doc => emit(doc.a?.b?.c ?? doc.d, 1)", "a.b.c d"},
          {"doc => { if (doc.a && doc.a.b !== undefined) emit((doc.x || doc.y).z, 'k' in doc.o); }", "a.b o.k x.z y.z"},
          {"doc => doc.items.forEach(item => emit(item.sku, 1))", "items.sku"},
          {"doc => { for (const {sku, price} of doc.items) emit(sku, price.net); }", "items.price.net items.sku"},
          {"doc => emit(1, doc.items.reduce((total, item) => total + item.qty, 0))", "items.qty"},
          {"doc => doc.items.forEach((item, i, all) => emit(item.sku, all))", "items"},
          {"doc => emit(1, doc.items.filter(item => item.ok))", "items"},
          {"doc => emit(doc.by[doc.k].n, 1)", "by k"},
          {"doc => emit(doc.hasOwnProperty('a'), 1)", "a hasOwnProperty"},
          {"doc => emit(doc.a.constructor.name, twice(doc.b))", "a b"},
          {"doc => { let node = doc.tree; while (node.next) node = node.next; emit(node.name, 1); }", "tree"},
          {"function () { [1].forEach(function () { emit(this.a, 1); }); }", "everything"},
          {"function () { emit(1, this); }", "everything"},
          {"function () { for (var name in this) emit(name, 1); }", "everything"},
          {"function () { emit(arguments[0].a, 1); }", "everything"},
          {"function walk(node) { if (node.child) walk(node.child); }", "everything"},
      },
      describe_paths);
}

TEST_CASE("a plan has what the job may do to state that outlives a call") {
  check_maps(
      {
          {"doc => emit(table[doc.k], tools.half(rate))", "pure"},
          {"doc => { total = 0; for (i in doc.a) total += doc.a[i]; emit(1, total); }", "pure"},
          {"doc => { const own = list.slice(); own.push(1); doc.seen = true; emit(1, own); }", "pure"},
          {"doc => { if (doc.a) last = 1; emit(1, last); }", "carries last"},
          {"doc => { left.n++; }", "carries left"},
          {"doc => { (doc.a ? left : right)[doc.k] = 1; }", "carries left right"},
          {"doc => { (null || left).list.push(1); }", "carries left"},
          {"doc => { (0, left).n = 1; }", "carries left"},
          {"doc => { const alias = left; alias.n = 1; }", "carries left"},
          {"doc => { [1].forEach([].push, left.list); }", "carries left"},
          {"doc => { left.list.copyWithin(0, 1); }", "carries left"},
          {"doc => { Object.assign(left, doc); }", "carries left"},
          {"doc => bump(left)", "carries left"},
          {"doc => { [1].forEach(function () { this.n++; }, left); }", "anything"},
          {"function () { [2, 1].sort(function () { this.n = 1; }, this); }", "anything"},
          {"doc => { Array.prototype.last = 1; }", "anything"},
          {"doc => eval('1')", "anything"},
          {"doc => print(doc)", "it prints"},
          {"doc => emit(Math.random(), 1)", "it uses Math.random"},
          {"doc => emit(new Date(), new Date(0))", "it calls Date()"},
      },
      describe_effects);
}

TEST_CASE("a plan has the kernels that a batch runs") {
  const auto describe = [](const mr::JobPlan& plan) -> std::string {
    const mr::FunctionPlan& map = plan.functions.front();
    if (!map.batches) return "no batches";
    std::vector<std::string_view> texts;
    for (const mr::Kernel& kernel : map.batches->kernels) {
      const js::Span span = kernel.expression != nullptr
                                ? kernel.expression->span
                                : js::Span{kernel.statements.front()->span.begin, kernel.statements.back()->span.end};
      texts.push_back(map.tree->text(span));
    }
    return fmt::format("{}", fmt::join(texts, " | "));
  };
  check_maps(
      {
          {"d => emit(d, d.a * d.b)", "d.a | d.b | d.a * d.b"},
          {"d => emit(d, d.a.trim().toLowerCase())", "d.a | d.a.trim().toLowerCase()"},
          {"d => d.a.forEach(x => { if (x) emit(x, {x}); })", "d.a"},
          {"d => { const o = {}; o[d.k] = 1; emit(o, o); }", "d.k | const o = {}; o[d.k] = 1"},
          {"d => { function each(x) { emit(x, 1); } each(d.a); }", "no batches"},
          {"d => { function own() { return d.a; } emit(own(), 1); }", "no batches"},
      },
      describe);
}

TEST_CASE("a plan has how the reducer takes its values") {
  const std::initializer_list<PlanRow> rows = {
      {"return values.length;", "fold"},
      {"return Array.sum(values);", "fold sum"},
      {"return Math.max(...values.map(v => v.n));", "fold max"},
      {"return values.reduce((a, b) => a + b);", "fold sum"},
      {"var r = {n: 0, lo: 9}; for (const v of values) { r.n += v.n; if (v.n < r.lo) r.lo = v.n; } return r;",
       "fold sum min"},
      {"var r = {}; for (var i = 0; i < values.length; i++) r[values[i]] = (r[values[i]] || 0) + 1; return r;",
       "fold tally"},
      {"var r = {n: 0, seen: {}}; for (const v of values) { r.n++; r.seen[v] = true; } return r;", "fold sum set"},
      {"var r = {}; for (const v of values) { r[v.a] = 1; r[v.b] = 2; } return r;", "fold in order set set"},
      {"var all = []; values.forEach(v => v.forEach(x => all.push(x))); return all;", "fold ordered"},
      {"var n = 0; next: for (const v of values) { for (const x of v) { if (!x) continue next; n++; } } return n;",
       "fold sum"},
      {"var n = 0; for (const v of values) { n += v.a; n = Math.min(n, v.b); } return n;", "fold in order sum min"},
      {"var n = 0; for (const v of values) n = n / 2 + v; return n;", "pass"},
      {"var n = 0; for (const v of values) { if (!v) break; n += v; } return n;", "pass"},
      {"var n = 0; for (const v of values) n += twice(v); return n;", "pass"},
      {"var n = 0; for (const v of values) n += v.list.unheardOf(); return n;", "pass"},
      {"var all = []; for (const v of values) all.push(v); return new Set(all).size;", "pass"},
      {"return values.reduce((a, b) => { try { return a + b; } finally { key = a; } });", "array"},
      {"return values.reduce((a, b) => b.at > a.at ? b : a);", "fold ordered"},
      {"var r = {n: 0, top: 0}; for (const v of values) { r.n++; if (v.x > r.top) { r.top = v.x; r.id = v.id; } } "
       "return r;",
       "fold sum ordered"},
      {"var a = values[0], b = a; for (const v of values) { a.x += v.x; if (v.x > b.x) b = v; } return b;", "pass"},
      {"return values.sort()[0];", "array"},
      {"return Array.sum(values) / Math.max(...values);", "fold sum max"},
      {"var mean = Array.avg(values), n = 0; for (const v of values) n += v - mean; return n;", "array"},
      {"return values.reduce((a, b) => ({n: a.n + b.n, name: a.name, last: b.last}));", "fold sum ordered"},
      {"return values.reduce((a, b) => ({n: a.n + b.n, m: a.n}));", "pass"},
      {"return [new Set(values).size, values.filter(v => v > 1).length];", "fold distinct sum"},
      {"var all = []; for (const v of values) if (!all.includes(v)) all.push(v); return all;", "fold distinct"},
      {"var r = {}; for (const v of values) { if (v in r) r[v]++; else r[v] = 1; } return r;", "fold tally"},
      {"var r = {}; for (const v of values) { r.l = v.list; r.l.push(1); } return r;", "pass"},
  };
  for (const PlanRow& row : rows) {
    INFO(row.source);
    CHECK(with_plan({"() => 0", "function (key, values) { " + row.source + " }"}, describe_reducer) == row.expected);
  }
}

TEST_CASE("explain gives the plan, and runs nothing") {
  TestStore store;
  store.insert("input", "{'_id': 1}");
  const bson::OwnedDocument reply = store.run(job(
      "function () { emit(this.a.b, this.tags.length); }", "(key, values) => Array.sum(values)",
      "{'explain': true, 'out': 'output', 'query': {'c.d': 1}, 'sort': {'e': 1}, 'finalize': '() => Math.random()'}"));
  CHECK(show(reply["plan"]) ==
        R"({paths: ["a.b", "c.d", "e", "tags"], wholeDocument: false, )"
        R"(effects: {pure: false, variesBecause: "it uses Math.random", reads: [], assigns: [], carries: []}, )"
        R"(columns: {paths: [], rowsBecause: "the input is sorted"}, )"
        R"(functions: {map: {tier: "compiled"}, reduce: {tier: "compiled"}, )"
        R"x(finalize: {tier: "duktape", reason: "it uses Math.random (line 1, column 12)"}}, )x"
        R"(combining: "accumulators", streamed: true, accumulators: ["sum"]})");
  CHECK(store.contents("output").empty());
}

}  // namespace docfold::testing
