// An offline expense tracker with a monthly report.
#include <docfold/docfold.h>

#include <algorithm>
#include <cstdio>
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
  if (const auto names = db.collection_names(); std::ranges::find(names, "monthly") == names.end()) {
    db.create_map_reduce_view(
        "monthly", "expenses",
        "({day, category, cents}) => emit({month: day.toISOString().slice(0, 7), category}, cents)",
        "(key, amounts) => Array.sum(amounts)");
  }
  for (const docfold::Document& row : db.collection("monthly").find()) {
    const auto heading = docfold::from_value<Heading>(row["_id"]);
    std::printf("%s  %-10s %8.2f\n", heading.month.c_str(), heading.category.c_str(), row["value"].as_double() / 100);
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
  const docfold::Database db = docfold::Database::open(arguments[0]);
  adds ? add(db, arguments[2], arguments[3], std::stol(arguments[4])) : report(db);
} catch (const std::exception& error) {
  std::fprintf(stderr, "expenses: %s\n", error.what());
  return 1;
}
