// Opening a store goes from the steps that change nothing to those that do, so that damage is found while every file is
// still there: lock the folder, `inspect` it read-only, open it for writing, and delete whatever has no name.
//
// The catalog is immutable. A commit that changes it writes its batch and swaps in a copy under one lock, which a
// snapshot shares as it starts. So a reader's catalog names exactly the ranges that it can see.
#include "storage/store.h"

#include <cassert>
#include <filesystem>
#include <set>

#include "lib/base/fail.h"
#include "storage/columns/column_upkeep.h"
#include "storage/engine.h"
#include "storage/housekeeping.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

constexpr std::string_view memory_root = "/docfold";

Folder::Access access_for(const StoreOptions& options) {
  if (options.read_only) return Folder::Access::Read;
  return options.create_if_missing ? Folder::Access::Create : Folder::Access::Write;
}

std::string catalog_key(const Namespace& name) {
  return layout::key(layout::system_range, std::string(layout::catalog_prefix) + name.to_string());
}

std::set<RangeId> ranges_in(const std::vector<CollectionPointer>& collections) {
  std::set<RangeId> ranges;
  for (const CollectionPointer& collection : collections) {
    for (const RangeId range : collection->ranges()) ranges.insert(range);
  }
  return ranges;
}

void delete_range(const Engine& engine, rocksdb::WriteBatch& batch, RangeId range) {
  for (const RangeId each : {range, layout::journal_of(range)})
    rocks::check(batch.DeleteRange(engine.family(each), layout::key(each), layout::key_after(each)), "cannot drop");
  const std::string counts = layout::key(layout::system_range, layout::count_key(range));
  rocks::check(batch.Delete(engine.family(layout::system_range), counts), "cannot drop");
}

bool is_about_the_disk(const Error& error) {
  return error.code() == ErrorCode::OutOfDiskSpace || error.code() == ErrorCode::FileStreamFailed;
}

}  // namespace

Store::Store(StoreOptions options)
    : options_(std::move(options)), column_upkeep_(std::make_unique<ColumnUpkeep>(*this)) {
  if (in_memory()) {
    root_ = memory_root;
    env_ = rocks::make_memory_env();
  } else {
    root_ = folder_.emplace(options_.folder, access_for(options_)).path();
    env_ = rocks::make_disk_env(*folder_, options_.file_system);
    const auto open_to_read = [this] {
      if (std::shared_ptr<Engine> inspected = inspect()) adopt(std::move(inspected));
    };
    is_read_only() ? folder_->keep_tables_steady(open_to_read) : open_to_read();
  }
  spill_folder_ = in_memory() || is_read_only() ? temporary_folder() : staging_folder();
  if (is_read_only()) {
    if (!engine_) open_empty();
    return;
  }
  try {
    clear_staging_folder();
    open_for_writing();
    drop_temporary_collections();
    reclaim_space();
  } catch (const Error& error) {
    // On a full disk it can still be read, and each writer tries again.
    if (!engine_ || !is_about_the_disk(error)) throw;
  }
}

Store::~Store() {
  column_upkeep_->finish();
  assert(snapshots_ == 0 && "no snapshot outlives its store");
  if (is_read_only()) return;
  try {
    drop_temporary_collections();
    sync();
    reclaim_space();
    if (!in_memory()) tidy_before_closing(*engine_);
  } catch (const Error&) {
    // Nobody is left to tell. Whatever was acknowledged has been synced, and the next open does the rest.
  }
}

std::shared_ptr<Engine> Store::inspect() {
  if (folder_->notes().has_damaged_manifest()) rocks::fail_damaged("its manifest is cut short or changed");
  // A writer goes on to open the logs, and so hears of what kept them from being read. A reader has to hear of it here.
  const bool has_data = !rocks::files_in(*env_, root_, ".sst").empty() || folder_->notes().syncs() > 0 ||
                        (is_read_only() && rocks::size_of(*env_, rocks::files_in(*env_, root_, ".log")) > 0);
  std::shared_ptr<Engine> engine;
  try {
    engine = std::make_shared<Engine>(Engine::StoreSite{*env_, root_, &folder_->notes()}, Engine::Mode::Read);
  } catch (const Error& error) {
    // A new store, or one whose creation was cut short, cannot be read yet.
    if (!has_data && error.code() != ErrorCode::ChecksumMismatch) return nullptr;
    if (env_->FileExists(root_ + "/CURRENT").IsNotFound()) rocks::fail_damaged("its file CURRENT is missing");
    throw;
  }
  engine->refuse_newer_format();
  if (const std::string lost = engine->lost_from_logs(); !lost.empty())
    rocks::fail_damaged(fmt::format("its log is missing or cut short, and lacks {}", lost));
  return engine;
}

void Store::open_for_writing() {
  const auto engine = std::make_shared<Engine>(Engine::StoreSite{*env_, root_, folder_ ? &folder_->notes() : nullptr},
                                               Engine::Mode::Write);
  adopt(engine);
  if (engine->number(layout::version_key) == 0) {
    rocksdb::WriteBatch batch;
    engine->put_number(batch, layout::version_key, layout::format_version);
    engine->write(batch);
  }
  // Whatever was staged and never published is a range that the catalog does not name.
  const std::set<RangeId> named = ranges_in(state().catalog->list());
  rocks::for_each_range(engine->db(), [&](RangeId range, const rocksdb::Status& status) {
    if (!status.IsCorruption()) rocks::check(status, "cannot open the store");  // damage is for a reader to report
    if (range >= RangeId{next_id_.load()}) next_id_ = std::to_underlying(range) + 1;
    if (status.ok() && !named.contains(range)) discard(*engine, range);
  });
}

void Store::open_empty() {
  env_ = rocks::make_memory_env();
  const Engine::StoreSite site{*env_, std::string(memory_root), nullptr};
  {
    const Engine creates_it(site, Engine::Mode::Write);
  }
  adopt(std::make_shared<Engine>(site, Engine::Mode::Read));
}

void Store::adopt(std::shared_ptr<Engine> engine) {
  auto catalog = std::make_shared<Catalog>();
  const auto entries = bson::KeyRange::with_prefix(std::string(layout::catalog_prefix));
  for (const CursorPointer cursor = engine->scan(layout::system_range, entries); cursor->next();) {
    const Namespace name = Namespace::parse(cursor->record().key.substr(layout::catalog_prefix.size()));
    catalog->set(name, std::make_shared<CollectionEntry>(CollectionEntry::decode(name, cursor->record().value)));
  }
  // Ids that were handed out before a failure stay used.
  const std::uint64_t stored = engine->number(layout::next_id_key);
  if (stored > next_id_) next_id_ = stored;
  feed_.load(*engine);
  const std::unique_lock lock(catalog_mutex_);
  if (engine_ && engine_.use_count() > 1) engine_->precede(engine);
  engine_ = std::move(engine);
  set_catalog(std::move(catalog));
  dropped_.clear();
}

void Store::set_catalog(std::shared_ptr<const Catalog> catalog) {
  catalog_ = std::move(catalog);
  has_views_ = catalog_->has_views();
}

CollectionPointer Store::find(const Namespace& name) const {
  const std::shared_lock lock(catalog_mutex_);
  return catalog_->find(name);
}

Store::State Store::state() const {
  const std::shared_lock lock(catalog_mutex_);
  return {engine_, catalog_};
}

Store::State Store::state_for_writing() {
  const std::lock_guard lock(recovery_mutex_);
  if (State current = state(); !current.engine->has_failed() || options_.read_only) return current;
  engine_->retire();
  open_for_writing();
  return state();
}

void Store::clear_staging_folder() {
  rocks::check(env_->CreateDirIfMissing(root_), "cannot open the store");
  rocks::check(env_->CreateDirIfMissing(staging_folder()), "cannot open the store");
  for (const std::string& file : rocks::files_in(*env_, staging_folder(), ""))
    rocks::check(env_->DeleteFile(file), "cannot clear up");
}

void Store::drop_temporary_collections() {
  CatalogChanges changes;
  for (const CollectionPointer& collection : catalog_->list()) {
    if (collection->temporary) changes[collection->name] = nullptr;
  }
  if (rocksdb::WriteBatch batch; !changes.empty()) write(*engine_, batch, changes);
}

bool Store::get_document(const Namespace& name, std::string_view id_key, std::string& document) const {
  const std::shared_lock lock(catalog_mutex_);  // so that the collection is not dropped between the two steps
  const CollectionPointer found = catalog_->find(name);
  return found &&
         rocks::found(engine_->db().Get(rocks::read_options(nullptr), layout::key(found->id, id_key), &document));
}

std::string Store::staging_folder() const { return std::filesystem::path(root_) / staging_name; }

std::string Store::staging_path() { return fmt::format("{}/{}.sst", staging_folder(), next_file_++); }

void Store::write(Engine& engine, rocksdb::WriteBatch& batch, const CatalogChanges& changes) {
  if (changes.empty()) {
    engine.write(batch);
    return;
  }
  const std::unique_lock lock(catalog_mutex_);
  auto changed = std::make_shared<Catalog>(*catalog_);
  std::vector<CollectionPointer> replaced;
  std::vector<CollectionPointer> defined;
  rocksdb::ColumnFamilyHandle* system = engine.family(layout::system_range);
  for (const auto& [name, collection] : changes) {
    if (CollectionPointer old = changed->find(name)) replaced.push_back(std::move(old));
    if (collection) defined.push_back(collection);
    changed->set(name, collection);
    if (collection && !collection->is_of_format_1())
      engine.put_number(batch, layout::version_key, layout::format_version);
    rocks::check(collection ? batch.Put(system, catalog_key(name), collection->encode().view().bytes())
                            : batch.Delete(system, catalog_key(name)),
                 "cannot write");
  }
  std::set<RangeId> dropped = ranges_in(replaced);
  for (const RangeId kept : ranges_in(defined)) dropped.erase(kept);
  for (const RangeId range : dropped) delete_range(engine, batch, range);
  engine.put_number(batch, layout::next_id_key, next_id_);
  engine.write(batch);
  set_catalog(std::move(changed));
  dropped_.append_range(dropped);
}

void Store::ingest(Engine& engine, const std::vector<std::string>& files) {
  const auto add = [&] { engine.change([&] { return rocks::ingest(engine.db(), files); }); };
  folder_ ? folder_->keep_tables_steady(add) : add();
}

void Store::discard(Engine& engine, RangeId range) {
  const std::unique_lock lock(catalog_mutex_);
  rocksdb::WriteBatch batch;
  delete_range(engine, batch, range);
  engine.put_number(batch, layout::next_id_key, next_id_);
  engine.write(batch);
  dropped_.push_back(range);
}

void Store::sync() { state().engine->sync(); }

void Store::reclaim_space() {
  std::vector<RangeId> ranges;
  std::unique_lock lock(catalog_mutex_);
  const std::shared_ptr<Engine> engine = engine_;
  if (snapshots_ == 0) ranges.swap(dropped_);
  lock.unlock();
  try {
    for (const RangeId range : ranges) reclaim(*engine, range);
  } catch (const Error&) {
    // The commit that dropped them stands. Compaction frees the space later.
  }
}

}  // namespace docfold::storage
