#pragma once

#include <cstdint>
#include <span>

namespace docfold {

/// At most 256, from the system, so that nobody can guess them. Thread-safe.
void fill_at_random(std::span<char> bytes);
std::uint64_t random_bits();

}  // namespace docfold
