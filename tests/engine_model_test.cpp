// Holds the engine against a model that runs on Duktape alone: no splits, no shuffle, no compiler, no folding. Unlike
// Node.js, that model knows the BSON types and the mongo shell's helpers.
#include <fmt/format.h>

#include "lib/js/runtime/heap.h"
#include "tests/support/trials.h"

namespace docfold::testing {
namespace {

constexpr std::string_view model_source = R"(
  function model(documents, map, reduce, finalize) {
    const groups = [], stored = value => copy(value ?? null);
    emit = (key, value) => {
      const group = groups.find(group => bsonWoCompare(group.key, key ?? null) === 0);
      if (group) group.values.push(copy(value)); else groups.push({key: stored(key), values: [copy(value)]});
    };
    documents.forEach(document => map.call(document, document));
    return groups.sort((a, b) => bsonWoCompare(a.key, b.key)).map(({key, values}) => {
      const value = values.length > 1 ? stored(reduce(copy(key), values)) : values[0];
      return {_id: key, value: finalize ? stored(finalize(copy(key), value)) : value};
    });
  })";

/// Results cross into JavaScript and back, where a NumberInt becomes a number. The engine's are sent the same way.
class Model {
 public:
  Model() {
    heap_.define("copy", [](js::BsonArguments in, Buffer& out) { return bson::write(out, in[0]); });
    const bson::OwnedDocument globals = trial_scope();
    for (const auto& [name, value] : globals.view()) heap_.set_global(name, value);
    heap_.run(std::string(model_source), "model");
  }

  /// Empty if the job throws.
  std::string run(const Trial& trial) {
    heap_.run(fmt::format("function job(documents) {{ return model(documents, {}, {}, {}); }}", trial.map, trial.reduce,
                          trial.finalize.empty() ? "null" : trial.finalize),
              "job");
    try {
      return call("job", bson::make_value(bson::array([&](bson::Builder& list) {
                           for (const bson::OwnedDocument& document : trial.documents) list.push(document.view());
                         })).get());
    } catch (const js::ScriptError&) {
      return "";
    }
  }

  std::string call(std::string_view function, bson::ValueView argument) {
    Buffer result;
    heap_.call(function, {&argument, 1}, result);
    return show(bson::load_tagged(result.data()));
  }

 private:
  js::Heap heap_{{}};
};

Coverage check_against_model(Trial (*generate)(Dice&, ChoiceFilter), std::uint64_t count,
                             std::span<const bson::OwnedDocument> variants) {
  Model model;
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Trial trial = generate(dice, any_choice);
    const auto describe = [&](bson::ValueView results) { return model.call("copy", results); };
    check_trial(trial, model.run(trial), describe, variants, coverage);
  }
  return coverage;
}

}  // namespace

TEST_CASE("generated jobs give the model's result however they are run") {
  Coverage coverage = check_against_model(job_trial, rounds(400), job_variants());
  CHECK(coverage.failed < coverage.trials / 10);
  CHECK(coverage.spilled > coverage.trials / 2);
  for (const char* combining : {"accumulators", "operands", "none"})
    CHECK(coverage.combining[combining] > coverage.trials / 10);
}

TEST_CASE("generated jobs give the model's result whatever the state of the columns") {
  const auto generate = [](Dice& dice, ChoiceFilter allowed) { return on_columns(job_trial(dice, allowed), dice); };
  Coverage coverage = check_against_model(generate, rounds(120), job_variants());
  CHECK(coverage.failed < coverage.trials / 10);
  CHECK(coverage.spilled > coverage.trials / 2);
  CHECK(coverage.bailed_from_columns > 0);
  CHECK(coverage.batched > coverage.trials / 10);
  for (const ColumnState state : {ColumnState::Fresh, ColumnState::Stale, ColumnState::Rebuilding})
    CHECK(coverage.from_columns[state] > coverage.trials / 20);
}

TEST_CASE("generated branches and loops mean the same in a batch") {
  const Coverage coverage = check_against_model(control_trial, rounds(200), job_variants());
  CHECK(coverage.failed < coverage.trials / 4);
  CHECK(coverage.batched > coverage.trials / 3);
}

TEST_CASE("the short cuts of emits, folds and fields change no result") {
  const std::string fields = "function () { emit(this.k, {name: this.name, x: this.x}); }";
  const std::string list = "(key, values) => values";
  const auto loop = [](std::string_view start, std::string_view step) {
    return fmt::format("function (key, values) {{ var r = {}; for (const v of values) {{ {} }} return r; }}", start,
                       step);
  };
  const std::vector<std::pair<std::string, std::string>> jobs = {
      // Sets, whose names may be those of other accumulators.
      {fields, loop("{n: 0, seen: {}}", "r.n += 1; r.seen[v.name + 1] = true;")},
      {fields, loop("{n: 0}", "r.n += 1; r[v.name] = 5;")},
      {fields, loop("{}", "r[v.name] = 1; r[v.x > 9 ? 'a' : 'b'] = 2;")},
      {fields, loop("{}", "r[v.name] = 7; r.a = (r.a || 0) + 1;")},
      // Sums of fractions, which may be one place, or stop being numbers.
      {fields, loop("{a: 0, b: 0.1}", "r.a += v.x; r.b = r.b + v.x * 3;")},
      {fields, loop("{a: 0}", "r.a += v.x; r.a += 1e16; r.a += -1e16;")},
      {fields, loop("{a: 0}", "r.a += v.x > 20 ? v.name : v.x;")},
      {fields, loop("{n: 0, a: 0}", "r.n++; r.a += v.x;")},
      // Lists that keep one of each, and operands that are stored.
      {"function () { emit(this.k, this._id % 7 ? this._id % 5 : NaN); }",
       loop("[]", "if (r.indexOf(v) < 0) r.push(v);")},
      {"function () { emit(this.k, {list: [this._id]}); }",
       loop("{n: 0}", "r.l = v.list; r.l.push(1); r.n += v.list.length;")},
      // The best value, by ranks that tie, that are dates, or that are not all numbers.
      {"function () { emit(this.k, {r: this._id % 9, id: this._id}); }",
       "(k, values) => values.reduce((a, b) => a.r > b.r ? a : b)"},
      {"function () { emit(this.k, {r: this._id % 9, id: this._id}); }",
       "(k, values) => values.reduce((a, b) => b.r < a.r ? b : a)"},
      {"function () { emit(this.k, {r: this.uneven, id: this._id}); }",
       "(k, values) => values.reduce((a, b) => a.r > b.r ? a : b)"},
      {"function () { emit(this.k, this.at); }", loop("{n: 0, last: 0}", "r.n++; if (v >= r.last) r.last = v;")},
      // Keys that only a script tells apart.
      {"function () { emit(this._id % 2 ? 1 : NumberLong(1), this.x); }", "(key, values) => Array.sum(values)"},
      // Objects that change after they are emitted.
      {"function () { const o = {a: this.k}; emit(o, o); o.a = 'later'; emit({a: 1}, {inner: o}); o.a = 2; }", list},
      {"function () { const o = {}; o[this.name] = 1; o[1] = 0; if (this.x > 9) emit(o, {o}); }", list},
      {"function () { emit({b: this.name, 2: NaN, 1: -0}, {count: 1}); }", loop("0", "v.count++; r += v.count;")},
      // Fields that are changed before they are read, or read by only some rows of a class.
      {"function () { const o = this.o; o.p = 'own'; emit(this.o.p, this.o.q === this.o.q); }", list},
      {"function () { this.x += 1; this.o = {p: this.o.p + 1}; emit(this.o.p, this.x); }", list},
      {"function () { emit(this.k, this.k === 1 ? this.x : this.o.p.length); }", list},
      {"function () { if (this.o.p !== 'c') return emit(0, 1); emit(0, this.x); }",
       "(key, values) => Array.sum(values)"},
      // Numbers that are only handed on, from rows that are otherwise alike.
      {"function () { emit(this.k, this.x); }", list},
      {"function () { emit(this.k, this.uneven); }", "(key, values) => Array.sum(values)"},
      {"function () { emit(this.k, this.uneven); emit(this.k, 0.1); }", list},
      {"function () { emit(this.k, {x: this.x, n: 1}); }", list},
      {"function () { emit(this.k, {x: this.x, n: 1}); }", loop("[]", "r.push(v);")},
      {"function () { emit(this.k, {x: this.x, n: 0.1}); }", loop("0", "r += v.x; r += v.n;")},
      {"function () { emit(this.k, {id: this._id}); }",
       loop("{n: 0, top: 0}", "r.n += v.id; r.top = Math.max(r.top, v.id);")},
      {"function () { emit(this.k, {x: this.x}); }", loop("0", "r += v.x * v.x;")},
      {"function () { const o = {}; emit(this.k, {x: this.x, o}); o.a = 1; }", loop("0", "r += v.x;")},
      {"function () { emit(this.k, this._id); if (this._id % 2) emit(9, 1); }", list},
      // Dates of which only the day is read, or not only.
      {"function () { emit([this.at.getUTCMonth(), this.at.getUTCDate()].join(), this.x); }", list},
      {"function () { const d = this.at; emit(d.getFullYear() + '-' + d.getDay(), 1); }", list},
      {"function () { const d = this.at; emit(d.getUTCDate(), d.getUTCHours()); }", list},
      {"function () { emit(this.at.getUTCDate(), [1].map(() => +this.at)); }", list},
  };
  std::vector<bson::OwnedDocument> documents;
  const std::array names = {"a", "n", "seen", "7", "length"};
  for (std::int64_t id = 0; id < 300; ++id) {
    const double fraction = static_cast<double>(id) / 7;
    const std::string uneven = id % 50 == 49 ? "'text'" : id % 11 == 10 ? "null" : fmt::format("{}", fraction);
    const std::int64_t around_1970 = (id - 150) * 9'000'000;
    documents.push_back(
        json(fmt::format("{{'_id': {}, 'k': {}, 'name': '{}', 'x': {}, 'uneven': {}, 'o': {{'p': '{}', 'q': [1]}}, "
                         "'at': {{'$date': {{'$numberLong': '{}'}}}}}}",
                         id, id % 3, names[static_cast<std::size_t>(id) % names.size()], fraction, uneven,
                         id % 4 == 0 ? "c" : "dd", around_1970)));
  }
  Model model;
  Coverage coverage;
  const auto describe = [&](bson::ValueView results) { return model.call("copy", results); };
  for (const auto& [map, reduce] : jobs) {
    for (const ColumnState state : {ColumnState::Absent, ColumnState::Fresh}) {
      const Trial trial{.documents = documents, .map = map, .reduce = reduce, .columns = state};
      check_trial(trial, model.run(trial), describe, job_variants(), coverage);
    }
  }
  CHECK(coverage.failed == 0);
  CHECK(coverage.mapped_natively == coverage.trials);
  CHECK(coverage.from_columns[ColumnState::Fresh] == jobs.size());
}

TEST_CASE("generated expressions and statements mean the same on columns") {
  const auto generate = [](Dice& dice, ChoiceFilter allowed) {
    Trial trial = expression_trial(dice, allowed);
    trial.documents = copies(trial.documents, 8, dice);
    trial.columns = ColumnState::Fresh;
    // As a chain of expressions, and not only as statements that build an array.
    if (const std::size_t push = trial.map.find("try { acc.push("); push != std::string::npos && dice.one_in(2))
      trial.map.replace(push, std::string_view("try { acc.push").size(), "try { emit(-1, 0), acc = Array.of");
    return trial;
  };
  const std::vector<bson::OwnedDocument> variants = {json("{'engine': 'duktape'}"), json("{}")};
  Coverage coverage = check_against_model(generate, rounds(200), variants);
  CHECK(coverage.from_columns[ColumnState::Fresh] > coverage.trials / 2);
  CHECK(coverage.batched > coverage.trials / 4);
}

TEST_CASE("generated expressions and statements mean the same on both tiers") {
  const std::vector<bson::OwnedDocument> variants = {json("{'engine': 'duktape'}"), json("{}")};
  const Coverage coverage = check_against_model(expression_trial, rounds(1500), variants);
  CHECK(coverage.failed < coverage.trials / 20);
  CHECK(coverage.mapped_natively > coverage.trials / 2);
}

}  // namespace docfold::testing
