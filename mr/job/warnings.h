#pragma once

#include <cmath>

#include "mr/job/job.h"

namespace docfold::mr {

class ScriptProgram;

/// Whether `test` holds for a value that is no container, at any depth.
bool any_leaf(bson::ValueView value, const auto& test) {
  if (!value.is_container()) return test(value);
  for (const bson::Element& element : value.as_document()) {
    if (any_leaf(element.value, test)) return true;
  }
  return false;
}

inline bool holds_nan(bson::ValueView value) {
  return any_leaf(value,
                  [](bson::ValueView leaf) { return leaf.is(bson::Type::Double) && std::isnan(leaf.to_double()); });
}

/// Sentences about what looks like a mistake in a job that has run. For one that shows no sign of any, and whose paths
/// are all in the first few documents, it reads only those.
std::vector<std::string> find_warnings(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot,
                                       const JobResult& result);

}  // namespace docfold::mr
