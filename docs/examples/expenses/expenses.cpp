// An offline expense tracker with a monthly report.
#include <docfold/docfold.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

using namespace docfold::literals;

void add(const docfold::Collection& expenses, const std::string& day, const std::string& category, long cents) {
  expenses.insert_one({{"day", docfold::Value::date(day)}, {"category", category}, {"cents", cents}});
}

void report(const docfold::Collection& expenses) {
  const std::vector<docfold::Document> pipeline = {
      R"({"$group": {"_id": {"month": {"$dateToString": {"date": "$day", "format": "%Y-%m"}}, "category": "$category"},
                     "cents": {"$sum": "$cents"}}})"_json,
      R"({"$sort": {"_id": 1}})"_json};
  for (const docfold::Document& row : expenses.aggregate(pipeline)) {
    std::printf("%s  %-10s %8.2f\n", row["_id.month"].as_string().c_str(), row["_id.category"].as_string().c_str(),
                row["cents"].as_double() / 100);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const bool adds = arguments.size() == 5 && arguments[1] == "add";
  if (!adds && (arguments.size() != 2 || arguments[1] != "report")) {
    std::fputs("usage: expenses FOLDER add DAY CATEGORY CENTS\n       expenses FOLDER report\n", stderr);
    return 2;
  }
  const docfold::Collection expenses = docfold::Database::open(arguments[0]).collection("expenses");
  adds ? add(expenses, arguments[2], arguments[3], std::stol(arguments[4])) : report(expenses);
} catch (const std::exception& error) {
  std::fprintf(stderr, "expenses: %s\n", error.what());
  return 1;
}
