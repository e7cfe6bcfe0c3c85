#include "storage/check.h"

#include <fmt/format.h>

#include "docfold/error.h"
#include "lib/base/parallel.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/subcommands.h"
#include "storage/repair.h"

namespace docfold::shell {
namespace {

std::vector<std::string> find_faults(const std::string& folder, const Interrupt& interrupt) {
  try {
    storage::Store store({.folder = folder, .read_only = true});
    return storage::check(storage::Snapshot(store), interrupt);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::ChecksumMismatch) throw;
    return {error.what()};
  }
}

}  // namespace

int run_check(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"}, {"repair", false}};
  const CommandLine arguments(words, flags);
  arguments.refuse_operands();
  const std::string folder = arguments.required("dbpath");
  const Interrupt interrupt = next_interrupt();
  const std::vector<std::string> faults = find_faults(folder, interrupt);
  if (faults.empty()) {
    fmt::print("{} is sound\n", folder);
    return 0;
  }
  for (const std::string& fault : faults) fmt::print(stderr, "{}\n", fault);
  if (!arguments.has("repair")) return 1;

  const storage::Repair repair = storage::repair(folder, {.threads = core_count(), .interrupt = interrupt});
  for (const std::string& loss : repair.losses) fmt::print("lost {}\n", loss);
  fmt::print("{} is repaired{}. The damaged store is kept in {}\n", folder,
             repair.losses.empty() ? ", and nothing was lost" : "", repair.original);
  return 0;
}

}  // namespace docfold::shell
