#include "api/files/format.h"
#include "lib/bson/validate.h"

namespace docfold::api {
namespace {

/// The size that the document at the start says it has. Nothing if that cannot be right.
std::optional<std::size_t> stated_size(std::string_view bytes) {
  const std::size_t size = bytes.size() >= 4 ? load<std::uint32_t>(bytes.data()) : bytes.size() + 5;
  return size >= 5 && size <= bson::max_document_size ? std::optional(size) : std::nullopt;
}

class BsonFormat final : public Format {
 public:
  bool is_text() const override { return false; }

  std::size_t cut(std::string_view bytes) const override {
    for (std::size_t at = 0;;) {
      const std::optional<std::size_t> size = stated_size(bytes.substr(at));
      if (!size || *size > bytes.size() - at) return size ? at : bytes.size();
      at += *size;
    }
  }

  void parse(std::string_view chunk, bool /*is_last*/, Accept accept, Reject reject) const override {
    for (std::size_t at = 0; at < chunk.size();) {
      const std::size_t size = stated_size(chunk.substr(at)).value_or(SIZE_MAX);
      // Nothing after a wrong length can be found, so this one cannot be skipped.
      if (size > chunk.size() - at)
        throw RecordError(ErrorCode::InvalidBSON,
                          "a document's length is wrong or over 16 MiB, or the file is cut short", at);
      try {
        accept(bson::validate(chunk.substr(at, size)), at);
      } catch (const Error& error) {
        reject({error.code(), error.what(), at});
      }
      at += size;
    }
  }
};

}  // namespace

std::unique_ptr<Format> bson_format() { return std::make_unique<BsonFormat>(); }

}  // namespace docfold::api
