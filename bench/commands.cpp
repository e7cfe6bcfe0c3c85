// Times commands.json through the C++ and C libraries, and prints `interface name milliseconds documents` for each run.
// Only the last command of each list is timed, with fetching all of its documents. C gets its replies as JSON.
// Usage: commands FOLDER PLAN RUNS
#include <docfold/c.h>
#include <docfold/docfold.h>
#include <fmt/format.h>

#include <fstream>
#include <sstream>

namespace {

using docfold::Document;
using namespace docfold::literals;
using Run = std::function<Document(const Document& command)>;

std::size_t run_to_end(const Run& run, const Document& command) {
  std::size_t fetched = 0;
  for (Document reply = run(command); reply["cursor"];) {
    fetched += reply["cursor"].as_document().fields().front().value.as_array().size();
    if (reply["cursor.id"].as_int64() == 0) break;
    reply = run({{"getMore", reply["cursor.id"]}});
  }
  return fetched;
}

void measure(std::string_view interface, const Run& run, const Document& plan, int runs) {
  for (const auto& [name, list] : plan.fields()) {
    const docfold::Array commands = list.as_array();
    for (int round = 0; round < runs; ++round) {
      for (std::size_t i = 0; i + 1 < commands.size(); ++i) run(commands[i].as_document());
      const auto start = std::chrono::steady_clock::now();
      const std::size_t fetched = run_to_end(run, commands.back().as_document());
      const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
      fmt::print("{} {} {} {}\n", interface, name, taken.count(), fetched);
      if (run_to_end(run, R"({"listCollections": 1})"_json) > 1) run({{"drop", "out"}});
      run({{"dropIndexes", "orders"}, {"index", "*"}});
    }
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: commands FOLDER PLAN RUNS");
  const Document plan = Document::from_json((std::stringstream() << std::ifstream(words[2]).rdbuf()).str());
  const int runs = std::stoi(words[3]);
  measure(
      "C++", [db = docfold::Database::open(words[1])](const Document& command) { return db.run_command(command); },
      plan, runs);

  const std::unique_ptr<docfold_store, decltype(&docfold_close)> store(docfold_open(words[1], nullptr), docfold_close);
  const auto through_c = [&](const Document& command) {
    const std::unique_ptr<char, decltype(&docfold_free)> text(
        docfold_run_json(store.get(), "test", command.to_json().c_str()), docfold_free);
    Document reply = Document::from_json(text.get());
    if (reply["errmsg"]) throw std::runtime_error(reply["errmsg"].as_string());
    return reply;
  };
  measure("C", through_c, plan, runs);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
