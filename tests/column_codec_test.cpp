// Documents that are split into columns come back as they were, and classes and filters agree with them.
#include <fmt/format.h>

#include <numeric>

#include "lib/columns/classes.h"
#include "lib/columns/filtering.h"
#include "lib/columns/shredder.h"
#include "lib/query/prune.h"
#include "tests/support/column_store.h"
#include "tests/support/grammar.h"
#include "tests/support/random_queries.h"

namespace docfold::testing {
namespace {

using query::PathSet;
using Documents = std::vector<bson::OwnedDocument>;

constexpr std::string_view names[] = {"a", "a", "b", "b", "c", "0", "1", "", "01", "1x", "a.b", "é", "_id"};

const Grammar& uneven_grammar() {
  static const Grammar grammar({
      {'O',
       {{"{}", "{'a': %V}", "{'a': %V, 'b': %V}", "{'b': %V, 'a': %V}", "{'c': %V, '0': %V, '1': %V}",
         "{'': %V, '01': %V, '1x': %V}", "{'é': %V, 'a.b': %V, '_id': %V}"}}},
      {'V',
       {{"0", "1", "1.0", "0.0", "-0.0", "{'$numberDouble': 'NaN'}", "{'$numberLong': '1'}", "'x'", "''", "null",
         "true", "[]", "{}", "{'$date': 1}", "{'$numberDecimal': '1.0'}", "{'$minKey': 1}", "{'$undefined': true}",
         "{'$regex': 'a', '$options': ''}", "{'$binary': 'AQID', '$type': '00'}"},
        {"%O", "%O", "%O", "[%V]", "[%V, %V, %V]", "[%O, %O]", "[[%V], [], [%V, %V]]"}}},
  });
  return grammar;
}

/// From all different to all alike.
Documents uneven_documents(Dice& dice) {
  Documents kinds(1 + dice.below(dice.one_in(3) ? 40 : 6));
  for (bson::OwnedDocument& kind : kinds)
    kind = json(uneven_grammar().expand(dice, "%O", static_cast<int>(dice.below(4))));
  return copies(kinds, 1 + dice.below(200), dice);
}

void add_random_paths(PathSet& paths, Dice& dice, int depth) {
  if (depth == 0 || dice.one_in(6)) {
    paths = PathSet::everything();
    return;
  }
  for (std::size_t left = dice.below(4); left > 0; --left)
    add_random_paths(paths.within(dice.pick(names)), dice, depth - 1);
}

std::unique_ptr<columns::Segment> segment_of(const Documents& documents) {
  const std::vector<bson::View> views(documents.begin(), documents.end());
  const auto shredded = std::make_shared<columns::ShreddedSegment>(columns::shred(views).value());
  return std::make_unique<columns::Segment>(
      shredded->schema.view(),
      [shredded](std::size_t number, std::string& chunk) { chunk = shredded->chunks.at(number).view(); });
}

std::string pruned(bson::View document, const PathSet& paths) {
  Buffer bytes;
  return std::string(query::prune(document, paths, bytes).bytes());
}

/// Returns whether there are classes.
bool check_classes(const columns::Selection& selection) {
  const std::optional<columns::SlotClasses> classes = columns::SlotClasses::of(selection);
  if (!classes) return false;
  REQUIRE(classes->by_slot().size() == selection.column().codes.size());
  std::vector<std::string> of_class(classes->limit());
  Buffer bytes;
  for (std::size_t row = 0; row < classes->by_slot().size(); ++row) {
    std::string& first = of_class.at(classes->by_slot()[row]);
    const std::string_view own = selection.document(row, bytes).bytes();
    if (first.empty()) first = own;
    REQUIRE(first == own);
  }
  return true;
}

/// Where a value is kept whole, a selection has more than was asked for.
void check_round_trip(const Documents& documents) {
  const auto segment = segment_of(documents);
  Dice dice(documents.size());
  for (int round = 0; round < 3; ++round) {
    PathSet paths;
    add_random_paths(paths.within("a"), dice, round);
    if (round == 0) paths = PathSet::everything();
    const columns::Selection selection = segment->select(paths);
    Buffer bytes;
    std::size_t differing = 0;
    for (std::size_t row = 0; row < documents.size(); ++row)
      differing += pruned(selection.document(row, bytes), paths) != pruned(documents[row], paths) ? 1 : 0;
    CHECK(differing == 0);
    check_classes(selection);
  }
}

/// `{0}` in the fields stands for a number, which goes round after `period`.
Documents numbered(std::string_view fields, std::size_t count, std::size_t period = SIZE_MAX) {
  Documents documents;
  for (std::size_t id = 0; id < count; ++id)
    documents.push_back(json(fmt::format("{{'_id': {}, {}}}", id, fmt::format(fmt::runtime(fields), id % period))));
  return documents;
}

/// `{_id: 0, a: …}`, with a container whose fields have these names, whatever its type allows.
bson::OwnedDocument with_names(bson::Type type, std::initializer_list<std::string_view> field_names) {
  Buffer bytes;
  bson::Builder fields(bytes);
  for (const std::string_view name : field_names) fields.add(name, std::size_t{fields.count()});
  const bson::ValueView container(type, fields.finish().bytes().data());
  return bson::make_document([&](bson::Builder& out) { out.add("_id", 0).add("a", container); });
}

}  // namespace

TEST_SUITE_BEGIN("column codec");

TEST_CASE("a selection gives the pruned rows, and rows of one class are alike") {
  std::uint64_t with_classes = 0;
  for (std::uint64_t seed = 0; seed < rounds(300); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Documents documents = uneven_documents(dice);
    const auto segment = segment_of(documents);
    for (int round = 0; round < 4; ++round) {
      PathSet paths;
      add_random_paths(paths, dice, 4);
      const columns::Selection selection = segment->select(paths);
      Buffer bytes;
      for (std::size_t row = 0; row < documents.size(); ++row) {
        const bson::View actual = selection.document(row, bytes);
        INFO(show(documents[row]), " came back as ", show(actual));
        REQUIRE(actual.bytes() == pruned(documents[row], paths));
      }
      with_classes += check_classes(selection) ? 1 : 0;
    }
  }
  CHECK(with_classes > rounds(300));
}

TEST_CASE("each width of code and each packing comes back") {
  for (const std::size_t period : {1, 2, 256, 257, 5000}) {
    for (const char* fields : {"'a': {0}", "'a': 'text {0}'", "'a': [{{'a': {0}.5}}, {0}]"}) {
      INFO(fields, " with a period of ", period);
      check_round_trip(numbered(fields, std::max<std::size_t>(period, 900), period));
    }
  }
  // Only items can outnumber a code of 2 bytes. The empty array makes the column keep its dictionary.
  std::string items = "[], 0";
  for (int item = 0; item < 66'000; ++item) items += fmt::format(", {}", item);
  check_round_trip({json("{'_id': 0, 'a': [" + items + "]}")});
}

TEST_CASE("what is too wide or too deep for columns is kept whole") {
  check_round_trip(numbered("'a': {{'name {0}': 1, 'b': {{'a': {0}}}}}", 400, 101));
  check_round_trip(numbered("'name {0}': {{'a': [1], 'b': {{'c': [{0}]}}}}, 'a': {{'b': 1}}", 490));
  std::string deep = "{0}";
  for (int level = 0; level < 20; ++level) deep.insert(0, "[{{'b': 1, 'a': ").append("}}]");
  check_round_trip(numbered("'a': " + deep, 30, 3));

  const Documents wide = numbered("'name {0}': 1", 600);
  CHECK_FALSE(columns::shred(std::vector<bson::View>(wide.begin(), wide.end())));
}

TEST_CASE("an array whose items are misnumbered comes back as it was") {
  for (const auto& odd : {with_names(bson::Type::Array, {"1", "0"}), with_names(bson::Type::Array, {"0", "", "x"})})
    check_round_trip({json("{'_id': -1, 'a': [5, 6]}"), odd});
}

TEST_CASE("an object that repeats a name comes back as it was") {
  check_round_trip({with_names(bson::Type::Document, {"a", "b", "a"}), json("{'_id': 1, 'a': {'b': 5}}"),
                    json("{'_id': 2, 'a': {'a': 6}}")});
}

TEST_CASE("a filter keeps the rows that it matches") {
  for (std::uint64_t seed = 0; seed < rounds(150); ++seed) {
    Dice dice(seed);
    RandomQueries random(seed);
    const Documents documents = uneven_documents(dice);
    const auto segment = segment_of(documents);
    for (int round = 0; round < 6; ++round) {
      const bson::OwnedDocument specification = json(random.fill(round % 2 == 0 ? "<F>" : "{'$and': [<F>, <F>]}"));
      INFO("seed ", seed, ": ", show(specification));
      const query::Filter filter(specification);
      std::vector<std::uint32_t> actual(documents.size());
      std::iota(actual.begin(), actual.end(), 0);
      std::erase_if(actual, [&](std::uint32_t) { return dice.one_in(8); });
      std::vector<std::uint32_t> expected = actual;
      const auto fails = [&](std::uint32_t row) { return !filter.matches(documents[row]); };
      const bool throws = error_of([&] { std::erase_if(expected, fails); }) != "no error";
      REQUIRE(throws == (error_of([&] { columns::keep_matching(*segment, filter, actual); }) != "no error"));
      if (!throws) REQUIRE(actual == expected);
    }
  }
}

TEST_SUITE_END();

}  // namespace docfold::testing
