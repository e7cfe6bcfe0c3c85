#pragma once

#include <array>
#include <cstdint>

#include "lib/bson/value.h"

namespace docfold::bson {

using ObjectId = std::array<char, object_id_size>;

/// Reserves fresh ids that ascend, and that come after all earlier ones. Documents are kept in `_id` order, so this is
/// what keeps them in the order in which they were inserted. Thread-safe.
class ObjectIds {
 public:
  explicit ObjectIds(std::uint64_t count);

  ObjectId operator[](std::uint64_t index) const;

 private:
  std::uint32_t seconds_;
  std::uint64_t first_;
};

inline ObjectId new_object_id() { return ObjectIds(1)[0]; }

}  // namespace docfold::bson
