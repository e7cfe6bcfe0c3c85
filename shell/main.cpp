#include <fcntl.h>

#include "api/files/import.h"
#include "lib/base/fail.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/shell.h"

namespace docfold::shell {
namespace {

constexpr std::string_view usage = R"(usage:
  docfold [--dbpath DIR] [--db NAME] [--eval JS] [FILE.js ...]
  docfold import --dbpath DIR [--db NAME] -c COLLECTION [--drop] [FILE]
)";

int run_scripts(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"}, {"db", true, 'd'}, {"eval"}, {"help", false, 'h'}};
  const Arguments arguments(words, flags);
  if (arguments.has("help") || (!arguments.has("eval") && arguments.operands().empty()))
    return fmt::print("{}", usage), 0;
  Shell shell(arguments.has("dbpath") ? arguments.required("dbpath") : "", arguments.value("db").value_or("test"));
  for (const std::string& source : arguments.all("eval")) shell.run(source, "--eval", arguments.operands().empty());
  for (const std::string& path : arguments.operands()) shell.run_file(path);
  shell.finish();
  return shell.exit_status().value_or(0);
}

int run_import(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"}, {"db", true, 'd'}, {"collection", true, 'c'}, {"drop", false}};
  const Arguments arguments(words, flags);
  const storage::Namespace name(arguments.value("db").value_or("test"), arguments.required("collection"));
  File file = arguments.operands().empty() ? File::standard_input() : File(arguments.operands()[0], O_RDONLY);
  api::Instance instance({.folder = arguments.required("dbpath")});
  const std::uint64_t count = api::import_file({instance, next_interrupt()}, name, file, {arguments.has("drop")});
  fmt::print(stderr, "imported {} documents into {}\n", count, name.to_string());
  return 0;
}

}  // namespace
}  // namespace docfold::shell

int main(int count, char** words) {
  using namespace docfold::shell;
  const std::span<char*> all(words, static_cast<std::size_t>(count));
  try {
    catch_interrupts();
    return count > 1 && std::string_view(words[1]) == "import" ? run_import(all.subspan(1)) : run_scripts(all);
  } catch (const docfold::Error& error) {
    std::fflush(stdout);
    fmt::print(stderr, "docfold: {}\n", describe_error(error));
  }
  return 1;
}
