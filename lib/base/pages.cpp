#include "lib/base/pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace docfold {
namespace {

std::size_t round_up(std::size_t size) { return (size + huge_page_size - 1) & ~(huge_page_size - 1); }

}  // namespace

void PageDeleter::operator()(char* bytes) const {
  if (size < huge_page_size) {
    delete[] bytes;
  } else {
    munmap(bytes, round_up(size));
  }
}

Pages allocate_pages(std::size_t size) {
  if (size < huge_page_size) return {new char[size], {size}};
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
