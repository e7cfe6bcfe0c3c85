#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/bson/value.h"

/// Documents as the rows of a table. Text that a spreadsheet would run as a formula gets an apostrophe in front.
namespace docfold::api {

void append_header(std::string& out, std::span<const std::string> columns, char delimiter);
void append_row(std::string& out, bson::View document, std::span<const std::string> columns, char delimiter);

/// Finds the columns that hold all of some documents. An array is one column, and so is an object that is not one in
/// every document, or whose names are data.
class ColumnFinder {
 public:
  /// Throws Error if there are more columns than a spreadsheet has.
  void add(bson::View document);
  /// Dotted, in the order in which they were first seen.
  std::vector<std::string> columns() const;

 private:
  struct FoundField {
    std::string name;
    bool stays_whole = false;
    std::vector<FoundField> fields = {};
    std::map<std::string, std::size_t, std::less<>> places = {};
  };

  static void add_fields(FoundField& parent, bson::View document);
  static void list(const FoundField& parent, const std::string& prefix, std::vector<std::string>& columns);

  FoundField root_;
};

}  // namespace docfold::api
