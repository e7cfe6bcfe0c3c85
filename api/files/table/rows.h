#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/js/standard/unicode.h"

/// Cutting the text of a table into rows and cells. It is inline, since it runs for every byte.
namespace docfold::api {

/// Without white space at either end.
inline std::string_view trim_cell(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < '\x7F'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  return js::trim_end(js::trim_start(text));
}

struct Cell {
  /// Without the quotes around it, if it has any.
  std::string_view written;
  std::size_t offset;
  bool quoted;

  /// `scratch` holds the result if it differs from what was written.
  std::string_view text(std::string& scratch) const {
    if (!quoted || written.find_first_of("\"\r") == std::string_view::npos) return written;
    scratch.clear();
    for (std::size_t at = 0; at < written.size(); ++at) {
      if (written[at] == '"' || written.substr(at).starts_with("\r\n")) ++at;
      if (at < written.size()) scratch += written[at];
    }
    return scratch;
  }

  bool is_blank() const { return trim_cell(written).empty(); }
};

using Row = std::vector<Cell>;

/// A lone `""` is how a table of one column writes an empty cell.
inline bool is_blank(const Row& row) {
  return std::ranges::all_of(row, &Cell::is_blank) && !(row.size() == 1 && row[0].quoted);
}

/// A line may end in LF, CRLF or CR.
class RowReader {
 public:
  static constexpr std::size_t none = std::string_view::npos;

  /// Without `quoting`, quotes and leading spaces are ordinary characters.
  RowReader(std::string_view text, char delimiter, bool quoting)
      : text_(text), delimiter_(delimiter), quoting_(quoting) {}

  std::size_t offset() const { return at_; }
  /// Where the last row has a quote that does not close at the end of its cell, or `none`.
  std::size_t fault() const { return fault_; }

  /// False at the end.
  bool next(Row& cells) {
    if (at_ == text_.size()) return false;
    cells.clear();
    fault_ = none;
    do {
      cells.push_back(cell());
    } while (skip(delimiter_));
    skip('\r');
    skip('\n');
    return true;
  }

 private:
  bool skip(char wanted) {
    if (at_ == text_.size() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  void skip_spaces() {
    while (skip(' ')) {
    }
  }

  /// Returns whether there was anything to skip.
  bool skip_to_cell_end() {
    std::size_t end = at_;
    while (end < text_.size() && text_[end] != delimiter_ && text_[end] != '\n' && text_[end] != '\r') ++end;
    return std::exchange(at_, end) != end;
  }

  Cell cell() {
    const std::size_t before_spaces = at_;
    if (quoting_) skip_spaces();
    const std::size_t start = at_;
    if (!quoting_ || !skip('"')) {
      skip_to_cell_end();
      const std::string_view written = text_.substr(start, at_ - start);
      const bool is_padded = start != before_spaces;
      return {is_padded ? written.substr(0, written.find_last_not_of(' ') + 1) : written, start, false};
    }
    std::size_t close = text_.find('"', at_);
    while (close != none && text_.substr(close).starts_with("\"\"")) close = text_.find('"', close + 2);
    at_ = close == none ? text_.size() : close + 1;
    skip_spaces();
    if (skip_to_cell_end() || close == none) fault_ = std::min(fault_, start);
    return {text_.substr(start + 1, close - start - 1), start, true};
  }

  std::string_view text_;
  char delimiter_;
  bool quoting_;
  std::size_t at_ = 0;
  std::size_t fault_ = none;
};

}  // namespace docfold::api
