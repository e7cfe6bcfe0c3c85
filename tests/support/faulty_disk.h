#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/store.h"
#include "tests/support/testing.h"

namespace docfold::testing {

inline constexpr storage::ColumnOptions tiny_columns{
    .fewest_documents = 500, .segment_rows = 256, .background_upkeep = false};

/// A file system layer for a store. It passes data on to real files, but never syncs them. Instead it keeps track of
/// what a disk would have been told to keep, and it can fail any operation. Thread-safe.
class FaultyDisk {
 public:
  enum class Operation { Read, Write, Sync };
  enum class Fault { None, InputOutput, NoSpace };
  /// File contents by path within the store's folder.
  using Image = std::map<std::string, std::string>;

  explicit FaultyDisk(const std::string& folder);
  ~FaultyDisk();

  /// A few hundred documents get columns, but only when a test says so, which keeps its operations in order.
  storage::StoreOptions store_options();

  /// Is asked before each operation, one at a time, and may take images.
  void on_operation(std::function<Fault(Operation)> decide);

  /// What a power cut now would leave at worst: only synced bytes, under synced names.
  Image synced_image() const;
  /// What it might also leave: every name, and any part of each file's unsynced end.
  Image torn_image(Dice& dice) const;

  /// Makes the folder hold the image, and nothing else.
  static void restore(const Image& image, const std::string& folder);

 private:
  class Layer;
  std::shared_ptr<Layer> layer_;
};

}  // namespace docfold::testing
