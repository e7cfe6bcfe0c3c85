#include "api/files/export.h"

#include <algorithm>
#include <condition_variable>

#include "api/files/field_names.h"
#include "api/files/file_list.h"
#include "api/files/file_options.h"
#include "api/files/input.h"
#include "api/files/table/table_writer.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "mr/scan/dispatch.h"
#include "storage/cursors.h"

namespace docfold::api {
namespace {

using bson::Type;

/// Copies the fields that the names lead to. In an array, it does so to each item that has fields.
Type keep_fields(Buffer& out, bson::ValueView value, std::span<const std::string_view> names) {
  if (std::ranges::contains(names, "")) return bson::write(out, value);
  if (names.empty() || !value.is_container()) return Type::Missing;
  bson::Builder kept(out);
  std::vector<std::string_view> inner;
  for (const bson::Element& field : value.as_document()) {
    if (value.is(Type::Array)) {
      kept.push([&](Buffer& to) { return keep_fields(to, field.value, names); });
      continue;
    }
    inner.clear();
    for (const std::string_view name : names) {
      if (const std::optional<std::string_view> rest = name_within(name, field.name)) inner.push_back(*rest);
    }
    kept.add(field.name, [&](Buffer& to) { return keep_fields(to, field.value, inner); });
  }
  kept.finish();
  return value.type();
}

/// Reads all the documents to find their columns, and gives them again.
storage::CursorPointer find_columns(const Context& context, storage::RecordCursor& documents,
                                    std::vector<std::string>& columns) {
  ColumnFinder finder;
  const storage::CursorPointer watched = storage::make_cursor([&](storage::Record& record) {
    context.interrupt.check();
    if (!documents.next()) return false;
    finder.add(documents.document());
    record = documents.record();
    return true;
  });
  storage::CursorPointer again = storage::spool(*watched, context.store().spill_folder());
  columns = finder.columns();
  return again;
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

FileExport::FileExport(std::string path, bson::View given) : path_(std::move(path)) {
  FileOptions options("export", given);
  if (ascii_lower_case(path_).ends_with(".gz")) {
    compression_ = Compression::Gzip;
  } else if (!path_.ends_with(unpacked_name(path_))) {
    fail(ErrorCode::InvalidOptions, "an export is compressed only with gzip, for a name that ends in .gz");
  }
  constexpr FileType types[] = {FileType::Json, FileType::Csv, FileType::Tsv};
  const std::optional<std::size_t> stated = options.choice("type", {"json", "csv", "tsv"});
  const FileType type = stated ? types[*stated] : type_of_file(path_).value_or(FileType::Json);
  if (type == FileType::Bson) fail(ErrorCode::InvalidOptions, "export writes no BSON; use dump, or give --type json");
  fields_ = options.fields();
  if (type == FileType::Json) {
    constexpr bson::JsonStyle styles[] = {bson::JsonStyle::Lossless, bson::JsonStyle::Relaxed,
                                          bson::JsonStyle::Canonical};
    style_ = styles[options.choice("jsonFormat", {"lossless", "relaxed", "canonical"}).value_or(0)];
    is_array_ = options.flag("jsonArray");
    if (!fields_.empty()) fields_.emplace_back("_id");
    options.refuse({"noHeaderLine"}, "is for --type csv");
  } else {
    delimiter_ = type == FileType::Tsv ? '\t' : ',';
    has_header_ = !options.flag("noHeaderLine");
    options.refuse({"jsonArray", "jsonFormat"}, "is for --type json");
  }
  options.finish();
}

void FileExport::append_record(std::string& out, bson::View document, bool is_first) const {
  if (delimiter_ != 0) return append_row(out, document, fields_, delimiter_);
  Buffer kept;
  if (!fields_.empty()) {
    keep_fields(kept, document.value(), std::vector<std::string_view>(fields_.begin(), fields_.end()));
    document = bson::View(kept.data());
  }
  if (is_array_ && !is_first) out += ",\n";
  bson::append_json(out, document.value(), style_);
  if (!is_array_) out += '\n';
}

std::uint64_t FileExport::run(const Context& context, storage::CursorPointer documents) {
  if (delimiter_ != 0 && fields_.empty()) documents = find_columns(context, *documents, fields_);
  std::uint64_t total = 0;
  write_file(path_, compression_, [&](WriteBytes write) {
    std::string opening = is_array_ ? "[\n" : "";
    if (delimiter_ != 0 && has_header_ && !fields_.empty()) append_header(opening, fields_, delimiter_);
    write(opening);
    Turns turns;
    const auto write_split = [&](std::size_t split, unsigned /*worker*/, storage::CursorPointer batch) {
      try {
        thread_local std::string text;
        std::uint64_t count = 0;
        for (text.clear(); batch->next(); ++count) append_record(text, batch->document(), split == 0 && count == 0);
        turns.take(split, [&] {
          write(text);
          total += count;
        });
      } catch (...) {
        turns.fail();
        throw;
      }
    };
    mr::dispatch(mr::Splits(std::move(documents), context.resources()), write_split);
    if (is_array_) write("\n]\n");
  });
  return total;
}

}  // namespace docfold::api
