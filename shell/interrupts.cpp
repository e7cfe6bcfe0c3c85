#include "shell/interrupts.h"

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace docfold::shell {
namespace {

struct SharedStopSource {
  std::mutex mutex;
  std::stop_source source;
};

// Never destroyed, because the thread that waits for signals outlives main.
SharedStopSource& current() {
  static auto* const instance = new SharedStopSource;
  return *instance;
}

}  // namespace

void catch_interrupts(bool and_termination) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  if (and_termination) sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    for (int signal = 0; sigwait(&signals, &signal) == 0;) {
      const std::lock_guard lock(current().mutex);
      if (!current().source.request_stop()) std::_Exit(128 + signal);
    }
  }).detach();
}

Interrupt next_interrupt() {
  const std::lock_guard lock(current().mutex);
  current().source = {};
  return Interrupt(current().source.get_token());
}

}  // namespace docfold::shell
