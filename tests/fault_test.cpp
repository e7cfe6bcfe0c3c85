// One story of writes of every kind, with a power cut or a failure at each of its I/O operations.
#include <sys/resource.h>

#include <atomic>
#include <set>

#include "lib/base/hash.h"
#include "storage/columns/column_upkeep.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

using Fault = FaultyDisk::Fault;
using Operation = FaultyDisk::Operation;
/// Each is atomic.
using Step = std::function<void(TestStore&)>;

Step command(const std::string& text) {
  return [text](TestStore& store) { store.run(text); };
}

Step job_into(const std::string& out, const std::string& key) {
  return [command = job("doc => emit(" + key + ", doc.text)", "(key, texts) => texts.join().slice(-90)",
                        "{'threads': 2, 'memoryLimitMB': 0.1, 'out': " + out + "}")](TestStore& store) {
    store.run(command);
  };
}

Step import(int first_id, bool drop) {
  return [documents = sample_documents(first_id, 800), drop](TestStore& store) {
    import_documents(store, documents, drop);
  };
}

void refresh_columns(TestStore& store) { store.instance.store.column_upkeep().run_now(); }

void transfer(TestStore& store) {
  const auto within = [&](const std::string& fields) {
    store.run("{" + fields + ", 'lsid': {'id': 1}, 'txnNumber': 1, 'autocommit': false}");
  };
  within("'update': 'input', 'updates': [{'q': {'_id': 1}, 'u': {'$inc': {'n': -5}}}], 'startTransaction': true");
  within("'insert': 'ledger', 'documents': [{'_id': 1, 'n': 5}]");
  within("'commitTransaction': 1");
}

/// An empty step is closing the store and opening it again. Ranges over 64 KiB are written as files, and smaller ones
/// through the log, so the story has both. Imports build columns; upkeep then builds them for an output and for
/// appended documents, and rebuilds a stale segment.
std::vector<Step> story() {
  return {
      command("{'insert': 'input', 'documents': [{'_id': 5000, 'n': 1}]}"),
      import(0, true),
      command("{'createIndexes': 'input', 'indexes': [{'key': {'text': 1}, 'unique': true}, {'key': {'tags': 1}}]}"),
      [](TestStore& store) { store.insert("input", sample_documents(900, 20)); },
      transfer,
      job_into("'output'", "doc._id"),
      {},
      job_into("{'merge': 'output'}", "doc.n"),
      job_into("{'reduce': 'output'}", "doc.n"),
      job_into("{'reduce': 'output'}", "doc._id + 400"),
      refresh_columns,
      job_into("'output'", "doc.n"),
      job_into("null", "doc.n"),
      command("{'delete': 'input', 'deletes': [{'q': {'n': 3, '_id': {'$lt': 100}}, 'limit': 0}]}"),
      refresh_columns,
      import(1000, false),
      command("{'renameCollection': 'test.output', 'to': 'test.ledger', 'dropTarget': true}"),
      command("{'drop': 'input'}"),
      {},
  };
}

/// The summary before each step, and after the last.
std::vector<std::string> expected_states(const std::vector<Step>& steps) {
  TestStore store;
  std::vector<std::string> states = {summary(store)};
  for (const Step& step : steps) {
    if (step) step(store);
    states.push_back(summary(store));
  }
  return states;
}

void take(const Step& step, std::optional<TestStore>& store, FaultyDisk& disk) {
  if (!step) store.reset();
  if (!store) store.emplace(disk.store_options());
  if (step) step(*store);
}

std::string recovered_summary(const FaultyDisk::Image& image) {
  const TemporaryFolder folder;
  FaultyDisk::restore(image, folder.path());
  FaultyDisk disk(folder.path());
  std::optional<TestStore> store(std::in_place, disk.store_options());
  require_sound(*store);
  std::string found = summary(*store);
  store->insert("later", "{}");
  store.reset();
  require_no_leftovers(folder.path());
  return found;
}

/// Tells the story with the Nth operation failing. A full disk then stays full until the failure has been seen.
/// Returns whether there were that many operations.
bool survives_failure(const std::vector<Step>& steps, const std::vector<std::string>& states, std::size_t nth,
                      Fault fault) {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  std::atomic<std::size_t> operations = 0;
  std::atomic<bool> mended = false;
  disk.on_operation([&](Operation operation) {
    if (fault == Fault::InputOutput) return operations++ == nth ? fault : Fault::None;
    return operation == Operation::Write && operations++ >= nth && !mended ? fault : Fault::None;
  });
  std::optional<TestStore> store;
  std::size_t i = 0;
  for (int steps_after_fault = 0; i < steps.size() && steps_after_fault < 2; ++i) {
    INFO("step ", i);
    steps_after_fault += operations > nth ? 1 : 0;
    const std::string error = error_of([&] { take(steps[i], store, disk); });
    if (error == "no error") continue;
    REQUIRE(contains(error, "injected fault"));
    REQUIRE((fault != Fault::NoSpace || error.starts_with("14031")));
    if (store) {
      const std::string found = summary(*store);
      REQUIRE((found == states[i] || (found == states[i + 1] && contains(error, "may or may not"))));
    }
    mended = true;
    take([](TestStore& again) { again.run("{'delete': 'input', 'deletes': [{'q': {'_id': 'none'}, 'limit': 1}]}"); },
         store, disk);
    if (summary(*store) != states[i + 1]) take(steps[i], store, disk);
    REQUIRE(summary(*store) == states[i + 1]);
  }
  store.reset();
  disk.on_operation({});
  REQUIRE(recovered_summary(disk.synced_image()) == states[i]);
  return operations > nth;
}

}  // namespace

TEST_SUITE_BEGIN("faults");

TEST_CASE("power loss: a cut at any operation keeps each acknowledged step, and all or none of the next") {
  const std::vector<Step> steps = story();
  const std::vector<std::string> states = expected_states(steps);

  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  Dice dice(1);
  std::atomic<std::size_t> acknowledged = 0;
  std::set<std::pair<std::size_t, FaultyDisk::Image>> cuts;
  disk.on_operation([&](Operation operation) {
    if (operation == Operation::Read) return Fault::None;
    cuts.emplace(acknowledged, disk.synced_image());
    for (std::uint64_t round = 0; round < rounds(1); ++round) cuts.emplace(acknowledged, disk.torn_image(dice));
    return Fault::None;
  });
  for (std::optional<TestStore> store; acknowledged < steps.size(); ++acknowledged)
    take(steps[acknowledged], store, disk);

  CHECK(cuts.size() > 200);
  for (const auto& [step, image] : cuts) {
    INFO("step ", std::size_t{step});
    const std::string found = recovered_summary(image);
    REQUIRE((found == states[step] || found == states.at(step + 1)));
  }
}

TEST_CASE("failing I/O: whichever operation fails, the caller hears why, reads go on, and writes resume") {
  const std::vector<Step> steps = story();
  const std::vector<std::string> states = expected_states(steps);
  for (const Fault fault : {Fault::InputOutput, Fault::NoSpace}) {
    std::size_t nth = 0;
    for (bool more = true; more; nth += stride()) {
      INFO("operation ", nth, " fault ", static_cast<int>(fault));
      more = survives_failure(steps, states, nth, fault);
    }
    CHECK(nth > 100);
  }
}

TEST_CASE("failing I/O: a cursor reads on while the store recovers, and what was written unsynced can be synced") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  storage::StoreOptions options = disk.store_options();
  options.defer_sync = true;
  TestStore store(options);
  store.insert("input", sample_documents(0, 2000));
  store.run(job("doc => emit(doc._id, doc.text)", "() => 0", "{'out': 'output'}"));
  const std::string before = summary(store);
  const bson::OwnedDocument opened = store.run("{'find': 'output', 'batchSize': 1}");

  disk.on_operation([](Operation operation) { return operation == Operation::Write ? Fault::NoSpace : Fault::None; });
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK(error_of([&] { store.insert("input", "{'_id': -1}"); }).starts_with("14031"));
  store.instance.store.sync();
  disk.on_operation({});
  CHECK(recovered_summary(disk.synced_image()) == before);

  store.run("{'drop': 'output'}");
  const std::int64_t id = opened["cursor"].as_document()["id"].as_integer();
  CHECK(store.fetch(json("{'getMore': " + std::to_string(id) + "}")).size() == 1999);
}

TEST_CASE("failing I/O: a commit whose sync failed gives the same answer again, which is not transient") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  TestStore store(disk.store_options());
  const std::string session = ", 'lsid': {'id': 1}, 'txnNumber': 1, 'autocommit': false}";
  store.run("{'insert': 'input', 'documents': [{}], 'startTransaction': true" + session);
  disk.on_operation(
      [](Operation operation) { return operation == Operation::Sync ? Fault::InputOutput : Fault::None; });
  const std::string first = show(store.try_run(json("{'commitTransaction': 1" + session)));
  disk.on_operation({});
  CHECK(contains(first, "may or may not"));
  CHECK(!first.contains("Transient"));
  CHECK(show(store.try_run(json("{'commitTransaction': 1" + session))) == first);
}

TEST_CASE("failing I/O: with no descriptors left, a write that reports an error has not been applied") {
  const TemporaryFolder folder;
  std::optional<TestStore> store(std::in_place, storage::StoreOptions{.folder = folder.path()});
  const std::string large = "{'text': '" + std::string(1 << 20, 'x') + "'}";
  store->insert("input", large);
  std::int64_t acknowledged = 1;

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &usual) == 0);
  const rlimit none{0, usual.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &none) == 0);
  // The write that fills the log is in it, and then no new log can be opened.
  const std::string error = error_of([&] {
    for (; acknowledged < 100; ++acknowledged) store->insert("input", large);
  });
  REQUIRE(setrlimit(RLIMIT_NOFILE, &usual) == 0);

  CHECK(contains(error, "Too many open files"));
  store.emplace(storage::StoreOptions{.folder = folder.path()});
  CHECK(store->run("{'count': 'input'}")["n"].as_integer() == acknowledged);
}

TEST_CASE("a command that is stopped after a large statement says that the statement was applied") {
  TestStore store;
  store.insert("input", sample_documents(0, 5000));
  std::stop_source stop;
  store.context.interrupt = Interrupt(stop.get_token());
  store.context.print = [&](std::string_view /*line*/) { stop.request_stop(); };
  const bson::OwnedDocument reply =
      store.try_run(json("{'update': 'input', 'updates': [{'q': {}, 'u': {'$set': {'n': -1}}, 'multi': true},"
                         "{'q': {'$where': 'function () { print(1); for (;;); }'}, 'u': {'$set': {'n': -2}}}]}"));
  store.context.interrupt = {};
  CHECK(store.run("{'count': 'input', 'query': {'n': -1}}")["n"].as_integer() == 5000);
  CHECK(contains(show(reply), "nModified: 5000, writeErrors: [{index: 1, code: 11601"));
}

TEST_SUITE_END();

}  // namespace docfold::testing
