// Times an app's everyday calls on docfold and on SQLite, and prints `system operation milliseconds result` for each.
// Both sync every commit, and hold the same JSON documents under the same indexes.
// Usage: store_bench FOLDER DOCUMENTS
#include <docfold/docfold.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <memory>

namespace {

using docfold::Document;

constexpr int batch_size = 1000;
constexpr int synced_writes = 500;
constexpr int range_count = 500;
constexpr int range_width = 100;

/// `work` returns a number that every system has to agree on.
void measure(std::string_view system, std::string_view operation, const std::function<std::int64_t()>& work) {
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t result = work();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  fmt::print("{} {} {:.2f} {}\n", system, operation, taken.count(), result);
}

/// Visits 0 to `size` - 1 out of order, since the factor is prime.
int scattered(int step, int size) { return static_cast<int>(std::int64_t{step} * 1'000'003 % size); }

Document expense(int id, int size) {
  return {{"_id", id},
          {"cents", scattered(id, size)},
          {"category", fmt::format("category {}", id % 20)},
          {"note", "lunch with the team at the corner place"}};
}

class Docfold {
 public:
  using Row = Document;
  static constexpr std::string_view name = "docfold";

  explicit Docfold(const std::string& folder) : expenses_(docfold::Database::open(folder).collection("expenses")) {}

  static Row row(const Document& document) { return document; }
  void create_index() { expenses_.create_index({{"cents", 1}}); }
  void insert(const std::vector<Row>& rows) { expenses_.insert_many(rows); }
  std::int64_t cents_of(int id) { return expenses_.find_one({{"_id", id}}).value_or(Document())["cents"].as_int64(); }
  std::int64_t sum_of_ids(int from, int to) {
    std::int64_t total = 0;
    for (const Document& found : expenses_.find({{"cents", {{"$gte", from}, {"$lt", to}}}}))
      total += found["_id"].as_int64();
    return total;
  }
  std::int64_t raise(int id) {
    return static_cast<std::int64_t>(expenses_.update_one({{"_id", id}}, {{"$inc", {{"cents", 1}}}}).modified);
  }

 private:
  docfold::Collection expenses_;
};

class Sqlite {
 public:
  using Row = std::pair<std::int64_t, std::string>;
  static constexpr std::string_view name = "SQLite";

  explicit Sqlite(const std::string& path) {
    sqlite3* opened = nullptr;
    sqlite3_open(path.c_str(), &opened);
    db_.reset(opened);
    for (const char* sql : {"PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL", "PRAGMA cache_size = -65536",
                            "CREATE TABLE IF NOT EXISTS expenses (id INTEGER PRIMARY KEY, body TEXT)"})
      run(prepare(sql));
    insert_ = prepare("INSERT INTO expenses VALUES (?, ?)");
    read_ = prepare("SELECT body ->> 'cents', body FROM expenses WHERE id = ?");
    range_ = prepare("SELECT id, body FROM expenses WHERE body ->> 'cents' >= ? AND body ->> 'cents' < ?");
    update_ = prepare(
        "UPDATE expenses SET body = json_set(body, '$.cents', (body ->> 'cents') + 1) WHERE id = ? RETURNING 1");
  }

  static Row row(const Document& document) { return {document["_id"].as_int64(), document.to_json()}; }
  void create_index() { run(prepare("CREATE INDEX by_cents ON expenses (body ->> 'cents')")); }
  void insert(const std::vector<Row>& rows) {
    run(prepare("BEGIN"));
    for (const auto& [id, body] : rows) {
      sqlite3_bind_text(insert_.get(), 2, body.data(), static_cast<int>(body.size()), SQLITE_STATIC);
      run(insert_, {id});
    }
    run(prepare("COMMIT"));
  }
  std::int64_t cents_of(int id) { return run(read_, {id}); }
  std::int64_t sum_of_ids(int from, int to) { return run(range_, {from, to}); }
  std::int64_t raise(int id) { return run(update_, {id}); }

 private:
  using Statement = std::shared_ptr<sqlite3_stmt>;

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(db_.get(), sql, -1, &statement, nullptr) != SQLITE_OK)
      throw std::runtime_error(sqlite3_errmsg(db_.get()));
    return {statement, sqlite3_finalize};
  }

  /// Returns the sum of the first column.
  std::int64_t run(const Statement& statement, std::initializer_list<std::int64_t> numbers = {}) {
    for (int place = 0; const std::int64_t number : numbers) sqlite3_bind_int64(statement.get(), ++place, number);
    std::int64_t total = 0;
    while (sqlite3_step(statement.get()) == SQLITE_ROW) total += sqlite3_column_int64(statement.get(), 0);
    if (sqlite3_reset(statement.get()) != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(db_.get()));
    return total;
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> db_{nullptr, sqlite3_close};
  Statement insert_, read_, range_, update_;
};

template <class System>
void measure_all(const std::string& path, int size) {
  const auto repeat = [](std::string_view operation, int count, const auto& step) {
    measure(System::name, operation, [&] {
      std::int64_t total = 0;
      for (int i = 0; i < count; ++i) total += step(i);
      return total;
    });
  };
  std::vector<std::vector<typename System::Row>> batches(static_cast<std::size_t>(size / batch_size));
  for (int id = 0; id < size; ++id)
    batches[static_cast<std::size_t>(id / batch_size)].push_back(System::row(expense(id, size)));

  System(path + "-small").insert(batches.front());
  std::optional<System> reopened;
  repeat("open", 1, [&](int) { return reopened.emplace(path + "-small").cents_of(1); });

  System system(path);
  system.create_index();
  repeat("batched_inserts", size / batch_size, [&](int i) {
    system.insert(batches[static_cast<std::size_t>(i)]);
    return batch_size;
  });
  repeat("point_reads", size, [&](int i) { return system.cents_of(scattered(i, size)); });
  repeat("indexed_ranges", range_count,
         [&](int i) { return system.sum_of_ids(scattered(i, size), scattered(i, size) + range_width); });
  repeat("single_inserts", synced_writes, [&](int i) {
    system.insert({System::row(expense(size + i, size))});
    return 1;
  });
  repeat("single_updates", synced_writes, [&](int i) { return system.raise(scattered(i, size)); });
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::runtime_error("usage: store_bench FOLDER DOCUMENTS");
  const std::string folder = words[1];
  const int size = std::max(std::stoi(words[2]) / batch_size, 1) * batch_size;
  measure_all<Docfold>(folder + "/store", size);
  measure_all<Sqlite>(folder + "/sqlite", size);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
