#include "lib/base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace docfold {
namespace {

constexpr std::size_t worker_stack_size = 8 << 20;

struct WorkerThread {
  FunctionRef<void(unsigned)> work;
  EarliestError* errors;
  unsigned number;
  pthread_t thread{};
  bool started = false;

  void run() const {
    try {
      work(number);
    } catch (...) {
      errors->record(number);
    }
  }

  // std::thread cannot choose its stack size, and JavaScript needs a known one.
  void start() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, worker_stack_size);
    const auto entry = [](void* self) -> void* {
      static_cast<WorkerThread*>(self)->run();
      return nullptr;
    };
    started = pthread_create(&thread, &attributes, entry, this) == 0;
    pthread_attr_destroy(&attributes);
  }
};

/// The address below which half of this thread's stack, or 4 MiB, is in use.
std::uintptr_t find_stack_floor() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest) + size - std::min(size, worker_stack_size) / 2;
}

}  // namespace

unsigned core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

void run_workers(unsigned count, FunctionRef<void(unsigned)> work) {
  EarliestError errors;
  std::vector<WorkerThread> workers;
  for (unsigned number = 0; number < count; ++number) workers.push_back({work, &errors, number});
  for (unsigned number = 1; number < count; ++number) workers[number].start();
  for (const WorkerThread& worker : workers) {
    if (worker.started) {
      pthread_join(worker.thread, nullptr);
    } else {
      worker.run();
    }
  }
  errors.rethrow();
}

void run_tasks(unsigned threads, std::size_t tasks, FunctionRef<void(std::size_t, unsigned)> work) {
  EarliestError errors;
  std::atomic<std::size_t> next = 0;
  run_workers(static_cast<unsigned>(std::min<std::size_t>(threads, tasks)), [&](unsigned worker) {
    for (std::size_t task = next++; task < tasks && !errors.precedes(task); task = next++) {
      try {
        work(task, worker);
      } catch (...) {
        errors.record(task);
      }
    }
  });
  errors.rethrow();
}

void EarliestError::record(std::size_t task) {
  const std::lock_guard lock(mutex_);
  if (task >= task_) return;
  task_ = task;
  error_ = std::current_exception();
}

void EarliestError::rethrow() const {
  if (error_) std::rethrow_exception(error_);
}

bool stack_is_low() {
  thread_local const std::uintptr_t floor = find_stack_floor();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) < floor;
}

}  // namespace docfold
