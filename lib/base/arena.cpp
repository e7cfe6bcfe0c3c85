#include "lib/base/arena.h"

#include <algorithm>
#include <functional>

namespace docfold {
namespace {

constexpr std::size_t smallest_block = 4 << 10;
/// An arena that has grown this far goes on in huge pages.
constexpr std::size_t largest_small_block = 256 << 10;

}  // namespace

void Arena::add_block(std::size_t at_least) {
  const std::size_t size =
      std::max(at_least, reserved_ > largest_small_block ? huge_page_size : std::max(reserved_, smallest_block));
  if (size > limit_ || reserved_ > limit_ - size) throw Full{};
  blocks_.push_back({allocate_pages(size), size});
  reserved_ += size;
  next_ = blocks_.back().bytes.get();
  end_ = next_ + size;
}

void Arena::adopt(Arena other) {
  if (blocks_.empty()) {
    next_ = end_ = other.end_;
  }
  blocks_.insert(blocks_.begin(), std::make_move_iterator(other.blocks_.begin()),
                 std::make_move_iterator(other.blocks_.end()));
  reserved_ += other.reserved_;
}

void Arena::keep_one_block() {
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  reserved_ = blocks_.front().size;
}

bool Arena::owns(const void* address) const {
  return std::ranges::any_of(blocks_, [address](const Block& block) {
    const std::less<const void*> before;
    return !before(address, block.bytes.get()) && before(address, block.bytes.get() + block.size);
  });
}

}  // namespace docfold
