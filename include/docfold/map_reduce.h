#pragma once

#include <functional>
#include <iterator>
#include <stop_token>

#include "docfold/document.h"

namespace docfold {

/// `emit(key, value)`. It copies both.
using Emit = std::function<void(const Value& key, const Value& value)>;

/// One key's values, in input order, for one pass with a range-for. They are read as they are needed, however many.
class DOCFOLD_API Values {
 public:
  class ValueIterator {
   public:
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    const Value& operator*() const { return values_->current_; }
    ValueIterator& operator++() {
      values_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !**this; }

    Values* values_;
  };

  virtual ~Values() = default;

  virtual std::uint64_t size() const = 0;
  ValueIterator begin() {
    advance();
    return ValueIterator{this};
  }
  std::default_sentinel_t end() const { return {}; }

 protected:
  /// Moves `current_` on, and leaves it missing at the end.
  virtual void advance() = 0;

  Value current_;
};

/// A job's functions in C++. Many threads call them at once, unless the job has `threads: 1`. Whatever they throw ends
/// the job, and reaches its caller. As in JavaScript, a key with one value skips `reduce`, but not `finalize`.
struct JobFunctions {
  std::function<void(const Document& document, const Emit& emit)> map;
  std::function<Value(const Value& key, Values& values)> reduce;
  std::function<Value(const Value& key, const Value& value)> finalize = {};
};

struct Progress {
  enum class Phase { Map, Reduce, Commit };

  Phase phase;
  /// Documents while mapping, and emitted values while reducing. The total is 0 when it is not known.
  std::uint64_t done;
  std::uint64_t total;
};

/// Watching and stopping a job. The callbacks run on the job's threads, but never two at once.
struct JobControl {
  std::function<void(const Progress&)> progress = {};
  /// A stop makes the job throw Error (Interrupted), and leaves the old output as it was.
  std::stop_token stop = {};
  /// Gets each line that JavaScript prints. Without one, lines are dropped.
  std::function<void(std::string_view line)> print = {};
};

}  // namespace docfold
