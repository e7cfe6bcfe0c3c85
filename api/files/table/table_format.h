#pragma once

#include <functional>

#include "api/files/format.h"
#include "api/files/table/column_tree.h"
#include "api/files/table/layout.h"
#include "api/files/table/rows.h"
#include "api/files/table/typed_header.h"

namespace docfold::api {

struct TableColumn {
  /// Empty for one that must stay empty, such as that after a delimiter at the end of each line.
  std::string name;
  /// Whether `name` is ours, for a column that the header left blank.
  bool is_unnamed = false;
  CellType type = {};
};

/// One CSV or TSV file. Call `begin`, then `set_quoting` if the layout leaves that open, and then have a TableSurvey
/// see the rows and `set_types`. Only then can it `parse`.
class TableFormat final : public Format {
 public:
  /// `notice` hears of rows that are left out, or that may not be data.
  TableFormat(std::shared_ptr<const TableOptions> options, bool is_tsv, std::function<void(const std::string&)> notice)
      : options_(std::move(options)), is_tsv_(is_tsv), notice_(std::move(notice)) {}

  std::size_t begin(std::string_view start) override;
  std::size_t cut(std::string_view text) const override;
  void parse(std::string_view chunk, bool is_last, Accept accept, Reject reject) const override;

  const TableLayout& layout() const { return *layout_; }
  const std::vector<TableColumn>& columns() const { return columns_; }
  void set_quoting(bool quoting) { layout_->quoting = quoting; }
  /// `decide` gets each column in turn. It gives a type to one that has none, or takes its name away.
  void set_types(FunctionRef<void(TableColumn&)> decide);

  /// Visits the rows of data. `fault` is that of RowReader.
  void for_each_row(std::string_view chunk, FunctionRef<void(const Row&, std::size_t fault)> visit) const;
  /// Whether the user has said that such a cell stands for null.
  bool is_null(std::string_view cell) const;

 private:
  void add_columns();
  bool repeats_header(const Row& row) const;
  void check_row(const Row& row, std::size_t fault) const;
  void notice_total(const Row& last_row) const;
  bson::Type write(Buffer& out, const ColumnTree& node, const Row& row) const;
  bson::Type write_children(Buffer& out, const ColumnTree& node, const Row& row) const;
  bson::Type write_cell(Buffer& out, std::size_t column, const Row& row) const;

  std::shared_ptr<const TableOptions> options_;
  bool is_tsv_;
  std::function<void(const std::string&)> notice_;
  std::optional<TableLayout> layout_;
  std::vector<TableColumn> columns_;
  ColumnTree tree_;
};

}  // namespace docfold::api
