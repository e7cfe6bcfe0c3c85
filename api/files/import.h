#pragma once

#include "api/files/file_list.h"
#include "api/files/load.h"
#include "api/files/table/survey.h"
#include "lib/base/written_date.h"

namespace docfold::api {

/// An import as a user asks for it, on the command line or in a script.
class FileImport {
 public:
  /// `paths` are files, folders or patterns, or "-" for standard input. `given` has the flags of `docfold import`.
  /// Throws Error if a file is missing or an option is wrong, and reads nothing yet.
  FileImport(std::span<const std::string> paths, bson::View given, Notice notice);

  /// All or nothing. Returns how many records it took.
  std::uint64_t run(const Context& context, const storage::Namespace& name);

  std::size_t file_count() const { return sources_.size(); }
  /// Of the tables among the files, once it has run.
  const std::vector<ColumnReport>& columns() const { return columns_; }

 private:
  void survey_tables(const Context& context);
  void survey_dates(const Context& context);

  Notice notice_;
  LoadOptions load_options_;
  std::shared_ptr<TableOptions> table_options_;
  std::vector<std::string> date_fields_;
  std::optional<calendar::DayOrder> day_order_;
  std::vector<RecordSource> sources_;
  std::vector<ColumnReport> columns_;
};

}  // namespace docfold::api
