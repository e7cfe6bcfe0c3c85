#pragma once

#include <memory>

#include "mr/shuffle/group_table.h"

namespace docfold::mr {

/// How much of `reduce` is done while mapping. Each step down keeps more, and assumes less.
enum class Combining {
  /// A fold's integer sums, minima and maxima are kept as running results. Its other operands are kept in order.
  Accumulators,
  /// All of a fold's operands are kept in order.
  Operands,
  /// The values are collected.
  None,
};

/// Thrown by a Worker whose assumptions have turned out not to fit the data. The job starts again.
struct Restart {
  Combining next;
  /// Unless it is empty: how one call could affect another, although that was not expected.
  std::string breach = {};
};

/// One thread's copy of a job's functions. They throw Error, naming the document or the key.
class Worker {
 public:
  virtual ~Worker() = default;

  /// It may hold back some emits until a later call, or `flush`.
  virtual void map(bson::View document, GroupTable& table) = 0;
  virtual void flush(GroupTable& /*table*/) {}
  /// Each appends its result, tagged.
  virtual void reduce(bson::Value key, Log& values, Buffer& result) = 0;
  virtual void finalize(bson::Value key, bson::Value value, Buffer& result) = 0;
};

/// A job's functions, in whatever language. The engine knows no more of them than this.
class Program {
 public:
  virtual ~Program() = default;

  /// Thread-safe.
  virtual std::unique_ptr<Worker> make_worker(const storage::Resources& resources) = 0;

  virtual bool has_finalize() const = 0;
  /// Whether one worker has to make every call, in order.
  virtual bool is_sequential() const { return false; }
  /// How many accumulators each group needs.
  virtual std::size_t accumulators() const { return 0; }
  virtual void retreat(const Restart& /*restart*/) {}
};

/// The workers of one attempt at a job. Each is made when it is first needed, by the thread that uses it.
class Crew {
 public:
  Crew(Program& program, storage::Resources resources) : program_(program), resources_(std::move(resources)) {
    if (program.is_sequential()) resources_.threads = 1;
    workers_.resize(resources_.threads);
  }

  const Program& program() const { return program_; }
  const storage::Resources& resources() const { return resources_; }

  Worker& operator[](unsigned number) {
    if (!workers_[number]) workers_[number] = program_.make_worker(resources_);
    return *workers_[number];
  }

 private:
  Program& program_;
  storage::Resources resources_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace docfold::mr
