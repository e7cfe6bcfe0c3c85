#include "lib/bson/object_id.h"

#include <bit>
#include <chrono>
#include <mutex>

#include "lib/base/random.h"

namespace docfold::bson {

// After the seconds comes a counter. Each second it restarts from the microsecond and 43 random bits, so that ids also
// ascend from one short run of a program to the next. If it runs out, the next second starts early.
ObjectIds::ObjectIds(std::uint64_t count) {
  static std::mutex mutex;
  static std::int64_t current_second = 0;
  static std::uint64_t next = 0;
  const std::int64_t micros = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  const std::lock_guard lock(mutex);
  if (micros / 1'000'000 > current_second || count > UINT64_MAX - next) {
    current_second = std::max(current_second + 1, micros / 1'000'000);
    next = static_cast<std::uint64_t>(micros % 1'000'000) << 43 | random_bits() >> (64 - 43);
  }
  seconds_ = static_cast<std::uint32_t>(current_second);
  first_ = std::exchange(next, next + count);
}

ObjectId ObjectIds::operator[](std::uint64_t index) const {
  ObjectId id;
  store(id.data(), std::byteswap(seconds_));
  store(id.data() + 4, std::byteswap(first_ + index));
  return id;
}

}  // namespace docfold::bson
