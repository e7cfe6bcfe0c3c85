// JSON and BSON are read once. A table is first surveyed, since no cell's type is known until its whole column has been
// seen, and `--dates` reads ahead until it knows whether days or months come first.
#include "api/files/import.h"

#include <algorithm>

#include "api/files/chunks.h"
#include "api/files/date_columns.h"
#include "api/files/file_options.h"
#include "api/files/table/quoting.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

LoadOptions read_load_options(FileOptions& options) {
  using Mode = MergeRules::Mode;
  const bool upserts = options.flag("upsert") || options.has("upsertFields");
  const std::optional<std::size_t> mode = options.choice("mode", {"insert", "upsert", "merge", "delete"});
  const Mode unstated = upserts ? Mode::Upsert : Mode::Insert;
  LoadOptions load{.rules = {.mode = mode ? static_cast<Mode>(*mode) : unstated,
                             .match_fields = options.list("upsertFields"),
                             .drop = options.flag("drop")},
                   .encoding = options.text("encoding").value_or("")};
  if (load.rules.mode == Mode::Insert && upserts)
    options.refuse({"upsert", "upsertFields"}, "does not go with --mode insert");
  return load;
}

TableOptions read_table_options(FileOptions& options) {
  TableOptions table{.fields = options.fields(),
                     .skip_rows = options.count("skipRows"),
                     .has_header = options.flag("headerline"),
                     .fields_have_types = options.flag("columnsHaveTypes"),
                     .digits_are_positions = options.flag("useArrayIndexFields"),
                     .ignore_blanks = options.flag("ignoreBlanks"),
                     .text_columns = options.list("text"),
                     .number_columns = options.list("numbers"),
                     .date_columns = options.list("dates"),
                     .null_cells = options.list("null")};
  if (table.has_header) options.refuse({"fields", "fieldFile"}, "does not go with --headerline");
  if (options.choice("delimiter", {",", ";", "|", "tab", "\t"}))
    table.delimiter = options.text("delimiter") == "tab" ? '\t' : options.text("delimiter")->front();
  if (options.choice("decimal", {".", ","})) table.decimal_mark = options.text("decimal")->front();
  if (options.choice("quoting", {"double", "none"})) table.quoting = options.text("quoting") == "double";
  table.grace =
      static_cast<ParseGrace>(options.choice("parseGrace", {"stop", "skipRow", "skipField", "autoCast"}).value_or(0));
  return table;
}

/// Reads a file that is not yet being imported, and shows that it does.
void survey_file(const Context& context, const InputFile& file, ChunkReader& chunks,
                 FunctionRef<void(std::string_view chunk)> add) {
  std::mutex mutex;
  chunks.read_all(context.resources().threads, [&](const InputChunk& chunk, unsigned /*worker*/) {
    context.interrupt.check();
    add(chunk.text.view());
    const std::lock_guard lock(mutex);
    if (context.progress) context.progress({mr::WorkProgress::Phase::Survey, chunks.bytes_read(), file.size()});
  });
}

}  // namespace

FileImport::FileImport(std::span<const std::string> paths, bson::View given, Notice notice)
    : notice_(std::move(notice)) {
  FileOptions options("import", given);
  load_options_ = read_load_options(options);
  if (options.flag("skipErrors"))
    load_options_.skip = [this](const Error& error) { notice_(fmt::format("skipped {}", error.what())); };
  date_fields_ = options.list("dates");
  if (const std::optional<std::size_t> order = options.choice("dateOrder", {"mdy", "dmy", "ymd"}))
    day_order_ = static_cast<calendar::DayOrder>(*order);
  if (date_fields_.empty()) options.refuse({"dateOrder"}, "needs --dates");
  table_options_ = std::make_shared<TableOptions>(read_table_options(options));

  const std::optional<std::size_t> stated = options.choice("type", {"json", "bson", "csv", "tsv"});
  bool has_table = false;
  for (const std::string& path : list_files(paths, stated.has_value(), notice_)) {
    const FileType type = stated ? static_cast<FileType>(*stated) : type_of_file(path).value_or(FileType::Json);
    InputFile file(path);
    if (type == FileType::Json || type == FileType::Bson) {
      sources_.push_back({std::move(file), type == FileType::Json ? json_format() : bson_format()});
      continue;
    }
    const auto about_file = [this, name = file.name()](const std::string& line) {
      notice_(fmt::format("{}: {}", name, line));
    };
    sources_.push_back(
        {std::move(file), std::make_shared<TableFormat>(table_options_, type == FileType::Tsv, about_file)});
    has_table = true;
  }
  if (has_table) {
    options.refuse({"jsonArray"}, "is for --type json");
  } else {
    options.refuse({"headerline", "fields", "fieldFile", "columnsHaveTypes", "useArrayIndexFields", "parseGrace",
                    "ignoreBlanks", "delimiter", "decimal", "quoting", "skipRows", "text", "numbers", "null"},
                   "is for --type csv and tsv");
  }
  // Any layout of JSON is read, in order, and a bad record stops the import unless it is to be skipped.
  options.accept({"jsonArray", "legacy", "stopOnError", "maintainInsertionOrder"});
  options.finish();
}

std::uint64_t FileImport::run(const Context& context, const storage::Namespace& name) {
  survey_tables(context);
  if (!date_fields_.empty()) survey_dates(context);
  return load_records(context, name, sources_, load_options_);
}

void FileImport::survey_tables(const Context& context) {
  TableSurvey survey(*table_options_);
  std::vector<TableFormat*> tables;
  for (RecordSource& source : sources_) {
    auto* table = dynamic_cast<TableFormat*>(source.format.get());
    if (table == nullptr) continue;
    tables.push_back(table);
    source.file.keep(context.store().spill_folder());
    std::optional<ChunkReader> chunks(std::in_place, source.file, *table, load_options_.encoding);
    if (!table->layout().quoting) {
      QuotingSurvey quotes(table->layout().names.size());
      survey_file(context, source.file, *chunks, [&](std::string_view chunk) { quotes.add(chunk); });
      table->set_quoting(quotes.has_quoting());
      chunks.emplace(source.file, *table, load_options_.encoding);
    }
    survey_file(context, source.file, *chunks, [&](std::string_view chunk) { survey.add(*table, chunk); });
  }
  if (!tables.empty()) columns_ = survey.decide(tables);
}

void FileImport::survey_dates(const Context& context) {
  const auto dates = std::make_shared<DateColumns>(date_fields_, day_order_);
  for (RecordSource& source : sources_) {
    if (dates->is_settled()) break;
    source.file.keep(context.store().spill_folder());
    ChunkReader chunks(source.file, *source.format, load_options_.encoding);
    for (InputChunk chunk; !dates->is_settled() && chunks.next(chunk);) {
      context.interrupt.check();
      try {
        source.format->parse(
            chunk.text.view(), false, [&](bson::View document, std::size_t /*offset*/) { dates->observe(document); },
            [](const RecordError& /*reported_by_the_import*/) {});
      } catch (const RecordError& error) {
        throw chunks.locate(error, chunk);
      }
    }
  }
  dates->require_all_seen();
  for (RecordSource& source : sources_) source.format = with_dates(std::move(source.format), dates);
}

}  // namespace docfold::api
