// A repair never writes to the damaged folder.
//
// 1. Open it as strictly as it allows: as usual, then skipping bad records of the log, then from a copy whose list of
//    files RocksDB has rebuilt.
// 2. Copy each collection to a new store. At a damaged block, bisect the keys for the first that can be read again.
// 3. Build the indexes afresh, and exchange the two folders.
#include "storage/repair.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>

#include <filesystem>
#include <set>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "storage/bulk.h"
#include "storage/check.h"
#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

/// Each step gains a bit of the first readable key after a damaged block.
constexpr int most_bisections = 512;
constexpr std::string_view repair_failed = "cannot repair the store";

/// Reads a damaged database into a sound store.
class Salvage {
 public:
  Salvage(const Engine& source, Store& target, const Resources& resources, std::vector<std::string>& losses)
      : source_(source), target_(target), resources_(resources), losses_(losses) {}

  void run() {
    std::set<RangeId> named;
    for (const CollectionEntry& collection : read_catalog()) {
      for (const RangeId range : collection.ranges()) named.insert(range);
      if (collection.is_view()) copy_view(collection, target_);
      if (!collection.is_view() && !collection.temporary) copy(collection, true);
    }
    rocks::for_each_range(source_.db(), [&](RangeId range, const rocksdb::Status& /*status*/) {
      if (!named.contains(range)) copy({{"lost+found", fmt::format("range{}", std::uint64_t(range))}, range}, false);
    });
  }

 private:
  bool can_seek(RangeId range, const std::string& key) const {
    try {
      source_.scan(range, {key, {}})->next();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// Visits what can be read, in order. An iterator stops at a damaged block, so this searches for the key after it.
  void read_around_damage(RangeId range, FunctionRef<void(const Record&)> visit, FunctionRef<void()> gap) const {
    const std::string past_all_keys(1, '\xFF');
    for (std::string from; from != past_all_keys;) {
      const CursorPointer cursor = source_.scan(range, {from, {}});
      const auto advance = [&]() -> std::optional<bool> {
        try {
          return cursor->next();
        } catch (const Error&) {
          return std::nullopt;
        }
      };
      std::optional<bool> more = advance();
      for (InterruptPoll poll(resources_.interrupt); more.value_or(false); more = advance()) {
        visit(cursor->record());
        from = std::string(cursor->record().key) + '\0';
        poll.tick();
      }
      if (more) return;
      gap();
      std::string unreadable = std::exchange(from, past_all_keys);
      for (int step = 0; step < most_bisections && unreadable < from; ++step) {
        const std::string middle = layout::midpoint(unreadable, from);
        if (can_seek(range, middle)) {
          from = middle;
        } else {
          unreadable = middle;
        }
      }
    }
  }

  std::vector<CollectionEntry> read_catalog() {
    std::vector<CollectionEntry> catalog;
    const auto lose = [this] { losses_.emplace_back("a part of the catalog, with the names and indexes in it"); };
    const auto decode = [&](const Record& entry) {
      if (entry.key.starts_with(layout::count_prefix)) counts_.emplace(entry.key, layout::read_number(entry.value));
      if (!entry.key.starts_with(layout::catalog_prefix)) return;
      try {
        catalog.push_back(
            CollectionEntry::decode(Namespace::parse(entry.key.substr(layout::catalog_prefix.size())), entry.value));
      } catch (const Error&) {
        lose();
      }
    };
    read_around_damage(layout::system_range, decode, lose);
    return catalog;
  }

  /// A range with no name may be an index, and is then left out.
  void copy(CollectionEntry collection, bool is_named) {
    const std::string name = collection.name.to_string();
    StagedRange documents(target_, 1);
    bson::OwnedValue last_id;
    bool in_gap = false;
    const auto close_gap = [&](bson::ValueView next_id) {
      if (!std::exchange(in_gap, false)) return;
      losses_.push_back(fmt::format("{}: any documents between {} and {}", name,
                                    last_id.get() ? "_id " + bson::describe(last_id.get()) : "the start",
                                    next_id ? "_id " + bson::describe(next_id) : "the end"));
    };
    const auto keep = [&](const Record& record) {
      try {
        const bson::ValueView id = check_document(record).front().value;
        close_gap(id);
        last_id = bson::OwnedValue(id);
      } catch (const Error&) {
        in_gap = true;
        return;
      }
      documents.part(0).add(record.key, record.value);
    };
    read_around_damage(collection.id, keep, [&] { in_gap = true; });
    if (!is_named && documents.count() == 0) return;
    close_gap({});
    documents.part(0).finish();
    if (const auto had = counts_.find(layout::count_key(collection.id)); had != counts_.end()) {
      if (had->second > documents.count())
        losses_.push_back(fmt::format("{}: {} of {} documents", name, had->second - documents.count(), had->second));
    }
    if (!is_named) losses_.push_back(fmt::format("the name of the collection that is now {}", name));
    publish(std::move(collection), documents);
  }

  /// Old versions of documents may have come back, so that a unique index no longer holds.
  void publish(CollectionEntry collection, StagedRange& documents) {
    WriteTransaction transaction(target_, {collection.name});
    std::vector<Index> indexes = std::exchange(collection.indexes, {});
    transaction.bypass_validation();
    replace_documents(transaction, collection, documents, resources_);
    for (const Index& index : indexes) {
      try {
        add_indexes(transaction, *transaction.require(collection.name), {index}, resources_);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::DuplicateKey) throw;
        losses_.push_back(
            fmt::format("the index {}: {}", bson::to_json(index.specification.view().value()), error.what()));
      }
    }
    transaction.commit();
  }

  const Engine& source_;
  Store& target_;
  const Resources& resources_;
  std::vector<std::string>& losses_;
  std::map<std::string, std::uint64_t, std::less<>> counts_;
};

/// RocksDB's repair throws away a table that does not name its column family, as those written in bulk do not. If this
/// is one, it is written again with the name, as far as it can be read.
bool copy_bulk_table(const rocksdb::Options& options, rocksdb::ColumnFamilyHandle* family, const fs::path& from,
                     const fs::path& to) {
  rocksdb::SstFileReader reader(options);
  if (from.extension() != ".sst" || !reader.Open(from).ok() || !reader.GetTableProperties()->column_family_name.empty())
    return false;
  const std::unique_ptr<rocksdb::Iterator> records(reader.NewIterator({}));
  records->SeekToFirst();
  if (!records->Valid()) return false;
  rocksdb::SstFileWriter writer({}, options, family);
  rocks::check(writer.Open(to), repair_failed);
  for (; records->Valid(); records->Next()) rocks::check(writer.Put(records->key(), records->value()), repair_failed);
  rocks::check(writer.Finish(), repair_failed);
  return true;
}

void copy_files(const rocksdb::Options& options, const fs::path& from, const fs::path& to) {
  // Only an open database has a handle for a family.
  const std::shared_ptr<rocksdb::Env> memory = rocks::make_memory_env();
  const Engine empty({*memory, "/empty", nullptr}, Engine::Mode::Write);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    if (!entry.is_regular_file()) continue;
    if (!copy_bulk_table(options, empty.family(layout::first_range), entry, to / entry.path().filename()))
      fs::copy(entry, to);
  }
}

/// For a database whose list of files is damaged: has RocksDB piece it together from its files, in a copy.
std::unique_ptr<Engine> rebuild(Engine::StoreSite site, const fs::path& copy, std::vector<std::string>& losses) {
  rocksdb::Options options = rocks::options(site.env);
  copy_files(options, site.root, copy);
  site.root = copy;
  options.create_if_missing = options.create_missing_column_families = true;
  rocks::check(rocksdb::RepairDB(copy, options, rocks::families(options), options), repair_failed);
  losses.emplace_back("the list of the store's files; if one is gone, so are its changes, deletions included");
  {
    const Engine creates_missing_families({site.env, copy, nullptr}, Engine::Mode::Write);
  }
  return std::make_unique<Engine>(site, Engine::Mode::ReadPastDamage);
}

void salvage(Folder& folder, const fs::path& scratch, Store& target, const Resources& resources,
             std::vector<std::string>& losses) {
  const std::shared_ptr<rocksdb::Env> env = rocks::make_disk_env(folder);
  const Engine::StoreSite site{*env, folder.path(), &folder.notes()};
  std::unique_ptr<Engine> source;
  try {
    if (!folder.notes().has_damaged_manifest()) source = std::make_unique<Engine>(site, Engine::Mode::Read);
  } catch (const Error&) {
    try {
      source = std::make_unique<Engine>(site, Engine::Mode::ReadPastDamage);
      losses.emplace_back("the commits in a damaged stretch of the log");
    } catch (const Error&) {
      // It does not open at all.
    }
  }
  if (!source) source = rebuild(site, scratch, losses);
  try {
    source->refuse_newer_format();
    if (std::string lost = source->lost_from_logs(); !lost.empty()) losses.push_back(std::move(lost));
  } catch (const Error& error) {
    // Otherwise the numbers are in a damaged part of the catalog, which is reported below.
    if (error.code() == ErrorCode::UnsupportedFormat) throw;
  }
  Salvage(*source, target, resources, losses).run();
}

}  // namespace

Repair repair(const std::string& path, const Resources& resources) {
  Folder folder(path, Folder::Access::Write);
  ScratchFolder rebuilt(folder.path() + ".damaged-");
  const ScratchFolder scratch(folder.path() + ".scratch-");
  Repair result{rebuilt.path(), {}};
  translating_file_errors([&] {
    {
      Store target({.folder = rebuilt.path()});
      salvage(folder, scratch.path(), target, resources, result.losses);
    }
    rebuilt.move_to(folder.path(), RENAME_EXCHANGE);
  });
  return result;
}

}  // namespace docfold::storage
