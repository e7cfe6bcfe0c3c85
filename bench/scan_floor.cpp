// The floor under every job: reading a collection on all cores and doing nothing with it.
// Usage: scan_floor FOLDER COLLECTION RUNS. Prints the milliseconds of each run.
#include <fmt/format.h>

#include <chrono>

#include "lib/base/parallel.h"
#include "storage/store.h"

int main(int count, char** words) try {
  using namespace docfold;
  if (count != 4) return 2;
  storage::Store store({.folder = words[1], .create_if_missing = false});
  for (int run = 0; run < std::stoi(words[3]); ++run) {
    const auto start = std::chrono::steady_clock::now();
    const storage::Snapshot snapshot(store);
    const storage::CollectionPointer collection = snapshot.require({"test", words[2]});
    const std::vector<bson::KeyRange> splits = snapshot.split(collection->id, {}, std::size_t{16} * core_count());
    std::atomic<std::uint64_t> documents = 0;
    run_tasks(core_count(), splits.size(), [&](std::size_t split, unsigned) {
      std::uint64_t seen = 0;
      for (const storage::CursorPointer cursor = snapshot.scan(collection->id, splits[split]); cursor->next();) ++seen;
      documents += seen;
    });
    if (documents != snapshot.count(*collection)) return 1;
    fmt::print("{}\n", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
