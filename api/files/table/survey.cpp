#include "api/files/table/survey.h"

#include <set>

#include "lib/base/fail.h"

namespace docfold::api {
namespace {

bool is_listed(const std::vector<std::string>& list, const std::string& column) {
  return std::ranges::contains(list, column) || std::ranges::contains(list, without_positions(column));
}

}  // namespace

void TableSurvey::add(const TableFormat& table, std::string_view chunk) {
  const std::vector<TableColumn>& columns = table.columns();
  std::vector<CellCounts> counts(columns.size());
  table.for_each_row(chunk, [&](const Row& row, std::size_t fault) {
    if (fault != RowReader::none) return;
    for (std::size_t column = 0; column < std::min(row.size(), columns.size()); ++column) {
      const std::string_view cell = trim_cell(row[column].written);
      if (!cell.empty() && !columns[column].type.read && !table.is_null(cell))
        counts[column].add(cell, options_.decimal_mark);
    }
  });
  const std::lock_guard lock(mutex_);
  for (std::size_t column = 0; column < columns.size(); ++column)
    counts_[without_positions(columns[column].name)] += counts[column];
}

ColumnSetting TableSurvey::setting_for(const std::string& name, const TableFormat& table) const {
  return {name, is_listed(options_.number_columns, name), options_.decimal_mark, table.layout().delimiter};
}

bool TableSurvey::is_numeric(const TableColumn& column, const TableFormat& table) {
  return !column.type.read && !is_listed(options_.text_columns, column.name) &&
         !is_listed(options_.date_columns, column.name) &&
         holds_numbers(counts_[without_positions(column.name)], setting_for(column.name, table));
}

void TableSurvey::require_columns(std::span<TableFormat* const> tables) const {
  std::set<std::string> names;
  for (const TableFormat* table : tables) {
    for (const TableColumn& column : table->columns()) names.insert({column.name, without_positions(column.name)});
  }
  for (const auto& [flag, listed] :
       {std::pair("text", &options_.text_columns), std::pair("numbers", &options_.number_columns)}) {
    for (const std::string& name : *listed) {
      if (!names.empty() && !names.contains(name))
        fail(ErrorCode::InvalidOptions, "--{} names \"{}\", but there is no such column", flag, name);
    }
  }
}

std::vector<ColumnReport> TableSurvey::decide(std::span<TableFormat* const> tables) {
  require_columns(tables);
  std::vector<ColumnReport> reports;
  std::set<std::string> reported;
  for (TableFormat* table : tables) {
    unsigned table_traits = 0;
    for (const TableColumn& column : table->columns()) {
      if (is_numeric(column, *table)) table_traits |= counts_[without_positions(column.name)].traits;
    }
    table->set_types([&](TableColumn& column) {
      const CellCounts& counts = counts_[without_positions(column.name)];
      if (column.is_unnamed && counts.words + counts.numbers == 0) return column.name.clear();
      if (is_numeric(column, *table)) {
        ColumnSetting setting = setting_for(column.name, *table);
        setting.table_traits = table_traits;
        column.type = number_cells(counts, setting);
      } else if (!column.type.read) {
        column.type = text_cells();
      }
      if (reported.insert(column.name).second)
        reports.push_back({column.name, is_listed(options_.date_columns, column.name) ? "date" : column.type.name});
    });
  }
  return reports;
}

}  // namespace docfold::api
