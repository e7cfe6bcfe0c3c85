#include "tests/support/faulty_disk.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

struct Usage {
  std::size_t files = 0;
  std::uintmax_t bytes = 0;
};

Usage usage_of(const std::string& folder) {
  Usage usage;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code deleted_meanwhile;
    const std::uintmax_t size = entry.file_size(deleted_meanwhile);
    if (deleted_meanwhile) continue;
    ++usage.files;
    usage.bytes += size;
  }
  return usage;
}

}  // namespace

TEST_SUITE_BEGIN("faults");

// Opening reads each log and a bounded part of each file, so these bounds are also those of its time.
TEST_CASE("long life: opening and closing leaves few files") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  const auto cycles = static_cast<int>(rounds(500) / stride());
  bool writes = true;
  SUBCASE("with ascending keys") {}
  SUBCASE("with an index") {
    TestStore(disk.store_options()).run("{'createIndexes': 'input', 'indexes': [{'key': {'text': 1}}]}");
  }
  SUBCASE("without writing") { writes = false; }
  for (int cycle = 0; cycle < cycles; ++cycle) {
    if (TestStore store(disk.store_options()); writes) store.insert("input", sample_documents(cycle, 1));
    const Usage usage = usage_of(folder.path());
    REQUIRE(usage.files < 50);
    REQUIRE(usage.bytes < 300'000 + 500 * cycle);
  }
  TestStore store(disk.store_options());
  CHECK(store.run("{'count': 'input'}")["n"].as_integer() == (writes ? cycles : 0));
  require_sound(store);
}

TEST_CASE("long life: replacing an output again and again leaves little behind") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  std::optional<TestStore> store(std::in_place, disk.store_options());
  store->insert("input", sample_documents(0, 2000));
  // The first is written as files, and the second through the log.
  for (const char* map : {"doc => emit(doc._id, doc.text)", "doc => doc.n || emit(doc._id, doc.text)"}) {
    for (std::uint64_t round = 0; round < rounds(100) / stride(); ++round) {
      store->run(job(map, "() => 0", "{'out': 'output'}"));
      REQUIRE(usage_of(folder.path()).files < 50);
    }
  }
  store.reset();
  CHECK(usage_of(folder.path()).bytes < 3'000'000);
}

TEST_CASE("long life: dropping a collection frees its space") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  TestStore(disk.store_options()).insert("input", sample_documents(0, 40'000));
  CHECK(usage_of(folder.path()).bytes > 2'000'000);
  TestStore(disk.store_options()).run("{'drop': 'input'}");
  CHECK(usage_of(folder.path()).bytes < 200'000);
}

TEST_SUITE_END();

}  // namespace docfold::testing
