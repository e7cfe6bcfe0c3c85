#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string_view>
#include <utility>

namespace docfold {

static_assert(std::endian::native == std::endian::little, "BSON numbers are read and written in place");

/// Reads a little-endian number from any address.
template <class Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

/// Writes a little-endian number to any address.
template <class Number>
void store(char* bytes, Number number) {
  std::memcpy(bytes, static_cast<const void*>(&number), sizeof number);
}

/// Copies ranges that do not overlap. Keys and names are mostly short, and a call to memcpy costs more than they do.
inline void copy_bytes(char* to, std::string_view from) {
  const std::size_t size = from.size();
  if (size > 16) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 8) {
    store(to, load<std::uint64_t>(from.data()));
    store(to + size - 8, load<std::uint64_t>(from.data() + size - 8));
  } else if (size >= 4) {
    store(to, load<std::uint32_t>(from.data()));
    store(to + size - 4, load<std::uint32_t>(from.data() + size - 4));
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

/// Compares in the same way, and for the same reason.
inline bool same_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto ends_agree = [&]<class Word>(Word) {
    return load<Word>(a.data()) == load<Word>(b.data()) &&
           load<Word>(a.data() + size - sizeof(Word)) == load<Word>(b.data() + size - sizeof(Word));
  };
  if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
  if (size >= 8) return ends_agree(std::uint64_t{});
  if (size >= 4) return ends_agree(std::uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

/// Whether `marks`, which is given eight of the bytes at a time, sets the top bit of any. It may see a byte twice.
inline bool marks_any_byte(std::string_view bytes, const auto& marks) {
  const std::size_t size = bytes.size();
  const auto byte = [bytes](std::size_t at) { return std::uint64_t{static_cast<std::uint8_t>(bytes[at])}; };
  std::uint64_t marked = 0;
  if (size >= 8) {
    marked = marks(load<std::uint64_t>(bytes.end() - 8));
    for (std::size_t at = 0; at + 8 < size; at += 8) marked |= marks(load<std::uint64_t>(bytes.data() + at));
  } else if (size >= 4) {
    marked = marks(load<std::uint32_t>(bytes.data()) | std::uint64_t{load<std::uint32_t>(bytes.end() - 4)} << 32);
  } else if (size > 0) {
    marked = marks(byte(0) * 0x0101010101010000 | byte(size / 2) << 8 | byte(size - 1));
  }
  return (marked & 0x8080808080808080) != 0;
}

/// Growable bytes. Unlike std::string it neither zeroes nor terminates, and appends inline.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { append(bytes); }
  Buffer(const Buffer& other) : Buffer(other.view()) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  char* data() { return data_; }
  const char* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view view(std::size_t from = 0) const {
    assert(from <= size_);
    return {data_ + from, size_ - from};
  }

  void clear() { size_ = 0; }
  void truncate(std::size_t size) {
    assert(size <= size_);
    size_ = size;
  }

  /// Adds `count` bytes for the caller to fill.
  char* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      grow(count);
    }
    return data_ + std::exchange(size_, size_ + count);
  }

  void push(char byte) { *extend(1) = byte; }
  /// `bytes` must not lie in this buffer.
  void append(std::string_view bytes) {
    assert(bytes.empty() || !holds(bytes.data()));
    copy_bytes(extend(bytes.size()), bytes);
  }
  void assign(std::string_view bytes) {
    clear();
    append(bytes);
  }

  template <class Number>
  void append_number(Number number) {
    store(extend(sizeof number), number);
  }

  /// Big-endian, so that the bytes compare as the numbers do.
  void append_ordered(std::uint64_t number) { append_number(std::byteswap(number)); }

  void append_varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) push(static_cast<char>(number | 0x80));
    push(static_cast<char>(number));
  }

  /// The size as a varint, then the bytes.
  void append_sized(std::string_view bytes) {
    append_varint(bytes.size());
    append(bytes);
  }

 private:
  void grow(std::size_t extra);
  bool holds(const char* byte) const {
    return std::greater_equal<>()(byte, data_) && std::less<>()(byte, data_ + size_);
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// The `take_` functions read what Buffer wrote and move `at` past it. They trust their input.
inline std::uint64_t take_varint(const char*& at) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

inline std::string_view take_sized(const char*& at) {
  const std::size_t size = take_varint(at);
  return {std::exchange(at, at + size), size};
}

inline std::uint64_t load_ordered(const char* bytes) { return std::byteswap(load<std::uint64_t>(bytes)); }

}  // namespace docfold
