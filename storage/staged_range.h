#pragma once

#include "storage/transaction.h"

namespace rocksdb {
class SstFileWriter;
}

namespace docfold::storage {

/// A new range, filled in bulk: from sorted records, by many threads, straight into table files. No reader sees it
/// until a transaction names it in the catalog. If none does, it is deleted, here or after a crash at the next open.
class StagedRange {
 public:
  /// A stretch of the range's keys. One thread fills it.
  class alignas(64) Part {
   public:
    explicit Part(StagedRange& range);
    Part(Part&&) noexcept;
    ~Part();

    /// Keys must ascend, and come after those of the parts before.
    void add(std::string_view key, std::string_view value);
    void finish();

   private:
    friend class StagedRange;

    void add_to_file(std::string_view key, std::string_view value);
    void close_file();

    StagedRange& range_;
    /// Records wait here until there are enough to be worth a file.
    Buffer waiting_;
    Buffer key_;
    std::unique_ptr<rocksdb::SstFileWriter> writer_;
    std::vector<std::string> files_;
    std::uint64_t count_ = 0;
  };

  StagedRange(Store& store, std::size_t parts);
  StagedRange(const StagedRange&) = delete;
  ~StagedRange();

  RangeId id() const { return id_; }
  Part& part(std::size_t number) { return parts_[number]; }
  std::uint64_t count() const;

  /// Moves the finished parts into the store, where they can be read by id, for this transaction to name.
  void install(const WriteTransaction& transaction);
  /// Call it once the transaction that names the range has been applied.
  void keep() { installed_in_.reset(); }

 private:
  Store& store_;
  RangeId id_;
  std::vector<Part> parts_;
  /// Set while the range is in the store without a name.
  std::shared_ptr<Engine> installed_in_;
};

}  // namespace docfold::storage
