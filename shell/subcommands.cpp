#include "shell/subcommands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/files/dump.h"
#include "api/files/export.h"
#include "api/files/import.h"
#include "api/files/notation.h"
#include "api/operations/reads.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/progress_bar.h"
#include "storage/backup.h"

namespace docfold::shell {
namespace {

constexpr Flag dbpath_flag{"dbpath"};
constexpr Flag database_flag{"db", true, 'd'};
constexpr Flag collection_flag{"collection", true, 'c'};
constexpr Flag quiet_flag{"quiet", false};

/// An open store, and how to tell the user about the work on it.
class OpenedStore {
 public:
  enum class Access { Read, Write };

  OpenedStore(const CommandLine& arguments, Access access)
      : quiet_(arguments.has("quiet")),
        instance_({.folder = arguments.required("dbpath"), .read_only = access == Access::Read}) {}

  api::Context context() { return context_for(instance_); }

  /// Throws Error if there is no such collection. A view that is behind cannot catch up in a store that must not
  /// change, so it is built in a temporary one.
  api::Context context_to_read(const storage::Namespace& name) {
    api::Context stored = context();
    stored.reader()->require(name);
    if (!api::needs_refresh(*stored.reader(), name)) return stored;
    scratch_folder_.emplace(temporary_folder() + "/docfold-");
    scratch_.emplace(storage::StoreOptions{
        .folder = scratch_folder_->path(), .defer_sync = true, .columns = {.background_upkeep = false}});
    api::copy_with_sources(stored, name, scratch_->store);
    return context_for(*scratch_);
  }

  /// The work is done whether or not the user can be told, so this never throws.
  void say(const std::string& line) {
    bar_.clear();
    std::fprintf(stderr, "%s\n", line.c_str());
  }

  void report(std::string_view verb, const storage::Namespace& name, std::optional<std::uint64_t> count) {
    const std::string what = count ? fmt::format("{} document{}", *count, count == 1 ? "" : "s") : "a view";
    if (!quiet_) say(fmt::format("{}: {} {}", name.to_string(), verb, what));
  }

 private:
  api::Context context_for(api::Instance& instance) {
    const auto show = [this](const mr::WorkProgress& progress) { bar_.show(progress); };
    return {.instance = instance, .interrupt = next_interrupt(), .progress = show};
  }

  bool quiet_;
  ProgressBar bar_;
  api::Instance instance_;
  std::optional<ScratchFolder> scratch_folder_;
  std::optional<api::Instance> scratch_;
};

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    items.emplace_back(js::trim_end(js::trim_start(text.substr(begin, end - begin))));
  }
  return items;
}

std::vector<std::string> field_list(const CommandLine& arguments) {
  constexpr std::size_t largest_field_file = 1 << 20;
  if (const auto path = arguments.value("fieldFile"))
    return split_list(read_file(File(*path, O_RDONLY), largest_field_file), '\n');
  return split_list(arguments.value("fields").value_or(""), ',');
}

/// The position of the flag's value among the choices. The first is the default.
std::size_t choice(std::string_view flag, const std::optional<std::string>& given,
                   std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, given.value_or(std::string(*choices.begin())));
  if (found == choices.end())
    fail(ErrorCode::InvalidOptions, "--{} takes {}, not '{}'", flag, fmt::format("{}", fmt::join(choices, " or ")),
         *given);
  return static_cast<std::size_t>(found - choices.begin());
}

std::uint64_t count_flag(const CommandLine& arguments, std::string_view flag) {
  const std::int64_t count = parse_integer(arguments.value(flag).value_or("0")).value_or(-1);
  if (count < 0) fail(ErrorCode::InvalidOptions, "--{} takes a whole number", flag);
  return static_cast<std::uint64_t>(count);
}

/// `--type`, or else the extension of the file if that is one of the types.
std::optional<std::string> file_type(const CommandLine& arguments, const std::string& path,
                                     std::initializer_list<std::string_view> types) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), ascii_lower);
  const bool known = !extension.empty() && std::ranges::find(types, extension.substr(1)) != types.end();
  return arguments.has("type") || !known ? arguments.value("type") : extension.substr(1);
}

std::unique_ptr<api::Format> import_format(const CommandLine& arguments, const std::string& path) {
  const std::initializer_list<std::string_view> types = {"json", "bson", "csv", "tsv"};
  const std::string_view type = types.begin()[choice("type", file_type(arguments, path, types), types)];
  if (type == "json" || type == "bson") {
    arguments.refuse({"headerline", "fields", "fieldFile", "columnsHaveTypes", "ignoreBlanks", "delimiter", "decimal"},
                     "is for --type csv and tsv");
    return type == "json" ? api::json_format() : api::bson_format();
  }
  arguments.refuse({"jsonArray"}, "is for --type json");
  api::TableOptions options{type == "tsv" ? '\t' : '\0', field_list(arguments), arguments.has("columnsHaveTypes"),
                            arguments.has("ignoreBlanks")};
  if (options.fields.empty() != arguments.has("headerline")) {
    fail(ErrorCode::InvalidOptions,
         "give either --headerline, if the first row names the columns, or --fields with their names");
  }
  if (const auto given = arguments.value("delimiter")) {
    choice("delimiter", given, {",", ";", "|", "tab", "\t"});
    options.delimiter = given == "tab" ? '\t' : given->front();
  }
  if (const auto given = arguments.value("decimal")) {
    choice("decimal", given, {".", ","});
    options.decimal_mark = given->front();
  }
  return api::table_format(std::move(options));
}

bson::OwnedDocument document_flag(const CommandLine& arguments, std::string_view flag) {
  try {
    return api::parse_notation(arguments.value(flag).value_or("{}"));
  } catch (const Error& error) {
    fail(error.code(), "--{}: {}", flag, error.what());
  }
}

api::DumpOptions dump_options(const CommandLine& arguments, OpenedStore& opened, std::string_view verb) {
  return {arguments.value("db").value_or(arguments.has("collection") ? "test" : ""),
          arguments.value("collection").value_or(""),
          [&opened, verb](const storage::Namespace& name, auto count) { opened.report(verb, name, count); }};
}

}  // namespace

int run_import(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag,
                            database_flag,
                            collection_flag,
                            quiet_flag,
                            {"file"},
                            {"type"},
                            {"drop", false},
                            {"mode"},
                            {"upsert", false},
                            {"upsertFields"},
                            {"jsonArray", false},
                            {"legacy", false},
                            {"headerline", false},
                            {"fields", true, 'f'},
                            {"fieldFile"},
                            {"columnsHaveTypes", false},
                            {"ignoreBlanks", false},
                            {"delimiter"},
                            {"decimal"},
                            {"encoding"},
                            {"skipErrors", false},
                            {"stopOnError", false},
                            {"maintainInsertionOrder", false}};
  const CommandLine arguments(words, flags);
  const std::string path = arguments.operand_or("file", "-");
  const storage::Namespace name(arguments.value("db").value_or("test"),
                                arguments.has("collection") || path == "-"
                                    ? arguments.required("collection")
                                    : std::filesystem::path(path).stem().string());
  const bool upserts = arguments.has("upsert") || arguments.has("upsertFields");
  api::ImportOptions options{.mode = static_cast<api::ImportOptions::Mode>(
                                 choice("mode", arguments.value("mode").value_or(upserts ? "upsert" : "insert"),
                                        {"insert", "upsert", "merge", "delete"})),
                             .match_fields = split_list(arguments.value("upsertFields").value_or(""), ','),
                             .drop = arguments.has("drop"),
                             .encoding = arguments.value("encoding").value_or("")};
  if (options.mode == api::ImportOptions::Mode::Insert)
    arguments.refuse({"upsert", "upsertFields"}, "does not go with --mode insert");
  const std::unique_ptr<api::Format> format = import_format(arguments, path);
  File file = path == "-" ? File::standard_input() : File(path, O_RDONLY);

  OpenedStore opened(arguments, OpenedStore::Access::Write);
  if (arguments.has("skipErrors"))
    options.skip = [&](const Error& error) { opened.say(fmt::format("skipped {}", error.what())); };
  try {
    opened.report("imported", name, api::import_file(opened.context(), name, file, *format, options));
  } catch (const Error& error) {
    // An error of the disk says itself whether the write may have lasted.
    if (error.code() == ErrorCode::FileStreamFailed || error.code() == ErrorCode::OutOfDiskSpace) throw;
    fail(error.code(), "{}\nNothing was imported.", error.what());
  }
  return 0;
}

int run_export(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag,
                            database_flag,
                            collection_flag,
                            quiet_flag,
                            {"out", true, 'o'},
                            {"type"},
                            {"fields", true, 'f'},
                            {"fieldFile"},
                            {"noHeaderLine", false},
                            {"jsonArray", false},
                            {"jsonFormat"},
                            {"query", true, 'q'},
                            {"sort"},
                            {"skip"},
                            {"limit"}};
  const CommandLine arguments(words, flags);
  const storage::Namespace name(arguments.value("db").value_or("test"), arguments.required("collection"));
  const std::string path = arguments.operand_or("out", "-");
  const bool is_table = choice("type", file_type(arguments, path, {"json", "csv"}), {"json", "csv"}) == 1;
  constexpr bson::JsonStyle styles[] = {bson::JsonStyle::Lossless, bson::JsonStyle::Relaxed,
                                        bson::JsonStyle::Canonical};
  using Type = api::ExportOptions::Type;
  const api::ExportOptions options{
      is_table                     ? Type::Csv
      : arguments.has("jsonArray") ? Type::JsonArray
                                   : Type::JsonLines,
      styles[choice("jsonFormat", arguments.value("jsonFormat"), {"lossless", "relaxed", "canonical"})],
      field_list(arguments), !arguments.has("noHeaderLine")};
  if (is_table) arguments.refuse({"jsonArray", "jsonFormat"}, "is for --type json");
  if (!is_table) arguments.refuse({"noHeaderLine"}, "is for --type csv");
  if (is_table && options.fields.empty())
    fail(ErrorCode::InvalidOptions, "CSV needs --fields, with the names of its columns");
  const bson::OwnedDocument filter = document_flag(arguments, "query");
  const bson::OwnedDocument sort = document_flag(arguments, "sort");
  const bson::OwnedDocument projection = bson::make_document([&](bson::Builder& out) {
    for (const std::string& field : is_table ? std::vector<std::string>() : options.fields) out.add(field, 1);
  });
  const std::uint64_t limit = count_flag(arguments, "limit");

  OpenedStore opened(arguments, OpenedStore::Access::Read);
  const api::Context context = opened.context_to_read(name);
  const auto write = [&](File& file) {
    const api::FindRequest request{filter, sort, projection, count_flag(arguments, "skip"),
                                   limit > 0 ? std::optional(limit) : std::nullopt};
    opened.report("exported", name, api::export_documents(context, api::find(context, name, request), file, options));
  };
  if (path == "-") {
    File output = File::standard_output();
    write(output);
  } else {
    replace_file(path, write);
  }
  return 0;
}

int run_dump(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag, database_flag, collection_flag, quiet_flag, {"out", true, 'o'}};
  const CommandLine arguments(words, flags);
  OpenedStore opened(arguments, OpenedStore::Access::Read);
  api::dump(opened.context(), arguments.operand_or("out", "dump"), dump_options(arguments, opened, "dumped"));
  return 0;
}

int run_restore(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag, database_flag, collection_flag, quiet_flag, {"dir"}, {"drop", false}};
  const CommandLine arguments(words, flags);
  OpenedStore opened(arguments, OpenedStore::Access::Write);
  api::restore(opened.context(), arguments.operand_or("dir", "dump"), dump_options(arguments, opened, "restored"),
               arguments.has("drop"));
  return 0;
}

int run_backup(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag, {"out", true, 'o'}};
  const CommandLine arguments(words, flags);
  const std::string folder = arguments.operand_or("out", "");
  if (folder.empty()) fail(ErrorCode::InvalidOptions, "backup needs the folder to write to");
  OpenedStore opened(arguments, OpenedStore::Access::Read);
  const api::Context context = opened.context();
  storage::back_up(context.store(), folder, context.resources());
  return 0;
}

}  // namespace docfold::shell
