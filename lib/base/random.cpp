#include "lib/base/random.h"

#include <unistd.h>

#include <array>
#include <bit>

#include "lib/base/fail.h"

namespace docfold {

// std::random_device asks the processor what it can do each time that it is made, which is slow in a virtual machine.
void fill_at_random(std::span<char> bytes) {
  if (::getentropy(bytes.data(), bytes.size()) != 0) fail_with_errno("cannot get random numbers");
}

std::uint64_t random_bits() {
  std::array<char, sizeof(std::uint64_t)> bytes;
  fill_at_random(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

}  // namespace docfold
