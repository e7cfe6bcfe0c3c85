#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/base/buffer.h"
#include "lib/base/pages.h"

namespace docfold {

/// Hands out 8-byte-aligned memory that is all released at once. Runs no destructors. Not thread-safe.
class Arena {
 public:
  /// Thrown by an allocation that would take the arena past its limit.
  struct Full {};

  explicit Arena(std::size_t limit = SIZE_MAX) : limit_(limit) {}

  char* allocate(std::size_t size) {
    size = (size + alignment - 1) & ~(alignment - 1);
    if (size > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      add_block(size);
    }
    return std::exchange(next_, next_ + size);
  }

  template <class Object, class... Arguments>
  Object* make(Arguments&&... arguments) {
    return new (allocate(sizeof(Object))) Object{std::forward<Arguments>(arguments)...};
  }

  /// Room for `count` objects, not initialised.
  template <class Object>
  Object* make_array(std::size_t count) {
    return reinterpret_cast<Object*>(allocate(sizeof(Object[1]) * count));
  }

  std::string_view copy(std::string_view bytes) {
    char* copied = allocate(bytes.size());
    copy_bytes(copied, bytes);
    return {copied, bytes.size()};
  }

  std::size_t used() const { return reserved_ - static_cast<std::size_t>(end_ - next_); }
  bool owns(const void* address) const;

  /// Takes over another arena's allocations, to release them with its own.
  void adopt(Arena other);

  /// Releases every allocation. One block is kept, so that an arena reused for each document does not allocate.
  void reset() {
    if (blocks_.size() > 1) [[unlikely]] {
      keep_one_block();
    }
    next_ = end_ - reserved_;
  }

 private:
  static constexpr std::size_t alignment = 8;

  struct Block {
    Pages bytes;
    std::size_t size;
  };

  void add_block(std::size_t at_least);
  void keep_one_block();

  char* next_ = nullptr;
  char* end_ = nullptr;
  std::size_t reserved_ = 0;
  std::size_t limit_;
  std::vector<Block> blocks_;
};

}  // namespace docfold
