#include "api/files/output.h"

#include <zlib.h>

#include <optional>

#include "lib/base/file.h"

namespace docfold::api {
namespace {

constexpr std::size_t write_size = 256 << 10;

class GzipWriter {
 public:
  explicit GzipWriter(File& file) : file_(file) {
    constexpr int with_gzip_header = 16;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipWriter(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void write(std::string_view bytes, bool is_last) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      packed_.clear();
      stream_.next_out = reinterpret_cast<Bytef*>(packed_.extend(write_size));
      stream_.avail_out = write_size;
      deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
      file_.write(packed_.view().substr(0, write_size - stream_.avail_out));
    } while (stream_.avail_out == 0);
  }

 private:
  File& file_;
  z_stream stream_{};
  Buffer packed_;
};

void fill_file(File& file, Compression compression, FunctionRef<void(WriteBytes)> fill) {
  std::optional<GzipWriter> gzip;
  if (compression == Compression::Gzip) gzip.emplace(file);
  Buffer pending;
  const auto flush = [&](bool is_last) {
    gzip ? gzip->write(pending.view(), is_last) : file.write(pending.view());
    pending.clear();
  };
  fill([&](std::string_view bytes) {
    pending.append(bytes);
    if (pending.size() >= write_size) flush(false);
  });
  flush(true);
}

}  // namespace

void write_file(const std::string& path, Compression compression, FunctionRef<void(WriteBytes)> fill) {
  if (path != "-") return replace_file(path, [&](File& file) { fill_file(file, compression, fill); });
  File output = File::standard_output();
  fill_file(output, compression, fill);
}

}  // namespace docfold::api
