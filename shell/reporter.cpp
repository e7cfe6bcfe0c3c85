#include "shell/reporter.h"

#include <fmt/format.h>
#include <unistd.h>

#include "shell/interrupts.h"

namespace docfold::shell {

api::Context Reporter::context_for(const OpenedStore& store) {
  const auto show = [this](const mr::WorkProgress& progress) { bar_.show(progress); };
  return {.instance = store.instance(), .interrupt = next_interrupt(), .progress = show, .owner = store.owner()};
}

void Reporter::say(const std::string& line) {
  bar_.clear();
  std::fprintf(stderr, "%s\n", line.c_str());
}

api::Notice Reporter::notice() {
  return [this](const std::string& line) { say(line); };
}

void Reporter::report(std::string_view verb, const storage::Namespace& name, std::optional<std::uint64_t> count) {
  const std::string what = count ? fmt::format("{} document{}", *count, count == 1 ? "" : "s") : "a view";
  if (!is_quiet_) say(fmt::format("{}: {} {}", name.to_string(), verb, what));
}

bool Reporter::is_watched() const { return !is_quiet_ && isatty(STDERR_FILENO) != 0; }

}  // namespace docfold::shell
