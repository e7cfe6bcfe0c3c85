#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/file.h"

namespace docfold::api {

/// A file to read. It is not open, so there can be any number of these.
class InputFile {
 public:
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// "-" is standard input. Throws Error if there is no such file.
  explicit InputFile(const std::string& path);
  /// Stretches of a temporary file, which hold the bytes unpacked.
  InputFile(std::string name, std::shared_ptr<const File> holder, std::vector<Extent> extents);

  /// For messages.
  const std::string& name() const { return name_; }
  /// As it is stored. Zero for a pipe.
  std::uint64_t size() const { return size_; }

  /// Lets it be read more than once, by copying a pipe to a temporary file in `folder`.
  void keep(const std::string& folder);

 private:
  friend class Unpacker;

  File open() const;

  std::string name_;
  std::uint64_t size_ = 0;
  bool is_standard_input_ = false;
  bool is_pipe_ = false;
  bool may_be_packed_ = false;
  std::shared_ptr<const File> holder_;
  std::vector<Extent> extents_;
};

/// Reads a file from its start, and unpacks gzip, zstd, xz and bzip2. Throws Error if it is damaged or cut short.
class Unpacker {
 public:
  /// Borrows the file.
  explicit Unpacker(const InputFile& input);
  Unpacker(const Unpacker&) = delete;
  ~Unpacker();

  /// Appends up to `count` bytes to `out`, fewer only at the end. Returns how many.
  std::size_t read(Buffer& out, std::size_t count);
  std::uint64_t stored_bytes_read() const { return stored_bytes_read_; }

 private:
  class Decoder;
  class GzipDecoder;
  class LibarchiveDecoder;

  /// Both are empty at the end, and last until the next call.
  std::string_view next_stored_block();
  std::string_view next_block();

  const InputFile& input_;
  std::optional<File> file_;
  std::size_t extent_ = 0;
  std::uint64_t read_of_extent_ = 0;
  std::uint64_t stored_bytes_read_ = 0;
  Buffer stored_;
  /// The first block is read to look at, and then given again.
  bool repeats_stored_ = false;
  std::unique_ptr<Decoder> decoder_;
  std::string_view unread_;
  bool has_ended_ = false;
};

/// The name without its folder, and without a suffix such as ".gz".
std::string unpacked_name(const std::string& path);

}  // namespace docfold::api
