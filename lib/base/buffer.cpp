#include "lib/base/buffer.h"

#include <algorithm>
#include <new>

namespace docfold {

void Buffer::grow(std::size_t extra) {
  const std::size_t capacity = std::max({size_ + extra, capacity_ * 2, std::size_t{48}});
  void* grown = std::realloc(data_, capacity);
  if (grown == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

}  // namespace docfold
