#pragma once

#include <atomic>
#include <string_view>

namespace docfold::api {

/// Finds out whether a tab-separated file encloses cells in quotes, as spreadsheets do, or has no quoting, as
/// mongoimport reads it. It takes each line for a row, and sees whether that works. Thread-safe.
class QuotingSurvey {
 public:
  explicit QuotingSurvey(std::size_t columns) : columns_(columns) {}

  void add(std::string_view lines);
  bool has_quoting() const { return has_torn_row_ || (has_needed_quotes_ && !has_literal_quote_); }

 private:
  std::size_t columns_;
  /// A line has half of a quotation and the wrong number of cells, so a cell holds a tab or a line break.
  std::atomic<bool> has_torn_row_ = false;
  /// A cell is enclosed, and holds what a spreadsheet encloses cells for.
  std::atomic<bool> has_needed_quotes_ = false;
  /// A cell has quotes that a spreadsheet would not have written.
  std::atomic<bool> has_literal_quote_ = false;
};

}  // namespace docfold::api
