#pragma once

#include <cassert>
#include <cstdint>
#include <memory>
#include <string_view>

#include "lib/bson/value.h"

namespace docfold::columns {
struct Rows;
}

namespace docfold::storage {

struct Record {
  std::string_view key;
  std::string_view value;
  /// Ranks records that have the same key.
  std::uint64_t order = 0;
};

/// Records, one at a time: from the store, a sorted run, a merge or a query. Not thread-safe.
class RecordCursor {
 public:
  virtual ~RecordCursor() = default;

  /// Moves to the first or the next record. False at the end, after which it must not be called. Throws Error.
  virtual bool next() = 0;

  /// For a reader that can work on columns. If the next documents lie in some, this moves past a batch of them, and
  /// gives it until the next call. If it gives null, call `next`.
  virtual const columns::Rows* next_rows() { return nullptr; }

  /// Its bytes last until `next`.
  const Record& record() const { return record_; }
  /// For a record whose value is a document.
  bson::View document() const { return bson::View(record_.value.data()); }

 protected:
  Record record_;
};

using CursorPointer = std::unique_ptr<RecordCursor>;

/// A cursor made of a callable `bool(Record&)`.
template <class Next>
CursorPointer make_cursor(Next next) {
  class Generated final : public RecordCursor {
   public:
    explicit Generated(Next generate) : generate_(std::move(generate)) {}
    bool next() override {
      assert(!ended_ && "a cursor is not read past its end");
      ended_ = !generate_(record_);
      return !ended_;
    }

   private:
    Next generate_;
    bool ended_ = false;
  };
  return std::make_unique<Generated>(std::move(next));
}

}  // namespace docfold::storage
