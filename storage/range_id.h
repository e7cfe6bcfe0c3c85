#pragma once

#include <cstdint>

namespace docfold::storage {

/// Names the keys of one collection or index. It is never used twice.
enum class RangeId : std::uint64_t {};

}  // namespace docfold::storage
