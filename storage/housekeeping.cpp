#include "storage/housekeeping.h"

#include <rocksdb/convenience.h>

#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

/// Replaying more would make the next open slow.
constexpr std::uint64_t most_log_bytes = 1 << 20;
/// Each opening starts a log, and only a flush deletes the empty ones.
constexpr std::size_t most_logs = 8;
constexpr std::uint64_t small_file = 2 << 20;
constexpr std::size_t most_small_neighbours = 8;

void shorten_log(Engine& engine) {
  rocksdb::Env& env = *engine.db().GetEnv();
  const std::vector<std::string> logs = rocks::files_in(env, engine.db().GetName(), ".log");
  if (rocks::size_of(env, logs) <= most_log_bytes && logs.size() <= most_logs) return;
  rocksdb::WriteBatch something_to_flush;
  engine.put_number(something_to_flush, layout::version_key, engine.number(layout::version_key));
  engine.write(something_to_flush);
  rocks::check(engine.db().Flush({}, {engine.family(layout::first_range), engine.family(layout::system_range)}),
               "cannot flush");
}

struct Pile {
  int level;
  std::vector<std::string> files = {};
};

/// The first long stretch of small files that are neighbours in their level.
std::optional<Pile> find_pile(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family) {
  rocksdb::ColumnFamilyMetaData layout;
  db.GetColumnFamilyMetaData(family, &layout);
  for (const rocksdb::LevelMetaData& level : layout.levels) {
    Pile pile{level.level};
    for (const rocksdb::SstFileMetaData& file : level.files) {
      if (file.size < small_file) {
        pile.files.push_back(file.name);
      } else if (pile.files.size() <= most_small_neighbours) {
        pile.files.clear();
      } else {
        break;
      }
    }
    if (pile.files.size() > most_small_neighbours) return pile;
  }
  return std::nullopt;
}

// When keys ascend, files never overlap, and so RocksDB only moves them down.
void merge_small_files(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family) {
  if (!find_pile(db, family)) return;
  rocks::check(db.PauseBackgroundWork(), "cannot compact");
  const std::optional<Pile> pile = find_pile(db, family);
  rocksdb::CompactionOptions options;
  options.compression = rocksdb::kDisableCompressionOption;  // which means the family's own
  const rocksdb::Status status = pile ? db.CompactFiles(options, family, pile->files, pile->level) : rocksdb::Status();
  db.ContinueBackgroundWork().PermitUncheckedError();
  rocks::check(status, "cannot compact");
}

}  // namespace

void reclaim(Engine& engine, RangeId range) {
  const std::string first = layout::key(range);
  const std::string after = layout::key_after(range);
  const rocksdb::Slice begin = first;
  const rocksdb::Slice end = after;
  const auto size_on_disk = [&db = engine.db(), whole = rocksdb::Range(begin, end)] {
    std::uint64_t size = 0;
    return db.GetApproximateSizes(&whole, 1, &size).ok() ? size : 0;
  };
  if (size_on_disk() == 0) return;
  engine.sync();  // the files must not go before the drop is durable
  engine.change([&] { return rocksdb::DeleteFilesInRange(&engine.db(), engine.family(range), &begin, &end, false); });
  // What is left is in the top level, or shares files with other ranges.
  if (size_on_disk() < small_file) return;
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  engine.change([&] { return engine.db().CompactRange(options, &begin, &end); });
}

void tidy_before_closing(Engine& engine) {
  engine.sweeper().stop();
  if (engine.has_failed()) return;
  shorten_log(engine);
  for (const RangeId range : {layout::system_range, layout::first_range})
    merge_small_files(engine.db(), engine.family(range));
}

}  // namespace docfold::storage
