#pragma once

#include <cstddef>
#include <memory>

namespace docfold {

inline constexpr std::size_t huge_page_size = 2 << 20;

struct PageDeleter {
  std::size_t size;
  void operator()(char* bytes) const;
};

using Pages = std::unique_ptr<char[], PageDeleter>;

/// Memory that is not initialised. A large block asks for huge pages, which makes random access to it much cheaper. It
/// goes back to the system when it is freed, but for a few single pages, which the system may take whenever it likes.
Pages allocate_pages(std::size_t size);

}  // namespace docfold
