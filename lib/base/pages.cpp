#include "lib/base/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <new>

namespace docfold {
namespace {

std::size_t round_up(std::size_t size) { return (size + huge_page_size - 1) & ~(huge_page_size - 1); }

/// Arenas come and go, and the system clears each new page, which costs as much as filling it.
class SparePages {
 public:
  char* take() {
    for (std::atomic<char*>& place : pages_) {
      if (char* page = place.exchange(nullptr)) return page;
    }
    return nullptr;
  }

  bool keep(char* page) {
    if (madvise(page, huge_page_size, MADV_FREE) != 0) return false;
    return std::ranges::any_of(pages_, [page](std::atomic<char*>& place) {
      char* none = nullptr;
      return place.compare_exchange_strong(none, page);
    });
  }

 private:
  std::array<std::atomic<char*>, 8> pages_{};
};

SparePages spare_pages;

}  // namespace

void PageDeleter::operator()(char* bytes) const {
  if (size < huge_page_size) {
    delete[] bytes;
  } else if (size > huge_page_size || !spare_pages.keep(bytes)) {
    munmap(bytes, round_up(size));
  }
}

Pages allocate_pages(std::size_t size) {
  if (size < huge_page_size) return {new char[size], {size}};
  if (char* spare = size == huge_page_size ? spare_pages.take() : nullptr) return {spare, {size}};
  // A huge page has to be aligned, so map one more than is needed, and give back both ends.
  const std::size_t length = round_up(size);
  void* mapped = mmap(nullptr, length + huge_page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t before = round_up(address) - address;
  char* bytes = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(bytes + length, huge_page_size - before);
  madvise(bytes, length, MADV_HUGEPAGE);
  return {bytes, {size}};
}

}  // namespace docfold
