#include "api/files/export.h"

#include <condition_variable>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "mr/scan/dispatch.h"

namespace docfold::api {
namespace {

using bson::Type;

/// A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes first.
void append_text_cell(std::string& out, std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool looks_like_formula =
      first != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
  const bool needs_quotes = first != 0 || text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  if (needs_quotes && !text.empty()) out += '"';
  if (looks_like_formula) out += '\'';
  for (const char character : text) {
    if (character == '"') out += '"';
    out += character;
  }
  if (needs_quotes && !text.empty()) out += '"';
}

void append_cell(std::string& out, bson::ValueView value) {
  switch (value.type()) {
    case Type::Missing:
    case Type::Null:
    case Type::Undefined: return;
    case Type::String: return append_text_cell(out, value.as_string());
    case Type::Int32:
    case Type::Int64:
    case Type::Boolean: return bson::append_json(out, value, bson::JsonStyle::Relaxed);
    case Type::Double: return bson::append_json(out, value, bson::JsonStyle::Shell);
    case Type::Decimal: out += bson::Decimal(value).to_string(); return;
    case Type::Date: out += calendar::format_iso(value.as_integer()); return;
    case Type::ObjectId: out += "ObjectId(" + to_hex(value.payload()) + ")"; return;
    default: return append_text_cell(out, bson::to_json(value, bson::JsonStyle::Relaxed));
  }
}

void append_row(std::string& out, const auto& columns, const auto& append_one) {
  for (const auto& column : columns) {
    if (&column != &columns.front()) out += ',';
    append_one(column);
  }
  out += '\n';
}

/// Lets workers write their splits in order. Once one has failed, the rest are dropped.
class Turns {
 public:
  void take(std::size_t split, FunctionRef<void()> write) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == split || failed_; });
    if (!failed_) write();
    ++next_;
    changed_.notify_all();
  }

  void fail() {
    const std::lock_guard lock(mutex_);
    failed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool failed_ = false;
};

}  // namespace

std::uint64_t export_documents(const Context& context, storage::CursorPointer documents, File& file,
                               const ExportOptions& options) {
  const bool is_array = options.type == ExportOptions::Type::JsonArray;
  const bool is_table = options.type == ExportOptions::Type::Csv;
  const std::vector<query::Path> columns(options.fields.begin(), options.fields.end());
  std::string opening = is_array ? "[\n" : "";
  if (is_table && options.header)
    append_row(opening, options.fields, [&](const std::string& name) { append_text_cell(opening, name); });
  file.write(opening);

  std::uint64_t total = 0;
  Turns turns;
  const auto write_split = [&](std::size_t split, unsigned /*worker*/, storage::CursorPointer batch) {
    try {
      thread_local std::string text;
      std::uint64_t count = 0;
      for (text.clear(); batch->next(); ++count) {
        if (is_table) {
          append_row(text, columns, [&](const query::Path& path) { append_cell(text, path.find(batch->document())); });
          continue;
        }
        if (is_array && (split > 0 || count > 0)) text += ",\n";
        bson::append_json(text, batch->document().value(), options.style);
        if (!is_array) text += '\n';
      }
      turns.take(split, [&] {
        file.write(text);
        total += count;
      });
    } catch (...) {
      turns.fail();
      throw;
    }
  };
  mr::dispatch(mr::Splits(std::move(documents), context.resources()), write_split);
  if (is_array) file.write("\n]\n");
  return total;
}

}  // namespace docfold::api
