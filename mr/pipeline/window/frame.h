#pragma once

#include "lib/query/dates/time_unit.h"

namespace docfold::mr::pipeline {

/// Where a document lies in its partition.
struct RowPlace {
  std::int64_t number = 0;
  /// Its value of the first field of `sortBy`.
  bson::ValueView sort_value = {};
};

/// Which documents of a partition are in the window of one of them. Both ends only ever move forward.
class WindowFrame {
 public:
  /// The whole partition.
  WindowFrame() = default;
  /// Borrows a `window`. Throws Error if it is invalid.
  explicit WindowFrame(bson::View specification);
  /// By documents. A missing end is unbounded.
  static WindowFrame of_documents(std::optional<std::int64_t> first, std::optional<std::int64_t> last);

  bool is_by_range() const { return is_by_range_; }
  bool has_start() const { return static_cast<bool>(first_.get()); }
  bool has_end() const { return static_cast<bool>(last_.get()); }
  /// Whether it needs no document after the current one.
  bool ends_at_current() const { return !is_by_range_ && last_.get().exact_integer() == 0; }

  /// The window of one document.
  class Ends {
   public:
    bool starts_after(const RowPlace& row) const { return first_.get() && order(row, first_.get()) < 0; }
    bool ends_before(const RowPlace& row) const { return last_.get() && order(row, last_.get()) > 0; }

   private:
    friend class WindowFrame;
    std::weak_ordering order(const RowPlace& row, bson::ValueView end) const;

    bool is_by_range_ = false;
    bson::OwnedValue first_;
    bson::OwnedValue last_;
  };

  /// Throws Error if a range meets a value that is not of its kind.
  Ends around(const RowPlace& current) const;

 private:
  bson::OwnedValue read_end(bson::ValueView given) const;

  bool is_by_range_ = false;
  std::optional<query::TimeUnit> unit_;
  /// Offsets from the current document. Missing if unbounded.
  bson::OwnedValue first_;
  bson::OwnedValue last_;
};

}  // namespace docfold::mr::pipeline
