#include "storage/tombstone_sweeper.h"

#include <chrono>

#include "storage/engine.h"

namespace docfold::storage {
namespace {

constexpr std::chrono::nanoseconds step_time(100);

}  // namespace

void TombstoneSweeper::report(RangeId range, std::string_view first, std::string_view last,
                              std::uint64_t steps) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    if (is_sweeping_ || is_stopped_ || engine_.has_failed()) return;
    steps_ += steps;
    if (steps_ < patience_) return;
    steps_ = 0;
    if (thread_.joinable()) thread_.join();
    thread_ = std::thread(&TombstoneSweeper::sweep, this, range, std::string(first), std::string(last));
    is_sweeping_ = true;
  } catch (const std::exception&) {
    // There is no memory or no thread to be had. The reader loses nothing but speed.
  }
}

void TombstoneSweeper::sweep(RangeId range, const std::string& first, const std::string& last) {
  const auto start = std::chrono::steady_clock::now();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  // Otherwise a file that overlaps no other is only moved down, with its tombstones.
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.canceled = &cancels_;
  const rocksdb::Slice begin = first;
  const rocksdb::Slice end = last;
  // If this fails for want of a disk, the engine hears of it from RocksDB, as for any compaction.
  const auto compact = [&] {
    engine_.db().CompactRange(options, engine_.family(range), &begin, &end).PermitUncheckedError();
    return rocksdb::Status();
  };
  try {
    if (!is_stopped_) engine_.change(compact);
  } catch (const Error&) {
    // It had failed already.
  }
  const std::lock_guard lock(mutex_);
  patience_ =
      std::max(least_patience, static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start) / step_time));
  is_sweeping_ = false;
}

void TombstoneSweeper::stop() {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  cancels_ = true;
  std::thread sweeping = std::move(thread_);
  lock.unlock();
  if (sweeping.joinable()) sweeping.join();
}

}  // namespace docfold::storage
