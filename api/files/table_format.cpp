// CSV and TSV. The start of the file settles the delimiter and the columns, which become a tree by their dotted names.
// Each row is cut into cells that still point into the text, and a walk of that tree writes them as one document.
#include <fmt/format.h>

#include <algorithm>

#include "api/files/cells.h"
#include "api/files/format.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/js/standard/unicode.h"
#include "lib/query/path.h"

namespace docfold::api {
namespace {

constexpr std::size_t none = std::string_view::npos;

[[noreturn]] void reject_at(std::size_t offset, const std::string& message) {
  throw RecordError(ErrorCode::FailedToParse, message, offset);
}

struct Cell {
  /// Without the quotes around it, if it has any.
  std::string_view written;
  std::size_t offset;
  bool quoted;

  /// `scratch` holds the result if it differs from what was written.
  std::string_view text(std::string& scratch) const {
    if (!quoted || written.find_first_of("\"\r") == none) return written;
    scratch.clear();
    for (std::size_t at = 0; at < written.size(); ++at) {
      if (written[at] == '"' || written.substr(at).starts_with("\r\n")) ++at;
      scratch += written[at];
    }
    return scratch;
  }
};

/// Cuts text into rows of cells. A line may end in LF, CRLF or CR.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  std::size_t offset() const { return at_; }
  /// Where the last row was at fault, or `none`.
  std::size_t fault() const { return fault_; }

  /// False at the end.
  bool next(std::vector<Cell>& cells) {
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
  bool at_cell_end() const {
    return at_ == text_.size() || text_[at_] == delimiter_ || text_[at_] == '\n' || text_[at_] == '\r';
  }

  Cell cell() {
    while (skip(' ')) {
    }
    const std::size_t start = at_;
    if (!skip('"')) {
      while (!at_cell_end()) ++at_;
      return {text_.substr(start, at_ - start), start, false};
    }
    std::size_t close = text_.find('"', at_);
    while (close != none && text_.substr(close).starts_with("\"\"")) close = text_.find('"', close + 2);
    at_ = close == none ? text_.size() : close + 1;
    while (skip(' ')) {
    }
    if (close == none || !at_cell_end()) fault_ = std::min(fault_, start);
    while (!at_cell_end()) ++at_;
    return {text_.substr(start + 1, close - start - 1), start, true};
  }

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t fault_ = none;
};

bool is_blank(const std::vector<Cell>& row) {
  return std::ranges::all_of(row, [](const Cell& cell) { return cell.written.empty(); });
}

/// The columns as a tree, since "address.city" is a field of a field.
struct TableColumn {
  std::string name;
  std::size_t position = none;
  CellReader read = read_any_cell;
  std::vector<TableColumn> children = {};
};

class TableFormat final : public Format {
 public:
  explicit TableFormat(TableOptions options) : options_(std::move(options)) {}

  std::size_t begin(std::string_view start) override {
    std::size_t used = 0;
    constexpr std::string_view excel_hint = "sep=";  // then the delimiter, and the end of the line
    if (start.starts_with(excel_hint) && start.find_first_of("\r\n", excel_hint.size() + 1) == excel_hint.size() + 1) {
      options_.delimiter = start[excel_hint.size()];
      used = excel_hint.size() + 1;
    }
    if (options_.delimiter == 0) options_.delimiter = find_delimiter(start);
    if (options_.fields.empty()) used += read_header(start.substr(used));
    for (std::string name : options_.fields) add_column(std::move(name));
    return used;
  }

  std::size_t cut(std::string_view text) const override {
    if (text.find('"') == none) return text.find_last_of("\r\n") + 1;
    std::size_t cut = 0;
    std::vector<Cell> cells;
    for (RowReader rows(text, options_.delimiter); rows.next(cells) && rows.offset() < text.size();)
      cut = rows.offset();
    return cut;
  }

  void parse(std::string_view chunk, bool /*is_last*/, Accept accept, Reject reject) const override {
    const bool is_clean = is_utf8(chunk);
    std::vector<Cell> cells;
    Buffer document;
    for (RowReader rows(chunk, options_.delimiter); rows.next(cells); document.clear()) {
      const std::size_t start = cells.front().offset;
      try {
        if (!is_clean) require_utf8(chunk.substr(start, rows.offset() - start), start);
        check_row(cells, rows.fault());
        if (is_blank(cells)) continue;
        write(document, root_, cells);
        accept(bson::View(document.data()), start);
      } catch (const RecordError& error) {
        reject(error);
      } catch (const Error& error) {
        reject({error.code(), error.what(), start});
      }
    }
  }

 private:
  /// Whichever of them splits the first row that has something in it.
  static char find_delimiter(std::string_view start) {
    std::string found;
    for (const char candidate : {',', ';', '\t'}) {
      std::vector<Cell> cells;
      RowReader rows(start.substr(std::min(start.find_first_not_of(" \t\r\n,;"), start.size())), candidate);
      if (rows.next(cells) && cells.size() > 1 && rows.fault() == none) found += candidate;
    }
    if (found.size() > 1)
      reject_at(0,
                "the first row has more than one of comma, semicolon and tab; say which separates the columns with "
                "--delimiter");
    return found.empty() ? ',' : found[0];
  }

  std::size_t read_header(std::string_view text) {
    std::vector<Cell> cells;
    RowReader rows(text, options_.delimiter);
    while (rows.next(cells) && is_blank(cells)) {
    }
    require_utf8(text.substr(0, rows.offset()), 0);
    if (rows.fault() != none) check_row(cells, rows.fault());
    for (std::string scratch; const Cell& cell : cells)
      options_.fields.emplace_back(js::trim_end(js::trim_start(cell.text(scratch))));
    return rows.offset();
  }

  void add_column(std::string name) {
    named_.push_back(!name.empty());
    if (name.empty()) return;
    if (name.find('\0') != none)
      reject_at(0, "a column's name holds a NUL; if the file is UTF-16, say so with --encoding");
    const CellReader read = options_.fields_have_types ? take_cell_type(name) : read_any_cell;
    std::vector<std::string> parts = query::Path(name).parts();
    if (std::ranges::any_of(parts, [](const std::string& part) { return part.empty() || part[0] == ' '; }))
      parts = {name};  // "No." is no path
    TableColumn* column = &root_;
    for (const std::string& part : parts) {
      const auto found = std::ranges::find(column->children, part, &TableColumn::name);
      if (found != column->children.end() && (found->position != none || &part == &parts.back())) {
        reject_at(0, fmt::format("the column \"{}\" clashes with an earlier one; rename it", name));
      }
      column = found != column->children.end() ? &*found : &column->children.emplace_back(TableColumn{part});
    }
    column->position = named_.size() - 1;
    column->read = read;
  }

  void check_row(const std::vector<Cell>& cells, std::size_t fault) const {
    if (fault != none)
      reject_at(fault, "this quote is not closed at the end of its cell; a quote within a cell is written twice");
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!cells[i].written.empty() && (i >= named_.size() || !named_[i])) {
        reject_at(cells[i].offset,
                  fmt::format("cell {} has no column name; check that the first row is the header, and the --delimiter",
                              i + 1));
      }
    }
  }

  bson::Type write(Buffer& out, const TableColumn& column, const std::vector<Cell>& cells) const {
    if (column.position == none) {
      bson::Builder fields(out);
      for (const TableColumn& child : column.children)
        fields.add(child.name, [&](Buffer& to) { return write(to, child, cells); });
      fields.finish();
      return fields.count() > 0 ? bson::Type::Document : bson::Type::Missing;
    }
    if (column.position >= cells.size() || (options_.ignore_blanks && cells[column.position].written.empty()))
      return bson::Type::Missing;
    const Cell& cell = cells[column.position];
    if (options_.delimiter == ';' && options_.decimal_mark == 0 && column.read == read_any_cell &&
        has_decimal_comma(cell.written)) {
      reject_at(cell.offset,
                fmt::format("{} may have a decimal comma; say which mark numbers have, with --decimal , or --decimal .",
                            cell.written));
    }
    try {
      std::string scratch;
      return column.read(cell.text(scratch), options_.decimal_mark, out);
    } catch (const Error& error) {
      reject_at(cell.offset, error.what());
    }
  }

  TableOptions options_;
  TableColumn root_;
  std::vector<bool> named_;
};

}  // namespace

std::unique_ptr<Format> table_format(TableOptions options) { return std::make_unique<TableFormat>(std::move(options)); }

}  // namespace docfold::api
