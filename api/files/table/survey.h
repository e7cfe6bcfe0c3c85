#pragma once

#include <map>
#include <mutex>

#include "api/files/table/column_type.h"
#include "api/files/table/table_format.h"

namespace docfold::api {

struct ColumnReport {
  std::string name;
  std::string type;
};

/// Sees every cell of an import's tables, and gives each column a type. Columns of one name get the same in all of
/// them.
class TableSurvey {
 public:
  /// Borrows the options.
  explicit TableSurvey(const TableOptions& options) : options_(options) {}

  /// Thread-safe.
  void add(const TableFormat& table, std::string_view chunk);
  /// Sets the tables' types, and lists them. Throws Error if an option names a column that none of them has.
  std::vector<ColumnReport> decide(std::span<TableFormat* const> tables);

 private:
  ColumnSetting setting_for(const std::string& name, const TableFormat& table) const;
  bool is_numeric(const TableColumn& column, const TableFormat& table);
  void require_columns(std::span<TableFormat* const> tables) const;

  const TableOptions& options_;
  std::mutex mutex_;
  std::map<std::string, CellCounts> counts_;
};

}  // namespace docfold::api
