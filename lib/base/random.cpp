#include "lib/base/random.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <bit>

#include "lib/base/fail.h"

namespace docfold {
namespace {

/// Asking the system costs several times what making an id does, so each thread asks for many at once.
struct EntropyPool {
  std::array<char, 256> bytes;
  std::size_t left = 0;
};

thread_local EntropyPool pool;

}  // namespace

void fill_at_random(std::span<char> bytes) {
  [[maybe_unused]] static const int child_starts_afresh = ::pthread_atfork(nullptr, nullptr, [] { pool.left = 0; });
  for (char& byte : bytes) {
    if (pool.left == 0) {
      if (::getentropy(pool.bytes.data(), pool.bytes.size()) != 0) fail_with_errno("cannot get random numbers");
      pool.left = pool.bytes.size();
    }
    byte = pool.bytes[--pool.left];
  }
}

std::uint64_t random_bits() {
  std::array<char, sizeof(std::uint64_t)> bytes;
  fill_at_random(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

}  // namespace docfold
