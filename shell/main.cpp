#include <fmt/format.h>

#include <algorithm>
#include <clocale>

#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/repl.h"
#include "shell/subcommands.h"

namespace docfold::shell {
namespace {

constexpr std::string_view usage = R"(docfold: an embedded document store with built-in map-reduce

docfold [--dbpath DIR [--readOnly]] [--db NAME] [--eval JS] [--shell] [FILE.js ...]
    Runs scripts, or with none, the REPL. Without --dbpath the store is in memory.
    It attaches to a store that another process serves. --readOnly reads one beside any process.

docfold import --dbpath DIR [--db NAME] [-c COLLECTION] [FILE | FOLDER]...
    Files may be compressed with gzip, zstd, xz or bzip2. With none, it reads standard input.
    --type json|csv|tsv|bson   --encoding NAME   --dates A,B   --dateOrder mdy|dmy|ymd
    --drop   --mode insert|upsert|merge|delete   --upsertFields A,B   --skipErrors
    for tables: --headerline | --fields A,B   --skipRows N   --delimiter ,|;|tab   --quoting double|none
                --decimal .|,   --text A,B   --numbers A,B   --null TEXT   --ignoreBlanks
                --columnsHaveTypes   --parseGrace stop|skipRow|skipField|autoCast   --useArrayIndexFields

docfold export --dbpath DIR [--db NAME] -c COLLECTION [--out FILE]
    --type json|csv|tsv   --fields A,B   --query JSON   --sort JSON   --skip N   --limit N
    --jsonArray   --jsonFormat lossless|relaxed|canonical   --noHeaderLine

docfold dump    --dbpath DIR [--db NAME] [-c COLLECTION] [--gzip] [FOLDER | --archive[=FILE]]
docfold restore --dbpath DIR [--db NAME] [-c COLLECTION] [FOLDER | FILE.bson | --archive[=FILE]]
    --nsInclude PATTERN   --nsExclude PATTERN   --nsFrom PATTERN --nsTo PATTERN
    --drop   --noIndexRestore   --noOptionsRestore   --skipErrors

docfold backup --dbpath DIR FOLDER

docfold check --dbpath DIR [--repair]
    Reads the whole store, and exits with 0 only if it is sound. --repair salvages a damaged one.

docfold serve [--dbpath DIR] [--port N | --socket FILE.sock]
    Serves MongoDB's drivers, and prints the URI. The default is a socket in DIR that only you can open.

docfold stream map|reduce JOB.js
    Runs one half of a job from standard input to standard output, for Spark or Hadoop Streaming.
)";

constexpr std::pair<std::string_view, int (*)(std::span<char*>)> subcommands[] = {
    {"import", run_import}, {"export", run_export}, {"dump", run_dump},   {"restore", run_restore},
    {"backup", run_backup}, {"check", run_check},   {"serve", run_serve}, {"stream", run_stream}};

int run_shell(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"},       {"db", true, 'd'},  {"eval"},           {"shell", false},
                            {"quiet", false}, {"version", false}, {"readOnly", false}};
  const CommandLine arguments(words, flags);
  if (arguments.has("version")) {
    fmt::print("docfold {}\n", DOCFOLD_VERSION);
    return 0;
  }
  // A line can acknowledge a write to whoever reads the pipe, so it must not wait in a buffer.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  const bool read_only = arguments.has("readOnly");
  Shell shell(arguments.has("dbpath") || read_only ? arguments.required("dbpath") : "", read_only,
              arguments.value("db").value_or("test"));
  for (const std::string& source : arguments.all("eval")) shell.run(source, "--eval", arguments.operands().empty());
  for (const std::string& path : arguments.operands()) shell.run_file(path);
  const bool has_script = arguments.has("eval") || !arguments.operands().empty();
  const int status = !has_script || arguments.has("shell") ? run_repl(shell, !arguments.has("quiet")) : 0;
  shell.finish();
  return shell.exit_status().value_or(status);
}

int run(std::span<char*> words) {
  const auto asks_for_help = [](std::string_view word) { return word == "--help" || word == "-h"; };
  if (std::ranges::any_of(words, asks_for_help)) {
    fmt::print("{}", usage);
    return 0;
  }
  // Everything here is UTF-8. In any other locale, libedit would drop what is typed outside ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  catch_interrupts(words.size() > 1 && std::string_view(words[1]) == "serve");
  for (const auto& [name, subcommand] : subcommands) {
    if (words.size() > 1 && name == words[1]) return subcommand(words.subspan(1));
  }
  return run_shell(words);
}

}  // namespace
}  // namespace docfold::shell

int main(int count, char** words) {
  try {
    return docfold::shell::run({words, static_cast<std::size_t>(count)});
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "docfold: %s\n", docfold::shell::describe_error(error).c_str());
    return 1;
  }
}
