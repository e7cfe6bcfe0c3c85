// Each row is cut into cells that still point into the text, and a walk of the columns' tree writes them as a document.
#include "api/files/table/table_format.h"

#include <fmt/format.h>

#include "api/files/table/amount.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"

namespace docfold::api {
namespace {

using bson::Type;

constexpr std::size_t none = std::string_view::npos;

[[noreturn]] void reject_at(std::size_t offset, const std::string& message, ErrorCode code = ErrorCode::FailedToParse) {
  throw RecordError(code, message, offset);
}

bool is_blank_at(const Row& row, std::size_t column) { return column >= row.size() || row[column].is_blank(); }

bool is_blank_under(const ColumnTree& node, const Row& row) {
  return is_blank_at(row, node.column) &&
         std::ranges::all_of(node.children, [&](const ColumnTree& child) { return is_blank_under(child, row); });
}

/// A cell that is not of its column's type, in a row that is therefore to be skipped.
class SkippedRow : public RecordError {
 public:
  using RecordError::RecordError;
};

}  // namespace

std::size_t TableFormat::begin(std::string_view start) {
  if (layout_) return layout_->body_offset;
  layout_ = find_layout(start, *options_, is_tsv_);
  try {
    add_columns();
  } catch (const Error& error) {
    reject_at(0, error.what());
  }
  if (layout_->title_rows > 0) {
    notice_(fmt::format("took {} for a title, from \"{}\"; --skipRows says how many lines are above the header",
                        layout_->title_rows == 1 ? "1 row" : fmt::format("{} rows", layout_->title_rows),
                        abbreviate(layout_->title, 60)));
  }
  return layout_->body_offset;
}

void TableFormat::add_columns() {
  const std::vector<std::string>& written = layout_->names;
  const auto is_named = [](const std::string& name) { return !name.empty(); };
  const auto named_end = std::find_if(written.rbegin(), written.rend(), is_named).base();
  std::vector<std::string> names;
  for (auto name = written.begin(); name != named_end; ++name) {
    if (name->find('\0') != none)
      reject_at(0, "a column's name holds a NUL; if the file is UTF-16, say so with --encoding");
    TableColumn& column = columns_.emplace_back(TableColumn{*name, name->empty()});
    if (column.is_unnamed) {
      column.name = fmt::format("column{}", columns_.size());
    } else if (options_->fields_have_types) {
      column.type = take_cell_type(column.name, options_->decimal_mark == ',' ? ',' : '.');
    }
    names.push_back(column.name);
  }
  tree_ = ColumnTree::of(names, options_->digits_are_positions);  // so that a clash is reported before any row is read
}

void TableFormat::set_types(FunctionRef<void(TableColumn&)> decide) {
  std::vector<std::string> names;
  for (TableColumn& column : columns_) {
    decide(column);
    names.push_back(column.name);
  }
  tree_ = ColumnTree::of(names, options_->digits_are_positions);
}

std::size_t TableFormat::cut(std::string_view text) const {
  if (!layout_->quoting.value_or(false) || text.find('"') == none) return text.find_last_of("\r\n") + 1;
  std::size_t cut = 0;
  Row row;
  for (RowReader rows(text, layout_->delimiter, true); rows.next(row) && rows.offset() < text.size();)
    cut = rows.offset();
  return cut;
}

/// As where files have been joined end to end.
bool TableFormat::repeats_header(const Row& row) const {
  return row.size() > 1 && options_->fields.empty() && std::ranges::equal(row, layout_->names, {}, &Cell::written);
}

void TableFormat::for_each_row(std::string_view chunk, FunctionRef<void(const Row&, std::size_t fault)> visit) const {
  Row row;
  for (RowReader rows(chunk, layout_->delimiter, layout_->quoting.value_or(false)); rows.next(row);) {
    if (rows.fault() != none || (!is_blank(row) && !repeats_header(row))) visit(row, rows.fault());
  }
}

bool TableFormat::is_null(std::string_view cell) const {
  const std::vector<std::string>& nulls = options_->null_cells;
  return !nulls.empty() && std::ranges::contains(nulls, trim_cell(cell));
}

void TableFormat::parse(std::string_view chunk, bool is_last, Accept accept, Reject reject) const {
  const bool is_clean = is_utf8(chunk);
  Buffer document;
  Row last_row;
  for_each_row(chunk, [&](const Row& row, std::size_t fault) {
    const std::size_t start = row.front().offset;
    try {
      for (const Cell& cell : is_clean ? std::span<const Cell>() : row)
        require_utf8(cell.written, cell.offset + (cell.quoted ? 1 : 0));
      check_row(row, fault);
      document.clear();
      write_children(document, tree_, row);
      accept(bson::View(document.data()), start);
      if (is_last) last_row = row;
    } catch (const SkippedRow& error) {
      notice_(fmt::format("skipped a row, since {}", error.what()));
    } catch (const RecordError& error) {
      reject(error);
    } catch (const Error& error) {
      reject({error.code(), error.what(), start});
    }
  });
  if (!last_row.empty()) notice_total(last_row);
}

void TableFormat::notice_total(const Row& last_row) const {
  const auto first = std::ranges::find_if_not(last_row, &Cell::is_blank);
  const std::string label = first == last_row.end() ? "" : ascii_lower_case(trim_cell(first->written));
  if (label == "total" || label == "totals" || label == "total:" || label == "grand total" || label == "sum")
    notice_("the last row looks like a total; it is imported like any other");
}

void TableFormat::check_row(const Row& row, std::size_t fault) const {
  if (fault != none) {
    reject_at(fault,
              "this quote is not closed at the end of its cell; write a quote within a cell twice, or give --quoting "
              "none if quotes are ordinary characters");
  }
  const bool quoting_is_a_guess = layout_->delimiter == '\t' && !options_->quoting;
  for (std::size_t column = 0; column < row.size(); ++column) {
    const Cell& cell = row[column];
    if (column >= columns_.size() && !cell.is_blank()) {
      reject_at(cell.offset, fmt::format("cell {} has no column name; check the quotes around cells, the --delimiter, "
                                         "and the --skipRows above the header",
                                         column + 1));
    }
    if (quoting_is_a_guess && cell.quoted && cell.written.find('\t') != none &&
        cell.written.find_first_of("\r\n") != none) {
      reject_at(cell.offset,
                "this could be one cell of several lines, or several rows; say which with --quoting double or "
                "--quoting none",
                ErrorCode::InvalidOptions);
    }
  }
}

Type TableFormat::write(Buffer& out, const ColumnTree& node, const Row& row) const {
  if (node.children.empty()) return write_cell(out, node.column, row);
  if (is_blank_at(row, node.column)) return write_children(out, node, row);
  for (const ColumnTree& child : node.children) {
    if (!is_blank_under(child, row)) {
      reject_at(row[node.column].offset,
                fmt::format("the column \"{}\" clashes with one that is a part of it; rename it",
                            columns_[node.column].name));
    }
  }
  if (row[node.column].written == "[]") return bson::write(out, bson::array([](bson::Builder& /*items*/) {}));
  return write_cell(out, node.column, row);
}

Type TableFormat::write_children(Buffer& out, const ColumnTree& node, const Row& row) const {
  std::span<const ColumnTree> children = node.children;
  // There are columns for the longest array, so the empty cells at the end of a shorter one are no items.
  while (node.is_array && !children.empty() && is_blank_under(children.back(), row))
    children = children.first(children.size() - 1);
  bson::Builder fields(out);
  for (const ColumnTree& child : children) {
    const std::uint32_t before = fields.count();
    fields.add(child.name, [&](Buffer& to) { return write(to, child, row); });
    if (node.is_array && fields.count() == before) fields.add(child.name, nullptr);
  }
  fields.finish();
  if (fields.count() == 0) return Type::Missing;
  return node.is_array ? Type::Array : Type::Document;
}

Type TableFormat::write_cell(Buffer& out, std::size_t column, const Row& row) const {
  if (column >= row.size()) return Type::Missing;
  std::string scratch;
  const std::string_view text = row[column].text(scratch);
  if (options_->ignore_blanks && (text.empty() || is_null(text))) return Type::Missing;
  if (is_null(text)) return Type::Null;
  try {
    return columns_[column].type.read(text, out);
  } catch (const Error& error) {
    const ParseGrace grace = error.code() == ErrorCode::InvalidOptions ? ParseGrace::Stop : options_->grace;
    if (grace == ParseGrace::Stop) reject_at(row[column].offset, error.what(), error.code());
    if (grace == ParseGrace::SkipRow) throw SkippedRow(error.code(), error.what(), row[column].offset);
    if (grace == ParseGrace::SkipField) return Type::Missing;
    const std::optional<Amount> amount = Amount::parse(trim_cell(text), options_->decimal_mark == ',' ? ',' : '.');
    const Type type = amount ? amount->write(out) : Type::Missing;
    return type != Type::Missing ? type : bson::write(out, text);
  }
}

}  // namespace docfold::api
