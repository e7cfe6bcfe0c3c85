#pragma once

#include <functional>
#include <memory>

#include "lib/query/path_set.h"
#include "mr/runtime/restart.h"
#include "mr/shuffle/group_table.h"

namespace docfold::mr {

/// One thread's copy of a job's functions. They throw Error, naming the document or the key.
class Worker {
 public:
  virtual ~Worker() = default;

  /// It may hold back some emits until a later call, or `flush`, which ends each split.
  virtual void map(bson::View document, GroupTable& table) = 0;
  /// Does the same for rows of columns. It spills the table when that is full.
  virtual void map_rows(const columns::Rows& rows, GroupTable& table);
  virtual void flush(GroupTable& /*table*/) {}
  /// Each appends its result, tagged.
  virtual void reduce(bson::ValueView key, Log& values, Buffer& result) = 0;
  virtual void finalize(bson::ValueView key, bson::ValueView value, Buffer& result) = 0;
};

/// A job's functions, in whatever language. The engine knows no more of them than this.
class Program {
 public:
  virtual ~Program() = default;

  /// Thread-safe.
  virtual std::unique_ptr<Worker> make_worker(const storage::Resources& resources) = 0;

  virtual bool has_finalize() const = 0;
  /// Such a reducer takes single values too, and streams any number of them.
  virtual bool has_named_reducer() const { return false; }
  /// What a worker reads of each document.
  virtual query::PathSet paths() const { return query::PathSet::everything(); }
  /// Whether one worker has to make every call, in order.
  virtual bool is_sequential() const { return false; }
  /// How many accumulators each group needs.
  virtual std::size_t accumulators() const { return 0; }
  virtual void retreat(const Restart& /*restart*/) {}
};

/// A worker for each thread. Each is made when it is first needed, by the thread that uses it.
template <class ThreadWorker>
class PerThread {
 public:
  PerThread(unsigned threads, std::function<std::unique_ptr<ThreadWorker>()> make)
      : make_(std::move(make)), workers_(threads) {}

  ThreadWorker& operator[](unsigned number) {
    if (!workers_[number]) workers_[number] = make_();
    return *workers_[number];
  }

 private:
  std::function<std::unique_ptr<ThreadWorker>()> make_;
  std::vector<std::unique_ptr<ThreadWorker>> workers_;
};

/// The workers of one attempt at a job.
class Crew {
 public:
  Crew(Program& program, storage::Resources resources)
      : program_(program),
        resources_(narrowed(std::move(resources), program)),
        workers_(resources_.threads, [this] { return program_.make_worker(resources_); }) {}
  Crew(const Crew&) = delete;

  const Program& program() const { return program_; }
  const storage::Resources& resources() const { return resources_; }
  Worker& operator[](unsigned number) { return workers_[number]; }

 private:
  static storage::Resources narrowed(storage::Resources resources, const Program& program) {
    if (program.is_sequential()) resources.threads = 1;
    return resources;
  }

  Program& program_;
  storage::Resources resources_;
  PerThread<Worker> workers_;
};

}  // namespace docfold::mr
