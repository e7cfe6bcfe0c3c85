#pragma once

#include "api/files/table/options.h"

namespace docfold::api {

/// What the start of a table says about all of it.
struct TableLayout {
  char delimiter = ',';
  /// Nothing where only the whole file can tell: see QuotingSurvey.
  std::optional<bool> quoting = {};
  /// As they were written, one for each column. Some may be empty.
  std::vector<std::string> names = {};
  /// The first of the rows above the header that were taken for a title, and how many there are.
  std::string title = {};
  std::size_t title_rows = 0;
  /// Where the first row of data starts.
  std::size_t body_offset = 0;
};

/// Throws RecordError, with the flag that decides, if the start could be read in two ways.
TableLayout find_layout(std::string_view start, const TableOptions& options, bool is_tsv);

}  // namespace docfold::api
