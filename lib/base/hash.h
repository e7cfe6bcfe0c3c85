#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "lib/base/buffer.h"

namespace docfold {

/// For hash tables and checksums.
inline std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

/// Several times quicker, for hash tables alone. It sees the length, and the first and the last eight bytes.
inline std::uint64_t hash_short(std::string_view bytes) {
  const std::size_t size = bytes.size();
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  if (size >= 8) {
    first = load<std::uint64_t>(bytes.data());
    last = load<std::uint64_t>(bytes.end() - 8);
  } else if (size >= 4) {
    first = load<std::uint32_t>(bytes.data());
    last = load<std::uint32_t>(bytes.end() - 4);
  } else if (size > 0) {
    first = static_cast<std::uint8_t>(bytes[0]) | static_cast<std::uint8_t>(bytes[size / 2]) << 8;
    last = static_cast<std::uint8_t>(bytes[size - 1]);
  }
  // Both halves of a wide product, so that every bit of the input reaches every bit of the result.
  const __uint128_t product = __uint128_t{first ^ 0x9E3779B97F4A7C15} * (last ^ 0xC2B2AE3D27D4EB4F ^ size);
  const std::uint64_t folded =
      (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) * 0x9E3779B97F4A7C15;
  return folded ^ folded >> 32;
}

/// For a table whose keys are mostly short.
inline std::uint64_t hash_in_memory(std::string_view bytes) {
  return bytes.size() <= 16 ? hash_short(bytes) : hash_bytes(bytes);
}

}  // namespace docfold
