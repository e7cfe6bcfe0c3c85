#include "api/files/dump/dump.h"
#include "api/files/input.h"
#include "lib/base/fail.h"
#include "shell/reporter.h"
#include "shell/subcommands.h"
#include "storage/backup.h"

namespace docfold::shell {
namespace {

constexpr Flag archive_flag{.name = "archive", .value_is_optional = true};
constexpr Flag gzip_flag{"gzip", false};

/// `folder_flag` is the one that may stand for the operand.
api::DumpOptions dump_options(const CommandLine& arguments, std::string_view folder_flag, Reporter& reporter,
                              std::string_view verb) {
  const std::optional<std::string> archive = arguments.value("archive");
  std::string path = arguments.operand_or(folder_flag, "");
  if (archive && !archive->empty() && !path.empty())
    fail(ErrorCode::InvalidOptions, "give only one file or folder; see docfold --help");
  if (path.empty()) path = !archive ? "dump" : archive->empty() ? "-" : *archive;
  return {
      .path = path,
      .is_archive = archive.has_value(),
      .compression = arguments.has("gzip") ? api::Compression::Gzip : api::Compression::None,
      .database = arguments.value("db").value_or(arguments.has("collection") ? "test" : ""),
      .collection = arguments.value("collection").value_or(""),
      .report = [&reporter, verb](const storage::Namespace& name, auto count) { reporter.report(verb, name, count); },
      .notice = reporter.notice()};
}

}  // namespace

int run_dump(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag,        database_flag, collection_flag, quiet_flag,
                            {"out", true, 'o'}, archive_flag,  gzip_flag};
  const CommandLine arguments(words, flags);
  Reporter reporter(arguments);
  const api::DumpOptions options = dump_options(arguments, "out", reporter, "dumped");
  if (options.path == "-" && !options.is_archive)
    fail(ErrorCode::InvalidOptions, "only --archive goes to standard output");
  const OpenedStore store({.folder = arguments.required("dbpath"), .read_only = true});
  api::dump(reporter.context_for(store), options);
  return 0;
}

int run_restore(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag,
                            database_flag,
                            collection_flag,
                            quiet_flag,
                            archive_flag,
                            gzip_flag,
                            {"dir"},
                            {"drop", false},
                            {"nsInclude"},
                            {"nsExclude"},
                            {"nsFrom"},
                            {"nsTo"},
                            {"noIndexRestore", false},
                            {"noOptionsRestore", false},
                            {"skipErrors", false},
                            {"stopOnError", false}};
  const CommandLine arguments(words, flags);
  Reporter reporter(arguments);
  const api::RestoreOptions options{dump_options(arguments, "dir", reporter, "restored"),
                                    arguments.all("nsInclude"),
                                    arguments.all("nsExclude"),
                                    arguments.all("nsFrom"),
                                    arguments.all("nsTo"),
                                    arguments.has("drop"),
                                    arguments.has("skipErrors"),
                                    !arguments.has("noIndexRestore"),
                                    !arguments.has("noOptionsRestore")};
  const api::InputFile exists(options.path);  // before a store is created for it
  const OpenedStore store({.folder = arguments.required("dbpath")});
  api::restore(reporter.context_for(store), options);
  return 0;
}

int run_backup(std::span<char*> words) {
  constexpr Flag flags[] = {dbpath_flag, {"out", true, 'o'}};
  const CommandLine arguments(words, flags);
  const std::string folder = arguments.operand_or("out", "");
  if (folder.empty()) fail(ErrorCode::InvalidOptions, "backup needs the folder to write to");
  Reporter reporter(arguments);
  const OpenedStore store({.folder = arguments.required("dbpath"), .read_only = true});
  storage::back_up(store.instance().store, folder, reporter.context_for(store).resources());
  return 0;
}

}  // namespace docfold::shell
