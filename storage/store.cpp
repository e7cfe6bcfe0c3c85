#include "storage/store.h"

#include <fcntl.h>
#include <rocksdb/convenience.h>

#include <filesystem>
#include <set>

#include "lib/base/fail.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

/// Marks a folder as ours, and carries the lock.
constexpr std::string_view marker_name = "docfold.lock";
constexpr std::string_view staging_name = "staging";
/// Replaying a longer log would make the next open slow.
constexpr std::uint64_t most_unflushed_at_close = 1 << 20;

std::string catalog_key(const Namespace& name) {
  return layout::key(layout::system_range, std::string(layout::catalog_prefix) + name.to_string());
}

std::set<RangeId> ranges_in(const Catalog& catalog) {
  std::set<RangeId> ranges;
  for (const auto& [name, collection] : catalog) {
    for (const RangeId range : collection ? collection->ranges() : std::vector<RangeId>()) ranges.insert(range);
  }
  return ranges;
}

}  // namespace

Store::Store(StoreOptions options) : options_(std::move(options)) {
  if (in_memory()) {
    memory_env_.reset(rocksdb::NewMemEnv(rocksdb::Env::Default()));
    options_.env = memory_env_.get();
    root_ = "/docfold";
    const char* chosen = std::getenv("TMPDIR");
    spill_folder_ = chosen != nullptr ? chosen : "/tmp";
  } else {
    claim_folder();
    spill_folder_ = fs::path(root_) / staging_name;
  }
  if (options_.env == nullptr) options_.env = rocksdb::Env::Default();
  open_database();
  load_catalog();
  sweep();
}

Store::~Store() {
  try {
    drop_temporary_collections();
    sync();
    reclaim_space();
  } catch (const Error&) {
    // Nobody is left to tell. Whatever was acknowledged has been synced, and the next open does the rest.
  }
  std::uint64_t unflushed = 0;
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &unflushed);
  if (!in_memory() && unflushed > most_unflushed_at_close)
    db_->Flush({}, {data_family_.get(), system_family_.get()}).PermitUncheckedError();
}

// RocksDB's own lock comes too late to protect the folder, and misses a second opener in this process.
void Store::claim_folder() {
  const fs::path folder = options_.folder;
  try {
    const bool is_store = fs::exists(folder / marker_name);
    if (!is_store && fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      fail(ErrorCode::UnsupportedFormat, "{} is not a docfold store, nor an empty folder", options_.folder);
    }
    if (!is_store && !options_.create_if_missing)
      fail(ErrorCode::FileNotOpen, "there is no store at {}", options_.folder);
    fs::create_directories(folder);
    root_ = fs::canonical(folder);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::FileNotOpen, "cannot open {}: {}", options_.folder, error.code().message());
  }
  if (!folder_lock_.emplace(folder / marker_name, O_RDWR | O_CREAT).try_lock()) {
    fail(ErrorCode::DBPathInUse, "the store at {} is already open, in this process or another", options_.folder);
  }
}

void Store::open_database() {
  const rocksdb::Options options = rocks::options(*options_.env);
  rocksdb::ColumnFamilyOptions small(options);
  small.write_buffer_size = 4 << 20;
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = {{rocksdb::kDefaultColumnFamilyName, options},
                                                                 {std::string(layout::system_family), small}};
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* db = nullptr;
  rocks::check(rocksdb::DB::Open(options, root_, families, &handles, &db), "cannot open the store");
  db_.reset(db);
  data_family_.reset(handles[0]);
  system_family_.reset(handles[1]);
}

rocksdb::ColumnFamilyHandle* Store::family(RangeId range) const {
  return (range == layout::system_range ? system_family_ : data_family_).get();
}

void Store::put_number(rocksdb::WriteBatch& batch, std::string_view name, std::uint64_t number) {
  rocks::check(batch.Put(system_family_.get(), layout::key(layout::system_range, name), layout::number(number)),
               "cannot write");
}

void Store::delete_range(rocksdb::WriteBatch& batch, RangeId range) {
  rocks::check(batch.DeleteRange(layout::key(range), layout::key_after(range)), "cannot drop");
  rocks::check(batch.Delete(system_family_.get(), layout::key(layout::system_range, layout::count_key(range))),
               "cannot drop");
}

void Store::load_catalog() {
  const Snapshot snapshot(*this);
  std::string value;
  if (!snapshot.get(layout::system_range, layout::version_key, value)) {
    rocksdb::WriteBatch batch;
    put_number(batch, layout::version_key, layout::format_version);
    return write(batch);
  }
  if (const auto version = load<std::uint64_t>(value.data()); version > layout::format_version) {
    fail(ErrorCode::UnsupportedFormat, "the store at {} has format version {}, and this docfold reads up to version {}",
         options_.folder, version, layout::format_version);
  }
  if (snapshot.get(layout::system_range, layout::next_id_key, value)) next_id_ = load<std::uint64_t>(value.data());
  auto catalog = std::make_shared<Catalog>();
  const CursorPointer entries =
      snapshot.scan(layout::system_range, bson::KeyRange::with_prefix(std::string(layout::catalog_prefix)));
  while (entries->next()) {
    const Namespace name = Namespace::parse(entries->record().key.substr(layout::catalog_prefix.size()));
    catalog->emplace(name, std::make_shared<Collection>(Collection::decode(name, entries->document())));
  }
  catalog_ = std::move(catalog);
}

// Whatever was staged and never published is a range that the catalog does not name. One seek per range finds them.
void Store::sweep() {
  const std::string staging = fs::path(root_) / staging_name;
  std::vector<std::string> files;
  rocks::check(options_.env->CreateDirIfMissing(staging), "cannot open the store");
  rocks::check(options_.env->GetChildren(staging, &files), "cannot open the store");
  for (const std::string& file : files)
    rocks::check(options_.env->DeleteFile(fs::path(staging) / file), "cannot clear up");

  const std::set<RangeId> named = ranges_in(*catalog_);
  const std::unique_ptr<rocksdb::Iterator> keys(db_->NewIterator({}));
  for (RangeId range = layout::system_range; keys->Seek(layout::key_after(range)), keys->Valid();) {
    range = RangeId{load_ordered(keys->key().data())};
    next_id_ = std::max(next_id_.load(), static_cast<std::uint64_t>(range) + 1);
    if (!named.contains(range)) discard(range);
  }
  rocks::check(keys->status(), "cannot read the store");
  drop_temporary_collections();
  reclaim_space();
}

void Store::drop_temporary_collections() {
  CatalogChanges changes;
  for (const auto& [name, collection] : *catalog_) {
    if (collection->temporary) changes[name] = nullptr;
  }
  if (rocksdb::WriteBatch batch; !changes.empty()) write(batch, changes);
}

bool Store::get_document(const Namespace& name, std::string_view id_key, std::string& document) const {
  const std::shared_lock lock(catalog_mutex_);  // so that the collection is not dropped between the two steps
  const auto found = catalog_->find(name);
  return found != catalog_->end() &&
         rocks::found(db_->Get(rocks::read_options(nullptr), layout::key(found->second->id, id_key), &document));
}

std::string Store::staging_path() { return fmt::format("{}/{}/{}.sst", root_, staging_name, next_file_++); }

std::shared_ptr<const Catalog> Store::current_catalog() const {
  const std::shared_lock lock(catalog_mutex_);
  return catalog_;
}

void Store::write(rocksdb::WriteBatch& batch, const CatalogChanges& changes) {
  const auto apply = [&] {
    rocks::check(db_->Write({}, &batch), "cannot write to the store");
    ++writes_;
  };
  if (changes.empty()) return apply();
  const std::unique_lock lock(catalog_mutex_);
  auto changed = std::make_shared<Catalog>(*catalog_);
  Catalog replaced;
  for (const auto& [name, collection] : changes) {
    replaced.insert(changed->extract(name));
    if (collection) changed->emplace(name, collection);
    rocks::check(collection ? batch.Put(system_family_.get(), catalog_key(name), collection->encode().view().bytes())
                            : batch.Delete(system_family_.get(), catalog_key(name)),
                 "cannot write");
  }
  std::set<RangeId> dropped = ranges_in(replaced);
  for (const RangeId kept : ranges_in(changes)) dropped.erase(kept);
  for (const RangeId range : dropped) delete_range(batch, range);
  put_number(batch, layout::next_id_key, next_id_);
  apply();
  catalog_ = std::move(changed);
  dropped_.insert(dropped_.end(), dropped.begin(), dropped.end());
}

void Store::discard(RangeId range) {
  const std::unique_lock lock(catalog_mutex_);
  rocksdb::WriteBatch batch;
  delete_range(batch, range);
  put_number(batch, layout::next_id_key, next_id_);
  write(batch);
  dropped_.push_back(range);
}

void Store::sync() {
  const std::uint64_t wanted = writes_;
  if (in_memory() || synced_writes_ >= wanted) return;
  const std::lock_guard lock(sync_mutex_);
  if (synced_writes_ >= wanted) return;
  const std::uint64_t covered = writes_;
  // SyncWAL would abort the process after a failed write. An empty batch reports the failure instead.
  rocksdb::WriteOptions synced;
  synced.sync = true;
  rocksdb::WriteBatch nothing;
  rocks::check(db_->Write(synced, &nothing), "cannot sync the store");
  synced_writes_ = covered;
}

void Store::reclaim_space() {
  std::vector<RangeId> ranges;
  {
    const std::unique_lock lock(catalog_mutex_);
    if (snapshots_ == 0) ranges.swap(dropped_);
  }
  for (const RangeId range : ranges) {
    const std::string first = layout::key(range);
    const std::string after = layout::key_after(range);
    const rocksdb::Slice begin = first;
    const rocksdb::Slice end = after;
    const rocksdb::Range whole(begin, end);
    std::uint64_t on_disk = 0;
    if (!db_->GetApproximateSizes(&whole, 1, &on_disk).ok() || on_disk == 0) continue;
    sync();  // the files must not go before the drop is durable
    // If this fails, compaction frees the space later.
    rocksdb::DeleteFilesInRange(db_.get(), db_->DefaultColumnFamily(), &begin, &end, false).PermitUncheckedError();
  }
}

}  // namespace docfold::storage
