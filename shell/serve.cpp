#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/reporter.h"
#include "shell/server.h"
#include "shell/subcommands.h"
#include "storage/columns/column_upkeep.h"

namespace docfold::shell {
namespace {

Address chosen_address(const CommandLine& arguments) {
  namespace fs = std::filesystem;
  if (const std::optional<std::string> given = arguments.value("port")) {
    arguments.refuse({"socket"}, "does not go with --port");
    const std::int64_t port = parse_integer(*given).value_or(-1);
    if (port < 0 || port > UINT16_MAX) fail(ErrorCode::InvalidOptions, "--port takes a number up to {}", UINT16_MAX);
    return static_cast<std::uint16_t>(port);
  }
  const std::string path = arguments.value("socket").value_or(fs::path(arguments.required("dbpath")) / "docfold.sock");
  if (!path.ends_with(".sock")) fail(ErrorCode::InvalidOptions, "drivers take only a socket whose name ends in .sock");
  return fs::absolute(path).lexically_normal().string();
}

}  // namespace

int run_serve(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"}, {"port"}, {"socket"}};
  const CommandLine arguments(words, flags);
  arguments.refuse_operands();
  const Address address = chosen_address(arguments);
  const Interrupt interrupt = next_interrupt();
  const std::unique_ptr<api::Instance> instance = open_or_create({.folder = arguments.required("dbpath")});
  serve(*instance, address, interrupt, [&](const std::string& uri) {
    if (arguments.has("port"))
      fmt::print(stderr,
                 "There is no password: any user of this machine can connect, and read or change everything.\n");
    fmt::print("{}\n", uri);
    std::fflush(stdout);
  });
  instance->store.column_upkeep().cancel();  // it has been told to stop
  return 0;
}

}  // namespace docfold::shell
