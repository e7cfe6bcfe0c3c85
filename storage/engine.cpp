#include "storage/engine.h"

#include <rocksdb/convenience.h>

#include <algorithm>
#include <cassert>
#include <system_error>

#include "lib/base/fail.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

constexpr std::string_view write_failed = "cannot write to the store";
constexpr std::string_view sync_failed = "cannot sync the store, so the last write may or may not last";

/// Hears of failed flushes and compactions, and keeps RocksDB from recovering behind our back.
class FailureListener final : public rocksdb::EventListener {
 public:
  explicit FailureListener(Engine& engine) : engine_(engine) {}

  void OnBackgroundError(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status* status) override {
    engine_.record_failure(rocks::to_error(*status, write_failed));
  }
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*status*/,
                            bool* recovers) override {
    *recovers = false;
  }

 private:
  Engine& engine_;
};

void note_manifest(rocksdb::DB& db, Notes& notes) {
  constexpr std::string_view prefix = "/MANIFEST-";
  std::vector<std::string> files;
  std::uint64_t size = 0;
  if (!db.GetLiveFiles(files, &size, false).ok()) return;
  for (const std::string& file : files) {
    if (file.starts_with(prefix)) notes.note_manifest(std::stoull(file.substr(prefix.size())), size);
  }
}

/// Hears when there is something new to note. A compaction needs no note: losing it changes nothing, or leaves the
/// manifest naming files that are gone.
class NotesListener final : public rocksdb::EventListener {
 public:
  NotesListener(Notes& notes, std::atomic<bool>& has_new_log) : notes_(notes), has_new_log_(has_new_log) {}

  void OnMemTableSealed(const rocksdb::MemTableInfo& /*info*/) override { has_new_log_ = true; }
  void OnFlushCompleted(rocksdb::DB* db, const rocksdb::FlushJobInfo& /*info*/) override { note_manifest(*db, notes_); }
  void OnExternalFileIngested(rocksdb::DB* db, const rocksdb::ExternalFileIngestionInfo& /*info*/) override {
    note_manifest(*db, notes_);
  }

 private:
  Notes& notes_;
  std::atomic<bool>& has_new_log_;
};

/// Undoes one call to DisableFileDeletions. Before version 9, RocksDB undoes them all unless it is told not to.
void undo_disabling_deletions(auto& db) {
  if constexpr (requires { db.EnableFileDeletions(false); }) {
    db.EnableFileDeletions(false).PermitUncheckedError();
  } else {
    db.EnableFileDeletions().PermitUncheckedError();
  }
}

/// RocksDB gives only the text of the system's error.
bool is_out_of_descriptors(const Error& error) {
  const std::string_view message = error.what();
  return message.ends_with(std::generic_category().message(EMFILE)) ||
         message.ends_with(std::generic_category().message(ENFILE));
}

}  // namespace

Engine::Engine(StoreSite site, Mode mode)
    : site_(std::move(site)),
      retired_(mode != Mode::Write),
      noted_syncs_(site_.notes != nullptr ? site_.notes->syncs() : 0) {
  rocksdb::Options options = rocks::options(site_.env);
  options.listeners.push_back(std::make_shared<FailureListener>(*this));
  const bool takes_notes = mode == Mode::Write && site_.notes != nullptr;
  if (takes_notes) options.listeners.push_back(std::make_shared<NotesListener>(*site_.notes, has_new_log_));
  if (mode == Mode::ReadPastDamage) options.wal_recovery_mode = rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords;
  options.create_if_missing = options.create_missing_column_families = mode == Mode::Write;
  const std::vector<rocksdb::ColumnFamilyDescriptor> families = rocks::families(options);
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* db = nullptr;
  rocks::check(mode == Mode::Write ? rocksdb::DB::Open(options, site_.root, families, &handles, &db)
                                   : rocksdb::DB::OpenForReadOnly(options, site_.root, families, &handles, &db),
               "cannot open the store");
  db_.reset(db);
  data_family_.reset(handles[0]);
  system_family_.reset(handles[1]);
  if (takes_notes) note_manifest(*db_, *site_.notes);
  syncs_ = mode == Mode::ReadPastDamage ? 0 : number(layout::syncs_key);
  if (retired_) record_failure({ErrorCode::IllegalOperation, "the store is open only for reading"});
}

Engine::~Engine() {
  if (successor_) undo_disabling_deletions(*successor_->db_);
}

rocksdb::ColumnFamilyHandle* Engine::family(RangeId range) const {
  return (layout::is_in_system_family(range) ? system_family_ : data_family_).get();
}

CursorPointer Engine::scan(RangeId range, const bson::KeyRange& keys, Direction direction,
                           const rocksdb::Snapshot* snapshot) const {
  return rocks::scan(range, keys, direction, snapshot, sweeper_,
                     [&](const rocksdb::ReadOptions& options) { return db_->NewIterator(options, family(range)); });
}

std::uint64_t Engine::number(std::string_view name) const {
  std::string value;
  const std::string key = layout::key(layout::system_range, name);
  return rocks::found(db_->Get(rocks::read_options(nullptr), system_family_.get(), key, &value))
             ? layout::read_number(value)
             : 0;
}

void Engine::put_number(rocksdb::WriteBatch& batch, std::string_view name, std::uint64_t number) const {
  rocks::check(batch.Put(system_family_.get(), layout::key(layout::system_range, name), layout::number(number)),
               write_failed);
}

std::string Engine::lost_from_logs() const {
  if (const std::uint64_t known = number(layout::syncs_key); known < noted_syncs_)
    return fmt::format("the last {} synced commits", noted_syncs_ - known);
  std::uint64_t oldest_needed = 0;
  db_->GetIntProperty(rocksdb::DB::Properties::kMinLogNumberToKeep, &oldest_needed);
  return site_.notes->has_damaged_log(oldest_needed) ? "the commits in an earlier part of the log" : "";
}

void Engine::refuse_newer_format() const {
  if (const std::uint64_t version = number(layout::version_key); version > layout::format_version) {
    fail(ErrorCode::UnsupportedFormat, "the store at {} has format version {}, and this docfold reads up to version {}",
         site_.root, version, layout::format_version);
  }
}

void Engine::change(FunctionRef<rocksdb::Status()> action, std::string_view what) {
  const std::shared_lock lock(changing_);
  if (has_failed_) throw failure();
  const rocksdb::Status status = action();
  if (!status.ok()) record_failure(rocks::to_error(status, write_failed));
  rocks::check(status, what);
}

void Engine::write(rocksdb::WriteBatch& batch) {
  change([&] { return db_->Write({}, &batch); });
  ++writes_;
}

// Each sync first counts itself in the log, and afterwards in the notes. A log that has lost its end then has a lower
// count than they do. Whoever holds the mutex syncs for all the writes so far, so those who wait for it mostly find
// that they are covered.
void Engine::sync() {
  const std::uint64_t wanted = writes_;
  if (site_.notes == nullptr || synced_writes_ >= wanted) return;
  const std::lock_guard lock(sync_mutex_);
  if (synced_writes_ >= wanted) return;
  const std::uint64_t covered = writes_;
  rocksdb::WriteBatch batch;
  put_number(batch, layout::syncs_key, syncs_ + 1);
  try {
    change([&] { return db_->Write({}, &batch); });
  } catch (const Error&) {
    sync_after_failure();
    synced_writes_ = covered;
    return;
  }
  const std::vector<std::uint64_t> closed = has_new_log_.exchange(false) ? closed_logs() : std::vector<std::uint64_t>();
  // SyncWAL would abort the process after a failed write. An empty batch reports the failure instead.
  rocksdb::WriteOptions synced;
  synced.sync = true;
  batch.Clear();
  sync_has_failed_ = true;
  change([&] { return db_->Write(synced, &batch); }, sync_failed);
  sync_has_failed_ = false;
  synced_writes_ = covered;
  site_.notes->note_syncs(++syncs_);
  site_.notes->note_logs(closed);
}

std::vector<std::uint64_t> Engine::closed_logs() const {
  std::vector<std::uint64_t> numbers;
  try {
    for (const std::string& path : rocks::files_in(site_.env, site_.root, ".log"))
      numbers.push_back(std::strtoull(&path[site_.root.size() + 1], nullptr, 10));
  } catch (const Error&) {
    // Notes may be left out.
  }
  if (!numbers.empty()) numbers.erase(std::ranges::max_element(numbers));
  return numbers;
}

// What was written before a failure is whole, and syncing it needs no room. But once a sync has failed, the kernel may
// have dropped the pages, and a second one would report success.
void Engine::sync_after_failure() {
  if (sync_has_failed_) fail(failure().code(), "{}: {}", sync_failed, failure().what());
  sync_has_failed_ = true;
  try {
    sync_log_files();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", sync_failed, error.what());
  }
  sync_has_failed_ = false;
}

void Engine::sync_log_files() {
  try {
    for (const std::string& path : rocks::files_in(site_.env, site_.root, ".log")) {
      std::unique_ptr<rocksdb::WritableFile> log;
      rocks::check(site_.env.ReopenWritableFile(path, &log, {}), "its log");
      rocks::check(log->Sync(), "its log");
    }
    std::unique_ptr<rocksdb::Directory> directory;
    rocks::check(site_.env.NewDirectory(site_.root, &directory), "its folder");
    rocks::check(directory->Fsync(), "its folder");
  } catch (const Error& error) {
    if (!is_out_of_descriptors(error)) throw;
    site_.notes->file().sync_file_system();
  }
}

void Engine::record_failure(const Error& error) {
  const std::lock_guard lock(failure_mutex_);
  if (!failure_) failure_ = error;
  has_failed_ = true;
}

Error Engine::failure() {
  const std::lock_guard lock(failure_mutex_);
  return *failure_;
}

void Engine::retire() {
  sweeper_.stop();
  {
    const std::unique_lock lock(changing_);
    if (std::exchange(retired_, true)) return;
  }
  db_->DisableFileDeletions().PermitUncheckedError();
  rocksdb::CancelAllBackgroundWork(db_.get(), true);
  try {
    sync();
  } catch (const Error&) {
    // Those who wait for this sync will hear of it when they ask.
  }
}

void Engine::precede(std::shared_ptr<Engine> successor) {
  assert(retired_ && "only one engine writes to a folder");
  successor_ = std::move(successor);
  successor_->db_->DisableFileDeletions().PermitUncheckedError();
}

}  // namespace docfold::storage
