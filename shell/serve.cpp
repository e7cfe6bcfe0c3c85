#include <filesystem>
#include <thread>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "shell/arguments.h"
#include "shell/interrupts.h"
#include "shell/opened_store.h"
#include "shell/subcommands.h"
#include "storage/columns/column_upkeep.h"

namespace docfold::shell {
namespace {

constexpr std::chrono::milliseconds interrupt_check_period(20);

std::optional<std::uint16_t> chosen_port(const CommandLine& arguments) {
  if (!arguments.has("port")) return std::nullopt;
  arguments.refuse({"socket"}, "does not go with --port");
  const std::int64_t port = parse_integer(arguments.required("port")).value_or(-1);
  if (port < 0 || port > UINT16_MAX) fail(ErrorCode::InvalidOptions, "--port takes a number up to {}", UINT16_MAX);
  return static_cast<std::uint16_t>(port);
}

std::optional<std::string> chosen_socket(const CommandLine& arguments) {
  if (!arguments.has("socket")) return std::nullopt;
  const std::string path = arguments.required("socket");
  if (!path.ends_with(".sock")) fail(ErrorCode::InvalidOptions, "drivers take only a socket whose name ends in .sock");
  return std::filesystem::absolute(path).lexically_normal().string();
}

}  // namespace

int run_serve(std::span<char*> words) {
  constexpr Flag flags[] = {{"dbpath"}, {"port"}, {"socket"}};
  const CommandLine arguments(words, flags);
  arguments.refuse_operands();
  const std::optional<std::uint16_t> port = chosen_port(arguments);
  const std::optional<std::string> socket = chosen_socket(arguments);
  const Interrupt interrupt = next_interrupt();
  const OpenedStore store({.folder = arguments.has("dbpath") ? arguments.required("dbpath") : ""},
                          OpenedStore::IfServed::Fail);
  const bool in_memory = store.instance().store.in_memory();
  api::wire::Server& server = store.instance().server(log_line);
  const std::string uri = port ? server.listen(*port) : socket ? server.listen(*socket) : server.listen_as_store();
  if (!in_memory) store.let_others_attach();

  if (in_memory) log_line("This store is in memory, and is gone when the server stops. Use --dbpath DIR to keep it.");
  if (port) log_line("There is no password: any user of this machine can connect, and read or change everything.");
  fmt::print("{}\n", uri);
  std::fflush(stdout);
  while (!interrupt.fired()) std::this_thread::sleep_for(interrupt_check_period);
  store.instance().store.column_upkeep().cancel();  // it has been told to stop
  return 0;
}

}  // namespace docfold::shell
