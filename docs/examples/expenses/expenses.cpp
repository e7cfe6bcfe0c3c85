// An offline expense tracker with a monthly report.
#include <docfold/docfold.h>

#include <cstdio>
#include <print>
#include <string>
#include <vector>

namespace {

struct Expense {
  docfold::Date day;
  std::string category;
  long cents = 0;
  DOCFOLD_FIELDS(day, category, cents)
};

struct Heading {
  std::string month;
  std::string category;
  DOCFOLD_FIELDS(month, category)
};

void add(const docfold::Database& db, const std::string& day, const std::string& category, long cents) {
  const Expense expense{docfold::Value::date(day).as_date(), category, cents};
  db.collection("expenses").insert_one(docfold::to_document(expense));
}

// The view keeps the totals, so a report reads only the expenses that are new since the last one.
void report(const docfold::Database& db) {
  const docfold::Collection monthly = db.create_map_reduce_view(
      "monthly", "expenses",
      "({day, category, cents}) => emit({month: day.toISOString().slice(0, 7), category}, cents)",
      "(key, amounts) => Array.sum(amounts)");
  for (const docfold::Document& row : monthly.find()) {
    const auto heading = docfold::from_value<Heading>(row["_id"]);
    std::println("{}  {:10} {:8.2f}", heading.month, heading.category, row["value"].as_double() / 100);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  const bool adds = arguments.size() == 5 && arguments[1] == "add";
  if (!adds && (arguments.size() != 2 || arguments[1] != "report")) {
    std::println(stderr, "usage: expenses FOLDER add DAY CATEGORY CENTS\n       expenses FOLDER report");
    return 2;
  }
  const docfold::Database db = docfold::Database::open(arguments[0]);
  adds ? add(db, arguments[2], arguments[3], std::stol(arguments[4])) : report(db);
} catch (const std::exception& error) {
  std::fprintf(stderr, "expenses: %s\n", error.what());
  return 1;
}
