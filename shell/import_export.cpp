#include "api/files/export.h"
#include "api/files/file_options.h"
#include "api/files/import.h"
#include "api/files/notation.h"
#include "api/operations/readable.h"
#include "api/operations/reads.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "shell/reporter.h"
#include "shell/subcommands.h"

namespace docfold::shell {
namespace {

constexpr Flag import_flags[] = {dbpath_flag,
                                 database_flag,
                                 collection_flag,
                                 quiet_flag,
                                 {"file"},
                                 // These are for any file.
                                 {"type"},
                                 {"encoding"},
                                 {"dates"},
                                 {"dateOrder"},
                                 {"drop", false},
                                 {"mode"},
                                 {"upsert", false},
                                 {"upsertFields"},
                                 {"skipErrors", false},
                                 {"stopOnError", false},
                                 {"maintainInsertionOrder", false},
                                 {"jsonArray", false},
                                 {"legacy", false},
                                 // These are for tables.
                                 {"headerline", false},
                                 {"fields", true, 'f'},
                                 {"fieldFile"},
                                 {"skipRows"},
                                 {"delimiter"},
                                 {"quoting"},
                                 {"decimal"},
                                 {"text"},
                                 {"numbers"},
                                 {"null"},
                                 {"ignoreBlanks", false},
                                 {"columnsHaveTypes", false},
                                 {"parseGrace"},
                                 {"useArrayIndexFields", false}};

constexpr Flag export_flags[] = {dbpath_flag,
                                 database_flag,
                                 collection_flag,
                                 quiet_flag,
                                 {"out", true, 'o'},
                                 // These choose the documents.
                                 {"query", true, 'q'},
                                 {"sort"},
                                 {"skip"},
                                 {"limit"},
                                 // These say how to write them.
                                 {"type"},
                                 {"fields", true, 'f'},
                                 {"fieldFile"},
                                 {"noHeaderLine", false},
                                 {"jsonArray", false},
                                 {"jsonFormat"}};

std::string collection_to_import(const CommandLine& arguments, std::span<const std::string> paths) {
  const bool is_named_by_path = paths.size() == 1 && paths[0] != "-" && !paths[0].contains('*');
  return arguments.has("collection") || !is_named_by_path ? arguments.required("collection")
                                                          : api::collection_for(paths[0]);
}

void list_columns(Reporter& reporter, const std::vector<api::ColumnReport>& columns) {
  for (const api::ColumnReport& column : columns) {
    std::string name;
    append_quoted(name, column.name);  // so that a file cannot send the terminal commands
    reporter.say(fmt::format("  {:8} {}", column.type, name.substr(1, name.size() - 2)));
  }
}

bson::OwnedDocument document_flag(const CommandLine& arguments, std::string_view flag) {
  try {
    return api::parse_notation(arguments.value(flag).value_or("{}"));
  } catch (const Error& error) {
    fail(error.code(), "--{}: {}", flag, error.what());
  }
}

}  // namespace

int run_import(std::span<char*> words) {
  const CommandLine arguments(words, import_flags);
  std::vector<std::string> paths = arguments.all("file");
  paths.append_range(arguments.operands());
  if (paths.empty()) paths = {"-"};
  const storage::Namespace name(arguments.value("db").value_or("test"), collection_to_import(arguments, paths));
  Reporter reporter(arguments);
  api::FileImport import(paths, arguments.as_options({"dbpath", "db", "collection", "quiet", "file"}),
                         reporter.notice());

  const OpenedStore store({.folder = arguments.required("dbpath")});
  try {
    reporter.report("imported", name, import.run(reporter.context_for(store), name));
  } catch (const Error& error) {
    // After an error of the disk, or with no answer from the store's owner, the write may have lasted.
    if (error.code() == ErrorCode::FileStreamFailed || error.code() == ErrorCode::OutOfDiskSpace) throw;
    if (error.code() == ErrorCode::HostUnreachable ||
        (store.owner() != nullptr && error.code() == ErrorCode::Interrupted))
      throw;
    fail(error.code(), "{}\nNothing was imported.", error.what());
  }
  if (reporter.is_watched()) list_columns(reporter, import.columns());
  return 0;
}

int run_export(std::span<char*> words) {
  const CommandLine arguments(words, export_flags);
  const storage::Namespace name(arguments.value("db").value_or("test"), arguments.required("collection"));
  api::FileExport output(
      arguments.operand_or("out", "-"),
      arguments.as_options({"dbpath", "db", "collection", "quiet", "out", "query", "sort", "skip", "limit"}));
  const bson::OwnedDocument filter = document_flag(arguments, "query");
  const bson::OwnedDocument sort = document_flag(arguments, "sort");
  const bson::OwnedDocument all_flags = arguments.as_options({"dbpath", "out"});
  api::FileOptions counts("export", all_flags);
  api::FindRequest request{
      .filter = filter, .sort = sort, .skip = counts.count("skip").value_or(0), .limit = counts.count("limit")};
  if (request.limit == 0) request.limit.reset();

  Reporter reporter(arguments);
  const OpenedStore store({.folder = arguments.required("dbpath"), .read_only = true});
  const api::ReadableCollection source(reporter.context_for(store), name);
  reporter.report("exported", name, output.run(source.context(), api::find(source.context(), name, request)));
  return 0;
}

}  // namespace docfold::shell
