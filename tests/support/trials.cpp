#include "tests/support/trials.h"

#include <fmt/format.h>

#include "tests/support/random_jobs.h"

namespace docfold::testing {
namespace {

std::string draw(const Grammar& grammar, Dice& dice, std::string_view rule, std::size_t depth, ChoiceFilter allowed) {
  return grammar.expand(dice, rule, static_cast<int>(depth), allowed);
}

std::vector<bson::OwnedDocument> random_documents(Dice& dice, std::size_t count, std::size_t oddness,
                                                  ChoiceFilter allowed) {
  std::vector<bson::OwnedDocument> documents;
  while (documents.size() < count) {
    const std::string fields = draw(document_grammar(), dice, "%D", oddness, allowed);
    documents.push_back(json(fmt::format("{{'_id': {}, {}}}", documents.size(), fields)));
  }
  return documents;
}

bool has_read_columns(bson::View stats) { return stats["columns"].as_document()["splits"].is_truthy(); }

/// Whether the reply shows that columns were read if, and only if, they could be.
bool fits_state(bson::View stats, ColumnState state) {
  if (state == ColumnState::Rebuilding) return true;
  const bson::ValueView because = stats["columns"].as_document()["rowsBecause"];
  const bool reads_whole = because && because.as_string() == "whole documents are read";
  return has_read_columns(stats) == (state != ColumnState::Absent && !reads_whole);
}

void count_coverage(const Trial& trial, bson::View stats, Coverage& coverage) {
  const bson::ValueView repeated = stats["functions"].as_document()["map"].as_document()["repeatedOnDuktape"];
  coverage.mapped_natively += repeated.exact_integer() == 0 ? 1 : 0;
  coverage.spilled += stats["spilledRuns"].is_truthy() ? 1 : 0;
  coverage.sequential += stats["sequentialBecause"] ? 1 : 0;
  ++coverage.combining[std::string(stats["combining"].as_string())];
  if (!has_read_columns(stats)) return;
  ++coverage.from_columns[trial.columns];
  coverage.batched += stats["columns"].as_document()["batches"].is_truthy() ? 1 : 0;
  const std::int64_t bails = repeated.exact_integer().value_or(0);
  coverage.bailed_from_columns += bails > 0 && bails < std::ssize(trial.documents) ? 1 : 0;
}

}  // namespace

bson::OwnedDocument trial_scope() {
  return json(R"({
    'rate': 1.25, 'list': [2, 'a', 1], 'table': {'a': 1, '7': 2, 'x': 3}, 'pattern': {'$regex': 'E', '$options': 'i'},
    'twice': {'$code': 'function (x) { return x * 2; }'}, 'tools': {'half': {'$code': 'x => x / 2'}},
    'factorial': {'$code': 'function f(n) { return n > 1 ? n * f(n - 1) : 1; }'},
    'bump': {'$code': 'function (x) { x.n++; }'}, 'latest': {'$code': '() => typeof last'},
    'left': {'n': 0, 'list': [], 'day': {'$date': 0}}, 'right': {'n': 5, 'list': [3, 1], 'day': {'$date': 0}}})");
}

Trial job_trial(Dice& dice, ChoiceFilter allowed) {
  const std::size_t count = dice.one_in(3) ? 1 + dice.below(4) : 5 + dice.below(60);
  return {random_documents(dice, count, dice.below(4), allowed), draw(job_grammar(), dice, "%M", 0, allowed),
          draw(job_grammar(), dice, "%R", 1 + dice.below(3), allowed), draw(job_grammar(), dice, "%F", 0, allowed)};
}

Trial expression_trial(Dice& dice, ChoiceFilter allowed) {
  const char* rule = dice.one_in(3) ? "%X" : "acc.push(%V);";
  const std::string body = draw(expression_grammar(), dice, rule, 2 + dice.below(3), allowed);
  return {
      random_documents(dice, 6, 3, allowed),
      fmt::format("doc => {{ let acc = []; try {{ {} }} catch (e) {{ acc = e.name; }} emit(doc._id, acc); }}", body),
      "(key, values) => values"};
}

Trial control_trial(Dice& dice, ChoiceFilter allowed) {
  return {.documents = copies(random_documents(dice, 5 + dice.below(30), dice.below(4), allowed), 70, dice),
          .map = draw(control_grammar(), dice, "%M", 2 + dice.below(3), allowed),
          .reduce = draw(control_grammar(), dice, "%R", 0, allowed),
          .columns = dice.one_in(3) ? ColumnState::Stale : ColumnState::Fresh};
}

Trial state_trial(Dice& dice, ChoiceFilter allowed) {
  return {random_documents(dice, 12, 0, allowed), draw(state_grammar(), dice, "%M", 2, allowed),
          draw(state_grammar(), dice, "%R", 1, allowed), "", true};
}

Trial on_columns(Trial trial, Dice& dice) {
  const std::size_t kinds = std::min(trial.documents.size(), 1 + dice.below(8));
  trial.documents = copies(std::span(trial.documents).first(kinds), 60 + dice.below(60), dice);
  // Compiled code leaves a call that throws to Duktape.
  if (dice.one_in(3)) trial.map.insert(trial.map.find('{') + 1, "if (this.m > 2) try { this.none.x; } catch (e) {}");
  trial.columns = dice.pick(column_states);
  return trial;
}

void check_trial(const Trial& trial, std::string_view expected, FunctionRef<std::string(bson::ValueView)> describe,
                 std::span<const bson::OwnedDocument> variants, Coverage& coverage) {
  INFO(trial.map, "\n", trial.reduce, "\n", trial.finalize);
  ColumnStore store(trial.documents, trial.columns);
  const bson::OwnedDocument command = with(job(trial.map, trial.reduce), bson::make_document([&](bson::Builder& out) {
                                             out.add("scope", trial_scope().view()).add("finalize", trial.finalize);
                                           }));
  ++coverage.trials;
  coverage.failed += expected.empty() ? 1 : 0;
  std::optional<bson::OwnedDocument> first;
  for (const bson::OwnedDocument& variant : variants) {
    const bson::OwnedDocument reply = store.try_run(with(command, variant));
    INFO(show(variant), " ", reply["errmsg"] ? show(reply["errmsg"]) : "");
    require_same_text(reply["results"] ? describe(reply["results"]) : "", expected);
    const char* outcome = expected.empty() ? "errmsg" : "results";
    REQUIRE(reply[outcome].identical((first ? *first : reply)[outcome]));
    if (!first) first = reply;
    if (expected.empty()) continue;
    // A guard that cried wolf would cost the job its threads, and stop a view.
    if (!trial.shares_state) REQUIRE_FALSE(reply["stats"].as_document()["sequentialBecause"]);
    REQUIRE(fits_state(reply["stats"].as_document(), trial.columns));
    if (&variant == &variants[1]) count_coverage(trial, reply["stats"].as_document(), coverage);
  }
}

}  // namespace docfold::testing
