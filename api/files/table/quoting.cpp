#include "api/files/table/quoting.h"

#include "api/files/table/rows.h"

namespace docfold::api {

void QuotingSurvey::add(std::string_view lines) {
  if (!lines.contains('"')) return;
  Row row;
  Row as_quoted;
  for (RowReader rows(lines, '\t', false); rows.next(row);) {
    for (const Cell& cell : row) {
      if (!cell.written.contains('"')) continue;
      RowReader again(cell.written, '\t', true);
      again.next(as_quoted);
      const bool is_enclosed = as_quoted[0].quoted && again.fault() == RowReader::none;
      const std::string_view inside = as_quoted[0].written;
      if (is_enclosed && (inside.empty() || inside.find_first_of("\",;") != std::string_view::npos)) {
        has_needed_quotes_ = true;
      } else if (!is_enclosed && row.size() != columns_ &&
                 (cell.written.starts_with('"') || cell.written.ends_with('"'))) {
        has_torn_row_ = true;
      } else {
        has_literal_quote_ = true;
      }
    }
  }
}

}  // namespace docfold::api
