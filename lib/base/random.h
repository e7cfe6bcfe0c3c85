#pragma once

#include <cstdint>
#include <span>

namespace docfold {

/// From the system, so that nobody can guess them. Thread-safe.
void fill_at_random(std::span<char> bytes);
std::uint64_t random_bits();

}  // namespace docfold
