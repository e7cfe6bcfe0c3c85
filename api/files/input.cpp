#include "api/files/input.h"

#include <archive.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

constexpr std::size_t block_size = 256 << 10;

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      is_standard_input_(path == "-"),
      may_be_packed_(!path.ends_with(".bson")) {  // the length that BSON starts with could pass for gzip's signature
  struct stat status{};
  if (!is_standard_input_ && ::stat(path.c_str(), &status) != 0) fail_with_errno("cannot open " + path);
  is_pipe_ = !S_ISREG(status.st_mode);
  size_ = is_pipe_ ? 0 : static_cast<std::uint64_t>(status.st_size);
}

InputFile::InputFile(std::string name, std::shared_ptr<const File> holder, std::vector<Extent> extents)
    : name_(std::move(name)), holder_(std::move(holder)), extents_(std::move(extents)) {
  for (const Extent& extent : extents_) size_ += extent.size;
}

File InputFile::open() const { return is_standard_input_ ? File::standard_input() : File(name_, O_RDONLY); }

void InputFile::keep(const std::string& folder) {
  if (!std::exchange(is_pipe_, false)) return;
  const auto copy = std::make_shared<File>(File::anonymous(folder));
  File pipe = open();
  for (Buffer block; pipe.read(block, block_size) > 0; block.clear()) copy->write(block.view());
  size_ = copy->size();
  holder_ = copy;
  extents_ = {{0, size_}};
}

class Unpacker::Decoder {
 public:
  explicit Decoder(Unpacker& source) : source_(source) {}
  Decoder(const Decoder&) = delete;
  virtual ~Decoder() = default;

  virtual std::string_view next_block() = 0;

 protected:
  std::string_view next_stored_block() { return source_.next_stored_block(); }

  [[noreturn]] void fail_damaged(const char* reason) const {
    fail(ErrorCode::FailedToParse, "{} is compressed, and damaged or cut short: {}", source_.input_.name(),
         reason != nullptr ? reason : "it ends too soon");
  }

 private:
  Unpacker& source_;
};

/// libarchive reads gzip too, but never checks its checksums, and so would import a damaged file as wrong data.
class Unpacker::GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(Unpacker& source) : Decoder(source) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  std::string_view next_block() override {
    block_.clear();
    stream_.next_out = reinterpret_cast<Bytef*>(block_.extend(block_size));
    stream_.avail_out = block_size;
    while (stream_.avail_out > 0 && has_input()) {
      if (member_has_ended_) inflateReset(&stream_);  // files may have been joined end to end
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) fail_damaged(stream_.msg);
      member_has_ended_ = status == Z_STREAM_END;
    }
    if (stream_.avail_out > 0 && !member_has_ended_) fail_damaged(nullptr);
    return block_.view().substr(0, block_size - stream_.avail_out);
  }

 private:
  bool has_input() {
    if (stream_.avail_in > 0) return true;
    const std::string_view stored = next_stored_block();
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stored.data()));
    stream_.avail_in = static_cast<uInt>(stored.size());
    return !stored.empty();
  }

  z_stream stream_{};
  Buffer block_;
  bool member_has_ended_ = false;
};

/// It tells the method from the bytes, and passes on those that are not compressed.
class Unpacker::LibarchiveDecoder final : public Decoder {
 public:
  explicit LibarchiveDecoder(Unpacker& source) : Decoder(source) {
    for (const auto support :
         {archive_read_support_filter_zstd, archive_read_support_filter_xz, archive_read_support_filter_bzip2,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(archive_.get());
    }
    archive_entry* entry = nullptr;
    is_empty_ = !check(archive_read_open(archive_.get(), this, nullptr, supply, nullptr)) ||
                !check(archive_read_next_header(archive_.get(), &entry));
  }

  std::string_view next_block() override {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    if (is_empty_ || !check(archive_read_data_block(archive_.get(), &bytes, &size, &offset))) return {};
    return {static_cast<const char*>(bytes), size};
  }

 private:
  static la_ssize_t supply(archive* /*archive*/, void* self, const void** bytes) {
    auto& decoder = *static_cast<LibarchiveDecoder*>(self);
    try {
      const std::string_view stored = decoder.next_stored_block();
      *bytes = stored.data();
      return static_cast<la_ssize_t>(stored.size());
    } catch (...) {
      decoder.read_error_ = std::current_exception();  // it must not unwind through C
      return ARCHIVE_FATAL;
    }
  }

  /// False at the end.
  bool check(int status) const {
    if (read_error_) std::rethrow_exception(read_error_);
    if (status < ARCHIVE_OK) fail_damaged(archive_error_string(archive_.get()));
    return status != ARCHIVE_EOF;
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::exception_ptr read_error_;
  bool is_empty_ = false;
};

Unpacker::Unpacker(const InputFile& input) : input_(input) {
  if (!input.holder_) file_.emplace(input.open());
  if (!input.may_be_packed_) return;
  const bool is_gzip = next_stored_block().starts_with("\x1F\x8B\x08");
  repeats_stored_ = true;
  if (is_gzip) {
    decoder_ = std::make_unique<GzipDecoder>(*this);
  } else {
    decoder_ = std::make_unique<LibarchiveDecoder>(*this);
  }
}

Unpacker::~Unpacker() = default;

std::string_view Unpacker::next_stored_block() {
  if (std::exchange(repeats_stored_, false)) return stored_.view();
  stored_.clear();
  if (file_ && file_->read(stored_, block_size) < block_size) file_.reset();  // a terminal would wait for more
  if (extent_ < input_.extents_.size()) {
    const InputFile::Extent& extent = input_.extents_[extent_];
    const std::size_t count = std::min<std::uint64_t>(block_size, extent.size - read_of_extent_);
    input_.holder_->read_at(extent.offset + read_of_extent_, stored_.extend(count), count);
    read_of_extent_ += count;
    if (read_of_extent_ == extent.size) {
      ++extent_;
      read_of_extent_ = 0;
    }
  }
  stored_bytes_read_ += stored_.size();
  return stored_.view();
}

std::string_view Unpacker::next_block() { return decoder_ ? decoder_->next_block() : next_stored_block(); }

std::size_t Unpacker::read(Buffer& out, std::size_t count) {
  std::size_t filled = 0;
  while (filled < count && !has_ended_) {
    if (unread_.empty()) unread_ = next_block();
    has_ended_ = unread_.empty();
    const std::string_view part = unread_.substr(0, count - filled);
    out.append(part);
    unread_.remove_prefix(part.size());
    filled += part.size();
  }
  return filled;
}

std::string unpacked_name(const std::string& path) {
  constexpr std::string_view suffixes[] = {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2"};
  const std::filesystem::path name = std::filesystem::path(path).filename();
  const bool is_packed = std::ranges::contains(suffixes, ascii_lower_case(name.extension().native()));
  return is_packed ? name.stem() : name;
}

}  // namespace docfold::api
