#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace docfold::api {

/// What becomes of a cell that is not of the type that its header states.
enum class ParseGrace { Stop, SkipRow, SkipField, AutoCast };

/// What the user has said about a table. Whatever is zero or empty is found out from the table itself.
struct TableOptions {
  /// The names of the columns, in place of a header.
  std::vector<std::string> fields = {};
  /// How many lines come before the table.
  std::optional<std::uint64_t> skip_rows = {};
  /// The header is one even if it looks like data.
  bool has_header = false;
  /// Names are written `name.type()`.
  bool fields_have_types = false;
  /// "tags.0" means what "tags[0]" does.
  bool digits_are_positions = false;
  bool ignore_blanks = false;
  std::vector<std::string> text_columns = {};
  std::vector<std::string> number_columns = {};
  std::vector<std::string> date_columns = {};
  /// Texts that stand for null.
  std::vector<std::string> null_cells = {};
  char delimiter = 0;
  char decimal_mark = 0;
  /// Whether double quotes enclose cells.
  std::optional<bool> quoting = {};
  ParseGrace grace = ParseGrace::Stop;
};

}  // namespace docfold::api
