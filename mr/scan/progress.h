#pragma once

#include <cstdint>
#include <functional>

namespace docfold::mr {

struct WorkProgress {
  /// The last two are for imports, which survey a table before they read it.
  enum class Phase { Map, Reduce, Commit, Read, Survey };

  Phase phase;
  /// Documents while mapping, emitted values while reducing, bytes while reading. The total is 0 when it is not known.
  std::uint64_t done;
  std::uint64_t total;
};

/// Calls may come from any of a job's threads, but never two at once.
using ProgressCallback = std::function<void(const WorkProgress&)>;

}  // namespace docfold::mr
