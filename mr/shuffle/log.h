#pragma once

#include <cassert>
#include <cstdint>

#include "lib/bson/value.h"

/// A key's log is what `reduce` will get, in input order. Each entry starts with a slot byte. Slot 0 is followed by a
/// tagged value, just as it was emitted; when values are only collected, that is all there is. A higher slot is
/// followed by an operand for that accumulator of mr/combine/.
namespace docfold::mr {

inline constexpr char value_slot = 0;

/// One key's log, read in blocks of whole entries.
class Log {
 public:
  virtual ~Log() = default;

  /// How many values were emitted.
  virtual std::uint64_t count() const = 0;
  /// Empty at the end. The first block lasts as long as the key is current, and each later one until the next call.
  virtual std::string_view next_block() = 0;
  virtual void rewind() = 0;
  /// Whether it did not come through the shuffle, and so holds only values even in a fold.
  virtual bool is_listed() const { return false; }
  /// Whether its values are earlier results of `reduce`, as under `out: {reduce}`.
  virtual bool holds_results() const { return false; }
};

/// A log of a few values that are at hand.
class ListedValues final : public Log {
 public:
  explicit ListedValues(bool are_results = false) : are_results_(are_results) {}

  void add(bson::ValueView value) {
    entries_.push(value_slot);
    bson::append_tagged(entries_, value);
    ++count_;
  }
  /// Adds the log that a fold has made of `count` values.
  void add_folded(std::string_view entries, std::uint64_t count) {
    entries_.append(entries);
    count_ += count;
    folded_ = true;
  }
  void clear() {
    entries_.clear();
    count_ = 0;
    read_ = folded_ = false;
  }
  std::size_t bytes() const { return entries_.size(); }

  std::uint64_t count() const override { return count_; }
  std::string_view next_block() override { return std::exchange(read_, true) ? std::string_view() : entries_.view(); }
  void rewind() override { read_ = false; }
  bool is_listed() const override { return !folded_; }
  bool holds_results() const override { return are_results_; }

 private:
  bool are_results_;
  Buffer entries_;
  std::uint64_t count_ = 0;
  bool read_ = false;
  bool folded_ = false;
};

/// Reads a log that holds only values.
class ValueReader {
 public:
  explicit ValueReader(Log& log) : log_(log) {}

  /// Missing at the end. It lasts until the next call.
  bson::ValueView next() {
    if (at_ == end_) {
      const std::string_view block = log_.next_block();
      if (block.empty()) return {};
      at_ = block.begin();
      end_ = block.end();
    }
    assert(*at_ == value_slot);
    ++at_;
    return bson::take_tagged(at_);
  }

 private:
  Log& log_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace docfold::mr
