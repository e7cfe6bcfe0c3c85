// A deleted key stays as a tombstone until RocksDB compacts it, and every seek steps over those in its way. A queue,
// or the least entry of an index that keeps changing, would so get slower with each write. Readers report the steps,
// and once these have cost about as much as a compaction does, the stretch is compacted in the background.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "storage/catalog.h"

namespace docfold::storage {

class Engine;

/// Thread-safe.
class TombstoneSweeper {
 public:
  explicit TombstoneSweeper(Engine& engine) : engine_(engine) {}
  TombstoneSweeper(const TombstoneSweeper&) = delete;
  ~TombstoneSweeper() { stop(); }

  /// The keys are RocksDB's.
  void report(RangeId range, std::string_view first, std::string_view last, std::uint64_t steps) noexcept;
  /// Gives up the present sweep, and all later ones.
  void stop();

 private:
  void sweep(RangeId range, const std::string& first, const std::string& last);

  /// About 20 ms of steps, which is what the smallest flush and compaction take.
  static constexpr std::uint64_t least_patience = 200'000;

  Engine& engine_;
  std::mutex mutex_;
  std::uint64_t steps_ = 0;
  std::uint64_t patience_ = least_patience;
  bool is_sweeping_ = false;
  std::atomic<bool> is_stopped_ = false;
  /// RocksDB writes to this one too.
  std::atomic<bool> cancels_ = false;
  std::thread thread_;
};

}  // namespace docfold::storage
