// The first rows are read with each delimiter in turn. In each reading the header is the first row that has a name for
// the cells below it, if all above it look like a title. The delimiter is that under which most rows fit their header.
#include "api/files/table/layout.h"

#include <span>

#include "api/files/format.h"
#include "api/files/table/amount.h"
#include "api/files/table/rows.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

constexpr std::size_t sample_size = 80;

struct SampleRow {
  Row cells;
  std::string_view line;
  std::size_t fault;
  bool follows_blank;
  /// A space follows a delimiter, as in a sentence.
  bool is_prose;

  std::size_t filled() const {
    return cells.size() - static_cast<std::size_t>(std::ranges::count_if(cells, &Cell::is_blank));
  }
  bool is_filled_at(std::size_t column) const { return column < cells.size() && !cells[column].is_blank(); }
};

/// Columns are often named after years.
bool is_figure(const Cell& cell) {
  const std::string_view text = trim_cell(cell.written);
  const std::int64_t year = text.size() == 4 ? parse_integer(text).value_or(0) : 0;
  return (Amount::parse(text, '.') || Amount::parse(text, ',')) && (year < 1800 || year > 2200);
}

bool has_figure(const SampleRow& row) { return std::ranges::any_of(row.cells, is_figure); }

/// The first rows that have something in them, as one delimiter cuts them.
class TableSample {
 public:
  TableSample(std::string_view text, char delimiter, const TableOptions& options)
      : delimiter_(delimiter), quoting_(options.quoting.value_or(true)) {
    read(text);
    const auto is_faulty = [](const SampleRow& row) { return row.fault != RowReader::none; };
    if (delimiter == '\t' && !options.quoting && std::ranges::any_of(rows_, is_faulty)) {
      quoting_ = false;
      read(text);
    }
    if (options.fields.empty() && !options.skip_rows) header_ = find_header();
  }

  char delimiter() const { return delimiter_; }
  bool is_empty() const { return rows_.empty(); }
  std::span<const SampleRow> titles() const { return std::span(rows_).first(header_); }
  const SampleRow& header() const { return rows_[header_]; }

  /// How many rows have as many cells as the header, and then how many cells that is. Zeros if it has only one.
  std::pair<std::size_t, std::size_t> fit() const {
    if (is_empty() || header().cells.size() == 1 || header().fault != RowReader::none) return {0, 0};
    const auto fits = [&](const SampleRow& row) {
      return row.fault == RowReader::none && row.cells.size() == header().cells.size();
    };
    return {std::ranges::count_if(std::span(rows_).subspan(header_), fits), header().cells.size()};
  }

  bool fits_throughout() const { return header_ == 0 && fit().first > 1 && fit().first == rows_.size(); }

 private:
  void read(std::string_view text) {
    rows_.clear();
    RowReader reader(text, delimiter_, quoting_);
    const std::string spaced_delimiter = {delimiter_, ' '};
    bool follows_blank = false;
    Row cells;
    for (std::size_t start = 0; rows_.size() < sample_size && reader.next(cells); start = reader.offset()) {
      const std::string_view line = text.substr(start, reader.offset() - start);
      const bool is_prose = line.contains(spaced_delimiter) && !line.contains('"');
      if (!is_blank(cells)) rows_.push_back({cells, line, reader.fault(), follows_blank, is_prose});
      follows_blank = is_blank(cells);
    }
  }

  /// Whether most of the sample's later half has cells only where this row does. The first column needs no name.
  bool names_the_columns(std::size_t candidate) const {
    const std::span<const SampleRow> below = std::span(rows_).subspan(std::max(candidate + 1, rows_.size() / 2));
    const auto overflows = [&](const SampleRow& row) {
      for (std::size_t column = 1; column < row.cells.size(); ++column) {
        if (row.is_filled_at(column) && !rows_[candidate].is_filled_at(column)) return true;
      }
      return false;
    };
    return 2 * static_cast<std::size_t>(std::ranges::count_if(below, overflows)) <= below.size();
  }

  /// Whether each row above this one is set apart from it, or is too short or wordy to be a part of its table.
  bool is_under_a_title(std::size_t candidate) const {
    const SampleRow& header = rows_[candidate];
    const bool has_figures_below = std::ranges::any_of(std::span(rows_).subspan(candidate + 1), has_figure);
    // One column of "Smith, Ann" must not pass for a title and two columns.
    if (has_figure(header) || (header.is_prose && !header.follows_blank && !has_figures_below)) return false;
    if (candidate + 1 == rows_.size() && !header.follows_blank) return false;
    for (std::size_t below = candidate; below > 0 && !rows_[below].follows_blank; --below) {
      const SampleRow& row = rows_[below - 1];
      const bool is_short = row.filled() <= std::max<std::size_t>(1, header.filled() / 2);
      if (!is_short && !row.line.starts_with('#') && !(row.is_prose && !header.is_prose)) return false;
    }
    return true;
  }

  /// A title with commas in it may have enough cells to pass for the header.
  bool is_wordy_title(std::size_t candidate) const {
    if (candidate + 2 >= rows_.size() || !has_figure(rows_.back())) return false;
    const SampleRow& row = rows_[candidate];
    const auto is_as_wide = [&](const SampleRow& other) { return other.cells.size() >= row.cells.size(); };
    if (std::ranges::none_of(std::span(rows_).subspan(candidate + 1), is_as_wide)) return true;
    const SampleRow& next = rows_[candidate + 1];
    // A blank line after every row sets none of them apart.
    return next.follows_blank && !rows_[candidate + 2].follows_blank &&
           (candidate > 0 || (row.is_prose && !next.is_prose));
  }

  std::size_t find_header() const {
    for (std::size_t candidate = 0; candidate < rows_.size(); ++candidate) {
      if (names_the_columns(candidate) && !is_wordy_title(candidate))
        return is_under_a_title(candidate) ? candidate : 0;
    }
    return 0;
  }

  char delimiter_;
  bool quoting_;
  std::vector<SampleRow> rows_;
  std::size_t header_ = 0;
};

TableSample best_sample(std::string_view text, const TableOptions& options, bool is_tsv, std::size_t offset) {
  TableSample tabs(text, '\t', options);
  if (is_tsv && (tabs.fit().first > 0 || !options.fields.empty())) return tabs;
  TableSample best(text, ',', options);
  bool is_tied = false;
  for (const char delimiter : {';', '\t', '|'}) {
    TableSample sample(text, delimiter, options);
    if (sample.fit().first == 0 || sample.fit() < best.fit()) continue;
    is_tied = sample.fit() == best.fit();
    best = std::move(sample);
  }
  // A TSV with no tabs is one column, unless its name is plainly wrong.
  if (is_tsv && (is_tied || !best.fits_throughout())) return tabs;
  if (is_tied) {
    throw RecordError(ErrorCode::InvalidOptions,
                      "more than one of comma, semicolon, tab and bar could separate the columns; say which with "
                      "--delimiter",
                      offset);
  }
  return best;
}

std::size_t skip_lines(std::string_view text, std::uint64_t count) {
  RowReader lines(text, '\0', false);
  for (Row line; count > 0 && lines.next(line);) --count;
  return lines.offset();
}

void read_header(std::string_view start, const TableSample& sample, const TableOptions& options, TableLayout& layout) {
  const SampleRow& header = sample.header();
  const auto offset = static_cast<std::size_t>(header.line.data() - start.data());
  require_utf8(start.substr(0, offset + header.line.size()), 0);
  if (header.fault != RowReader::none)
    throw RecordError(ErrorCode::FailedToParse, "a quote in the header is not closed at the end of its cell", offset);
  if (!options.has_header && has_figure(header)) {
    throw RecordError(ErrorCode::InvalidOptions,
                      "the first row has a number in it; give --headerline if it names the columns, or else --fields "
                      "with their names",
                      offset);
  }
  for (std::string scratch; const Cell& cell : header.cells) layout.names.emplace_back(trim_cell(cell.text(scratch)));
  if (std::ranges::any_of(header.cells, &Cell::quoted)) layout.quoting = true;
  layout.title_rows = sample.titles().size();
  if (layout.title_rows > 0) layout.title = trim_cell(sample.titles().front().line);
  layout.body_offset = offset + header.line.size();
}

}  // namespace

TableLayout find_layout(std::string_view start, const TableOptions& options, bool is_tsv) {
  std::size_t skipped = skip_lines(start, options.skip_rows.value_or(0));
  char delimiter = options.delimiter;
  constexpr std::string_view excel_hint = "sep=";  // then the delimiter, and the end of the line
  if (const std::string_view first = start.substr(skipped);
      first.starts_with(excel_hint) && first.find_first_of("\r\n", excel_hint.size() + 1) == excel_hint.size() + 1) {
    delimiter = first[excel_hint.size()];
    skipped += skip_lines(first, 1);
  }
  const std::string_view text = start.substr(skipped);
  const TableSample sample =
      delimiter != 0 ? TableSample(text, delimiter, options) : best_sample(text, options, is_tsv, skipped);
  TableLayout layout{
      .delimiter = sample.delimiter(), .quoting = options.quoting, .names = options.fields, .body_offset = skipped};
  if (layout.delimiter != '\t' && !layout.quoting) layout.quoting = true;
  if (options.fields.empty() && !sample.is_empty()) read_header(start, sample, options, layout);
  return layout;
}

}  // namespace docfold::api
