// Holds both tiers against Node.js. They share a parser and much else, so agreeing with each other is not enough.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "tests/support/trials.h"

namespace docfold::testing {
namespace {

bool succeeds(const std::string& command) {
  return std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor): the commands are our own
}

/// Node.js has no BSON types, nor the mongo shell's helpers.
constexpr std::string_view not_in_node[] = {
    "$numberLong",  "$oid",           "$numberDecimal", "$undefined",  "$minKey",    "$regex",
    "$binary",      "$timestamp",     "$symbol",        "$ref",        "NumberLong", "NumberInt",
    "ObjectId",     "ISODate",        "tojson",         "hex_md5",     "bsonsize",   "Array.stdDev",
    "Array.unique", "Array.contains", "Object.extend",  "Object.merge"};
/// ECMAScript leaves these to the implementation: locales, the last bit of a function, dates in other text than ISO's,
/// and the order from an inconsistent comparison.
constexpr std::string_view not_specified[] = {"ocale",        "Math.pow",    "Math.log",     "Math.atan2",
                                              "Math.hypot",   "Date.parse",  "new Date(%S)", ".sort((x, y)",
                                              ".sort((a, b)", "toString(16)"};

bool is_standard(std::string_view text) {
  const auto appears = [text](std::string_view part) { return text.contains(part); };
  return std::ranges::none_of(not_in_node, appears) && std::ranges::none_of(not_specified, appears);
}

std::string canonical(bson::ValueView value) { return bson::to_json(value, bson::JsonStyle::Canonical); }

std::string trial_as_json(const Trial& trial) {
  const bson::OwnedDocument whole = bson::make_document([&](bson::Builder& out) {
    out.add("map", trial.map).add("reduce", trial.reduce).add("finalize", trial.finalize);
    out.add("scope", trial_scope().view());
    out.add("documents", bson::array([&](bson::Builder& list) {
              for (const bson::OwnedDocument& document : trial.documents) list.push(document.view());
            }));
  });
  return canonical(whole.view().value());
}

Coverage check_against_node(Trial (*generate)(Dice&, ChoiceFilter), std::uint64_t count,
                            std::span<const bson::OwnedDocument> variants) {
  std::vector<Trial> trials;
  std::string lines;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    Dice dice(seed);
    lines += trial_as_json(trials.emplace_back(generate(dice, is_standard))) + "\n";
  }
  const TemporaryFolder folder;
  const std::string command = fmt::format("node '{}/tests/support/node_model.js' '{}' >'{}'", source_folder().string(),
                                          folder.write("trials", lines), folder.path("results"));
  REQUIRE(succeeds(command));

  const auto describe = [](bson::ValueView value) { return canonical(value); };
  Coverage coverage;
  std::ifstream results(folder.path("results"));
  for (const Trial& trial : trials) {
    INFO("seed ", coverage.trials);
    std::string line;
    REQUIRE(std::getline(results, line));
    check_trial(trial, line.empty() ? "" : canonical(bson::from_json(line)["results"]), describe, variants, coverage);
  }
  return coverage;
}

bool lacks_node() { return !succeeds("command -v node >/dev/null"); }

}  // namespace

TEST_SUITE("node" * doctest::skip(lacks_node())) {
  TEST_CASE("generated jobs give what Node.js gives") {
    Coverage coverage = check_against_node(job_trial, rounds(500), job_variants());
    CHECK(coverage.failed < coverage.trials / 10);
    for (const char* combining : {"accumulators", "operands", "none"})
      CHECK(coverage.combining[combining] > coverage.trials / 20);
  }

  TEST_CASE("generated expressions and statements mean what they do in Node.js") {
    const std::vector<bson::OwnedDocument> variants = {json("{'engine': 'duktape'}"), json("{}")};
    const Coverage coverage = check_against_node(expression_trial, rounds(1500), variants);
    CHECK(coverage.failed < coverage.trials / 20);
    CHECK(coverage.mapped_natively > coverage.trials / 2);
  }

  TEST_CASE("generated jobs that share state give what one Node.js gives") {
    const std::vector<bson::OwnedDocument> variants = {json("{'engine': 'duktape', 'threads': 4}"),
                                                       json("{'threads': 4}")};
    const Coverage coverage = check_against_node(state_trial, rounds(400), variants);
    CHECK(coverage.failed < coverage.trials / 10);
    CHECK(coverage.sequential > coverage.trials / 4);
    CHECK(coverage.sequential < coverage.trials - coverage.trials / 10);
  }
}

}  // namespace docfold::testing
