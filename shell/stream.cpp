#include "api/files/stream.h"

#include <fcntl.h>

#include "lib/base/fail.h"
#include "lib/js/runtime/heap.h"
#include "lib/js/syntax/parse.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/subcommands.h"

namespace docfold::shell {
namespace {

/// Those that do not apply are taken too, so that they are refused and not ignored.
constexpr std::string_view collect_job = R"(function __docfold_job() {
  const names = ["map", "reduce", "finalize", "scope", "query", "reduceSingles", "rereduce", "engine", "memoryLimitMB",
                 "sort", "limit"];
  return Object.fromEntries(names.map(name => [name, globalThis[name] ?? null]));
})";

/// Runs the script, and takes the job from the globals that it defines.
bson::OwnedValue read_job(const std::string& path, const api::Context& context) {
  js::Heap heap({.interrupt = context.interrupt, .print = context.print});
  heap.run(read_file(File(path, O_RDONLY), js::max_source_size), path);
  heap.run_library(collect_job);
  Buffer job;
  heap.call("__docfold_job", {}, job);
  return bson::OwnedValue(std::move(job));
}

}  // namespace

int run_stream(std::span<char*> words) {
  const CommandLine arguments(words, {});
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() != 2 || (operands[0] != "map" && operands[0] != "reduce"))
    fail(ErrorCode::InvalidOptions, "stream takes map or reduce, and then the job's file");
  api::Instance instance({});
  const api::Context context{instance, next_interrupt(),
                             [](std::string_view line) { fmt::print(stderr, "{}\n", line); }};
  const bson::OwnedValue job = read_job(operands[1], context);
  const api::InputFile input("-");
  File output = File::standard_output();
  (operands[0] == "map" ? api::stream_map : api::stream_reduce)(context, job.get().as_document(), input, output);
  return 0;
}

}  // namespace docfold::shell
