// A view as an app uses it: its rows, against a plain model, and subscriptions.
#include <docfold/docfold.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "lib/base/parallel.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

struct ModelRow {
  Value key;
  Value id;
  Value value;
};

struct ModelledView {
  const char* name;
  const char* reduce;
  Value (*model)(const std::vector<double>& values);
  Document options = {};
};

double sum_of(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum;
}

/// It depends on the order of the values, and would be wrong if it got its own output.
Value mixed(const std::vector<double>& values) {
  std::int64_t hash = 0;
  for (const double value : values) hash = (hash * 31 + static_cast<std::int64_t>(value)) % 1'000'003;
  return static_cast<double>(hash);
}

class ModelledSource {
 public:
  ModelledSource(Collection source, Dice& dice) : source_(std::move(source)), dice_(dice) {}

  /// A few of them are so common as to fill many blocks.
  Value key() {
    if (dice_.one_in(12)) return dice_.pick(Array{nullptr, 7, "a", Array{}});
    Array items;
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left)
      items.emplace_back(dice_.below(dice_.one_in(4) ? 4 : 1));
    return items;
  }

  void write(const Database& db, std::size_t changes) {
    Transaction transaction = db.begin();
    const Collection source = transaction.collection(source_.name());
    for (; changes > 0; --changes) {
      const auto id = static_cast<int>(dice_.below(4000));
      documents_.erase(id);
      source.delete_one({{"_id", id}});
      if (dice_.one_in(4)) continue;
      Array keys;
      for (std::size_t left = dice_.below(4); left > 0; --left) keys.push_back(key());
      const double number = static_cast<double>(dice_.below(1000)) + (dice_.one_in(500) ? 0.1 : 0);
      source.insert_one(documents_[id] = {{"_id", id}, {"keys", keys}, {"n", number}});
    }
    transaction.commit();
  }

  /// By key, and then by `_id`.
  std::vector<ModelRow> emits() const {
    std::vector<ModelRow> rows;
    for (const auto& [id, document] : documents_) {
      for (const Value& each : document["keys"].as_array()) rows.push_back({each, id, document["n"]});
    }
    std::ranges::stable_sort(rows, std::less(), &ModelRow::key);
    return rows;
  }

  const Document& document(const Value& id) const { return documents_.at(static_cast<int>(id.as_int64())); }

 private:
  Collection source_;
  Dice& dice_;
  std::map<int, Document> documents_;
};

Document random_options(ModelledSource& source, Dice& dice, bool has_reducer) {
  Document options;
  const bool descending = dice.one_in(2);
  Array bounds = {source.key(), source.key()};
  std::ranges::sort(bounds, std::less());
  options.set("descending", descending);
  if (dice.one_in(3)) options.set("startKey", bounds[descending ? 1 : 0]);
  if (dice.one_in(3)) options.set("endKey", bounds[descending ? 0 : 1]);
  if (dice.one_in(4)) {
    options.set("keys", Array{source.key(), source.key(), source.key(), source.key()});
  } else if (dice.one_in(6)) {
    options.set("key", source.key());
  }
  if (dice.one_in(4)) options.set("skip", dice.below(5));
  if (!has_reducer || dice.one_in(4))
    return options.set("reduce", false).set("includeDocs", dice.one_in(2)).set("limit", dice.below(900));
  return dice.one_in(4) ? options : options.set("groupLevel", dice.below(4));
}

bool is_chosen(const Value& key, const Document& options) {
  const bool descending = options["descending"].as_bool();
  const Value low = options[descending ? "endKey" : "startKey"];
  const Value high = options[descending ? "startKey" : "endKey"];
  return (!low || key >= low) && (!high || key <= high) && (!options["key"] || key == options["key"]) &&
         (!options["keys"] || std::ranges::contains(options["keys"].as_array(), key));
}

Value group_of(const Value& key, const Value& level) {
  if (level == 0) return nullptr;
  if (!level || key.type() != Type::Array) return key;
  Array items = key.as_array();
  items.resize(std::min(items.size(), static_cast<std::size_t>(level.as_int64())));
  return items;
}

std::vector<Document> expected_rows(const ModelledSource& source, const std::vector<ModelRow>& emits,
                                    const ModelledView& view, const Document& options) {
  std::vector<Document> rows;
  std::map<Value, std::vector<double>> groups;
  for (const ModelRow& emit : emits) {
    if (!is_chosen(emit.key, options)) continue;
    if (!options["reduce"]) {
      groups[group_of(emit.key, options["groupLevel"])].push_back(emit.value.as_double());
      continue;
    }
    rows.push_back({{"key", emit.key}, {"id", emit.id}, {"value", emit.value}});
    if (options["includeDocs"].as_bool()) rows.back().set("doc", source.document(emit.id));
  }
  for (const auto& [key, values] : groups) rows.push_back({{"key", key}, {"value", view.model(values)}});
  if (options["descending"].as_bool()) std::ranges::reverse(rows);
  if (options["skip"]) rows.erase(rows.begin(), rows.begin() + std::min(std::ssize(rows), options["skip"].as_int64()));
  if (options["limit"]) rows.resize(std::min(rows.size(), static_cast<std::size_t>(options["limit"].as_int64())));
  return rows;
}

}  // namespace

TEST_CASE("a view's rows agree with a plain model under random writes") {
  const ModelledView views[] = {
      {"index", "", nullptr},
      {"counts", "_count", [](const std::vector<double>& values) -> Value { return values.size(); }},
      {"sums", "_sum", [](const std::vector<double>& values) -> Value { return sum_of(values); }},
      {"cramped",
       "_sum",
       [](const std::vector<double>& values) -> Value { return sum_of(values); },
       {{"memoryLimitMB", 0.02}}},
      {"hashes",
       "(key, values) => values.reduce((hash, n) => (hash * 31 + Math.floor(n)) % 1000003, 0)",
       mixed,
       {{"reduceSingles", true}}},
  };
  for (std::uint64_t seed = 0; seed < rounds(1); ++seed) {
    Dice dice(seed);
    const Database db = Database::in_memory();
    ModelledSource source(db.collection("input"), dice);
    source.write(db, 3000);
    for (const ModelledView& view : views)
      db.create_map_reduce_view(view.name, "input", "d => d.keys.forEach(key => emit(key, d.n))", view.reduce,
                                view.options);
    for (std::uint64_t step = 0; step < 44 / stride(); ++step) {
      source.write(db, dice.one_in(10) ? 500 : dice.below(40));
      const std::vector<ModelRow> emits = source.emits();
      for (const ModelledView& view : views) {
        const Document options = random_options(source, dice, view.model != nullptr);
        INFO("seed ", seed, " step ", step, " ", std::string(view.name), " ", options.to_json());
        const bool agrees =
            db.collection(view.name).rows(options).to_vector() == expected_rows(source, emits, view, options);
        REQUIRE(agrees);
      }
    }
  }
}

TEST_CASE("a subscriber learns which keys of a view have changed") {
  const Database db = Database::in_memory();
  const Collection sales = db.collection("sales");
  db.create_map_reduce_view("by_shop", "sales", "sale => emit(sale.shop.toUpperCase(), sale.cents)", "_sum");
  const Collection stacked = db.create_map_reduce_view("by_total", "by_shop", "row => emit([row.value])");
  std::vector<Value> heard;
  Subscription subscription = stacked.subscribe(
      [&](const ViewChange& change) { heard.push_back(change.everything ? Value("all") : Value(change.keys)); });
  const auto after = [&](const auto& write) {
    write();
    return Value(std::exchange(heard, {}));
  };
  CHECK(after([&] { sales.insert_one({{"_id", 1}, {"shop", "a"}, {"cents", 5}}); }) == Array{"all"});
  CHECK(after([&] { sales.insert_one({{"_id", 2}, {"shop", "a"}, {"cents", 2}}); }) ==
        R"({"a": [[[5], [7]]]})"_json["a"]);
  CHECK(after([&] { sales.update_one({{"_id", 2}}, {{"$set", {{"note", "unread"}}}}); }) == Array{});
  CHECK(after([&] { sales.insert_one({{"_id", 3}}); }) == Array{"all"});
  CHECK_THROWS_AS(stacked.rows(), Error);
  CHECK(after([&] { sales.delete_many({{"_id", {{"$gt", 1}}}}); }) == R"({"a": [[[5], [7]]]})"_json["a"]);
  CHECK(after([&] { db.create_map_reduce_view("by_total", "sales", "sale => emit(1)", "", {{"replace", true}}); }) ==
        Array{"all"});
  subscription.reset();
  CHECK(after([&] { sales.delete_many({}); }) == Array{});
  CHECK_THROWS_AS(subscription = sales.subscribe([](const ViewChange& /*change*/) {}), Error);
}

TEST_CASE("a subscriber misses no key while others write, read and index" * doctest::test_suite("concurrency")) {
  const Database db = Database::in_memory();
  db.collection("input").insert_one({{"n", -1}});
  const Collection view = db.create_map_reduce_view("view", "input", "d => emit(d.n, 1)", "_count");
  std::set<Value> heard;
  const Subscription subscription =
      view.subscribe([&](const ViewChange& change) { heard.insert(change.keys.begin(), change.keys.end()); });
  run_workers(4, [&](unsigned worker) {
    for (unsigned step = 0; step < 50; ++step) {
      const unsigned key = worker * 50 + step;
      db.collection("input").insert_one({{"n", key}});
      CHECK(view.rows({{"key", key}, {"groupLevel", 0}}).next().value()["value"] == 1);
      if (worker == 0 && step % 10 == 0) view.drop_index(view.create_index({{"value", 1}}));
    }
  });
  CHECK(heard.size() == 200);
}

TEST_CASE("a view that is replaced is never absent or behind" * doctest::test_suite("concurrency")) {
  const Database db = Database::in_memory();
  const auto define = [&](std::string_view source) {
    return db.create_map_reduce_view("view", source, "d => emit(d.by)", "_count", {{"replace", true}});
  };
  const Collection view = define("even");
  run_workers(3, [&](unsigned worker) {
    for (int count = 1; count <= 30; ++count) {
      if (worker == 0) define(count % 2 == 0 ? "even" : "odd");
      for (const std::string_view source : {"even", "odd"}) db.collection(source).insert_one({{"by", worker}});
      CHECK(view.rows({{"key", worker}}).next().value()["value"] == count);
    }
  });
}

}  // namespace docfold::testing
