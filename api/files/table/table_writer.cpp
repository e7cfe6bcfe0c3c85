#include "api/files/table/table_writer.h"

#include "api/files/field_names.h"
#include "lib/base/calendar.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/decimal.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {
namespace {

using bson::Type;

constexpr std::size_t most_columns = 16'384;
constexpr std::size_t most_fields_in_an_object = 200;

/// A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
void append_text_cell(std::string& out, std::string_view text, char delimiter) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool looks_like_formula =
      first != std::string_view::npos && std::string_view("=+-@\t\r\n").contains(text[first]);
  const bool needs_quotes = delimiter == '\t'
                                ? text.find_first_of("\t\"\r\n") != std::string_view::npos
                                : first != 0 || text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  if (needs_quotes && !text.empty()) out += '"';
  if (looks_like_formula) out += '\'';
  for (const char character : text) {
    if (character == '"') out += '"';
    out += character;
  }
  if (needs_quotes && !text.empty()) out += '"';
}

void append_cell(std::string& out, bson::ValueView value, char delimiter) {
  switch (value.type()) {
    case Type::Missing:
    case Type::Null:
    case Type::Undefined: return;
    case Type::String: return append_text_cell(out, value.as_string(), delimiter);
    case Type::Int32:
    case Type::Int64:
    case Type::Boolean: return bson::append_json(out, value, bson::JsonStyle::Relaxed);
    case Type::Double: return bson::append_json(out, value, bson::JsonStyle::Shell);
    case Type::Decimal: out += bson::Decimal(value).to_string(); return;
    case Type::Date: out += calendar::format_iso(value.as_integer()); return;
    case Type::ObjectId: out += "ObjectId(" + to_hex(value.payload()) + ")"; return;
    default: return append_text_cell(out, bson::to_json(value, bson::JsonStyle::Relaxed), delimiter);
  }
}

bson::ValueView find_cell(bson::View document, std::string_view column) {
  for (const auto& [name, value] : document) {
    const std::optional<std::string_view> rest = name_within(column, name);
    if (!rest || (!rest->empty() && !value.is_container())) continue;
    if (const bson::ValueView found = rest->empty() ? value : find_cell(value.as_document(), *rest)) return found;
  }
  return {};
}

void append_line(std::string& out, std::span<const std::string> columns, char delimiter, const auto& append_one) {
  for (const std::string& column : columns) {
    if (&column != &columns.front()) out += delimiter;
    append_one(column);
  }
  out += '\n';
}

}  // namespace

void append_header(std::string& out, std::span<const std::string> columns, char delimiter) {
  append_line(out, columns, delimiter, [&](const std::string& name) { append_text_cell(out, name, delimiter); });
}

void append_row(std::string& out, bson::View document, std::span<const std::string> columns, char delimiter) {
  const std::size_t start = out.size();
  append_line(out, columns, delimiter,
              [&](const std::string& name) { append_cell(out, find_cell(document, name), delimiter); });
  if (out.size() == start + 1) out.insert(start, "\"\"");  // a reader would skip a line with nothing on it
}

void ColumnFinder::add(bson::View document) {
  add_fields(root_, document);
  if (root_.fields.size() > most_columns)
    fail(ErrorCode::Overflow, "the documents have over {} different fields; choose some with --fields", most_columns);
}

void ColumnFinder::add_fields(FoundField& parent, bson::View document) {
  std::size_t place = 0;
  for (const auto& [name, value] : document) {
    // Most documents have their fields in the same order.
    if (place >= parent.fields.size() || parent.fields[place].name != name) {
      place = parent.places.try_emplace(std::string(name), parent.fields.size()).first->second;
      if (place == parent.fields.size()) parent.fields.push_back({std::string(name)});
    }
    FoundField& field = parent.fields[place++];
    if (field.stays_whole || value.is_nullish()) continue;
    if (value.is(Type::Document)) add_fields(field, value.as_document());
    field.stays_whole = !value.is(Type::Document) || field.fields.size() > most_fields_in_an_object;
  }
}

void ColumnFinder::list(const FoundField& parent, const std::string& prefix, std::vector<std::string>& columns) {
  for (const FoundField& field : parent.fields) {
    if (field.stays_whole || field.fields.empty()) {
      columns.push_back(prefix + field.name);
    } else {
      list(field, prefix + field.name + ".", columns);
    }
  }
}

std::vector<std::string> ColumnFinder::columns() const {
  std::vector<std::string> names;
  list(root_, "", names);
  return names;
}

}  // namespace docfold::api
