#pragma once

#include "storage/plan.h"

namespace docfold::mr {

struct Input {
  storage::Namespace collection;
  storage::Query query = {};
  /// Whether to give every thread a share of even a tiny input, where one thread would be quicker.
  bool always_split = false;
};

}  // namespace docfold::mr
