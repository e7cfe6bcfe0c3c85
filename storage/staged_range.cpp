#include "storage/staged_range.h"

#include <cassert>

#include <rocksdb/sst_file_writer.h>

#include "docfold/error.h"
#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

/// Below this, going through the log costs less than a file's syncs.
constexpr std::size_t smallest_file = 64 << 10;
/// A writer keeps a hash of every key for the file's filter.
constexpr std::uint64_t most_keys_in_file = 1 << 20;
constexpr std::uint64_t largest_file = 128 << 20;
constexpr std::string_view write_failed = "cannot write to the store";

void for_each_waiting(const Buffer& waiting, const auto& visit) {
  for (const char* at = waiting.data(); at != waiting.view().end();) {
    const std::string_view key = take_sized(at);
    visit(key, take_sized(at));
  }
}

}  // namespace

StagedRange::Part::Part(StagedRange& range) : range_(range), key_(layout::key(range.id_)) {}
StagedRange::Part::Part(Part&&) noexcept = default;

StagedRange::Part::~Part() {
  writer_.reset();
  for (const std::string& file : files_) range_.store_.env_->DeleteFile(file).PermitUncheckedError();
}

void StagedRange::Part::add(std::string_view key, std::string_view value) {
  ++count_;
  if (!files_.empty()) {
    add_to_file(key, value);
    return;
  }
  waiting_.append_sized(key);
  waiting_.append_sized(value);
  if (waiting_.size() < smallest_file) return;
  for_each_waiting(std::exchange(waiting_, {}),
                   [this](auto early_key, auto early_value) { add_to_file(early_key, early_value); });
}

void StagedRange::Part::add_to_file(std::string_view key, std::string_view value) {
  if (!writer_) {
    Store& store = range_.store_;
    // The last argument leaves the file in the page cache, since it is about to be read.
    writer_ = std::make_unique<rocksdb::SstFileWriter>(rocksdb::EnvOptions(), store.state().engine->db().GetOptions(),
                                                       nullptr, false);
    rocks::check(writer_->Open(files_.emplace_back(store.staging_path())), write_failed);
  }
  assert(key > key_.view(layout::prefix_size) && "keys ascend");
  key_.truncate(layout::prefix_size);
  key_.append(key);
  rocks::check(writer_->Put(key_.view(), value), write_failed);
  if (count_ % most_keys_in_file == 0 || writer_->FileSize() >= largest_file) close_file();
}

void StagedRange::Part::close_file() { rocks::check(std::exchange(writer_, nullptr)->Finish(), write_failed); }

void StagedRange::Part::finish() {
  if (writer_) close_file();
}

StagedRange::StagedRange(Store& store, std::size_t parts) : store_(store), id_(store.new_range()) {
  parts_.reserve(parts);
  while (parts_.size() < parts) parts_.emplace_back(*this);
}

StagedRange::~StagedRange() {
  try {
    if (installed_in_) store_.discard(*installed_in_, id_);
  } catch (const Error&) {
    // The next open sweeps it.
  }
}

std::uint64_t StagedRange::count() const {
  std::uint64_t total = 0;
  for (const Part& part : parts_) total += part.count_;
  return total;
}

// The files are durable at once. The batch is in the log before the commit that names the range, and is synced with it.
void StagedRange::install(const WriteTransaction& transaction) {
  installed_in_ = transaction.engine_;
  std::vector<std::string> files;
  rocksdb::WriteBatch batch;
  for (const Part& part : parts_) {
    assert(!part.writer_ && "each part is finished");
    files.append_range(part.files_);
    for_each_waiting(part.waiting_, [&](auto key, auto value) {
      rocks::check(batch.Put(layout::key(id_, key), value), write_failed);
    });
  }
  if (!files.empty()) store_.ingest(*installed_in_, files);
  for (Part& part : parts_) part.files_.clear();
  if (batch.Count() > 0) installed_in_->write(batch);
}

}  // namespace docfold::storage
