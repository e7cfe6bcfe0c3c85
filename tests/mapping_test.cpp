// An app's own types, as documents.
#include <docfold/docfold.h>

#include <set>
#include <unordered_set>

#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

using namespace std::chrono_literals;

enum class Size : std::uint8_t { Small, Large };

struct OrderLine {
  std::string name;
  std::uint8_t quantity = 0;
  Size size = Size::Small;
  DOCFOLD_FIELDS(name, quantity, size)
  bool operator==(const OrderLine&) const = default;
};

struct Order {
  Value _id;  // NOLINT(readability-identifier-naming)
  std::vector<OrderLine> lines;
  std::optional<std::string> note;
  std::map<std::string, std::vector<std::optional<double>>> prices;
  std::chrono::sys_seconds placed;
  std::chrono::year_month_day due;
  std::chrono::minutes wait;
  std::vector<bool> flags;
  DOCFOLD_FIELDS(_id, lines, note, prices, placed, due, wait, flags)
  bool operator==(const Order&) const = default;
};

}  // namespace

TEST_CASE("a struct goes into a store and comes back, and an error names its field") {
  const Order order{Value::object_id(),
                    {{"tea", 2, Size::Large}},
                    {},
                    {{"a.b", {1.5, std::nullopt}}},
                    std::chrono::sys_seconds(-5s),
                    2026y / 3 / 1,
                    20min,
                    {true, false}};
  const Collection orders = Database::in_memory().collection("orders");
  orders.insert_one(to_document(order));
  const Document stored = orders.find_one({{"lines.quantity", 2}}).value_or(Document());
  CHECK(from_document<Order>(stored) == order);
  CHECK(!stored["note"]);
  CHECK(stored["due"] == Value::date("2026-03-01"));

  const auto error_with = [&](std::string_view path, const Value& value) {
    return error_of([&] { from_document<Order>(Document(stored).set(path, value)); });
  };
  CHECK(contains(error_with("lines.0.quantity", 300), "from 0 to 255 in 'lines.0.quantity', but the value is 300"));
  CHECK(contains(error_with("lines.0.quantity", -1), "'lines.0.quantity'"));
  CHECK(contains(error_with("placed", Value()), "a date in 'placed', but the value is missing"));
  CHECK(contains(error_with("prices.c", Array{"free"}), "'prices.c.0'"));
  CHECK(contains(error_of([&] { stored["lines"]["0"]["name"].as_int64(); }), "'lines.0.name'"));
}

TEST_CASE("values are ordered and hashed as the store compares them") {
  const Array values = {"a", 2, 2.0, Value::decimal("2.00"), nullptr, 1.5, Value::object_id(), Value::object_id()};
  const std::set<Value> ordered(values.begin(), values.end());
  CHECK(Array(ordered.begin(), ordered.end()) == Array{nullptr, 1.5, 2, "a", values[6], values[7]});
  CHECK(std::unordered_set<Value>(values.begin(), values.end()).size() == ordered.size());
}

}  // namespace docfold::testing
