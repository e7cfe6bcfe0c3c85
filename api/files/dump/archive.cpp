// After a signature, an archive is blocks of BSON documents, each block ended by a length of -1. The first block has a
// header, and then a document for each collection. Every later block has a header that names a collection, and some
// of its documents; those of several collections are interleaved. A collection's last header has its checksum.
#include "api/files/dump/archive.h"

#include <lzma.h>

#include <map>

#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/options.h"
#include "lib/bson/validate.h"

namespace docfold::api {
namespace {

constexpr std::string_view signature = "\x6D\xE2\x99\x81";
constexpr std::string_view block_end = "\xFF\xFF\xFF\xFF";

/// It is the CRC-64 of xz.
std::uint64_t extend_checksum(std::uint64_t checksum, std::string_view bytes) {
  return lzma_crc64(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), checksum);
}

class ArchiveReader {
 public:
  ArchiveReader(const InputFile& file, const std::string& folder, const Interrupt& interrupt)
      : file_(file), bytes_(file), spool_(std::make_shared<File>(File::anonymous(folder))), interrupt_(interrupt) {}

  std::vector<DumpedCollection> read(FunctionRef<bool(const DumpedCollection&)> wanted) {
    bytes_.read(document_, signature.size());
    if (document_.view() != signature)
      fail(ErrorCode::UnsupportedFormat, "{} is not an archive from mongodump", file_.name());
    read_list(wanted);
    while (next(true)) read_block();
    std::vector<DumpedCollection> collections;
    for (auto& [name, entry] : entries_) {
      if (!entry.is_whole && !is_only_a_definition(entry)) fail_damaged(name + " has no end");
      if (!entry.is_wanted) continue;
      entry.dumped.documents.emplace(fmt::format("{} in {}", name, file_.name()), spool_, std::move(entry.extents));
      collections.push_back(std::move(entry.dumped));
    }
    return collections;
  }

 private:
  struct ArchiveEntry {
    DumpedCollection dumped;
    bool is_wanted = false;
    std::vector<InputFile::Extent> extents = {};
    std::uint64_t checksum = 0;
    bool is_whole = false;
  };

  /// A view or a time series need have no blocks under its own name.
  static bool is_only_a_definition(const ArchiveEntry& entry) {
    return entry.dumped.metadata.contains(R"("viewOn")") || entry.dumped.metadata.contains(R"("timeseries")");
  }

  [[noreturn]] void fail_damaged(std::string_view reason) const {
    fail(ErrorCode::FailedToParse, "the archive {} is damaged or cut short: {}", file_.name(), reason);
  }

  /// Reads a document. False at the end of a block, or where it `may_end`, at that of the archive.
  bool next(bool may_end = false) {
    document_.clear();
    const std::size_t got = bytes_.read(document_, bson::length_size);
    if (may_end ? got == 0 : document_.view() == block_end) return false;
    if (got < bson::length_size) fail_damaged("it ends within a block");
    const std::size_t size = load<std::uint32_t>(document_.data());
    if (size < bson::empty_document_size || size > 2 * bson::max_document_size) fail_damaged("a length is wrong");
    if (bytes_.read(document_, size - got) < size - got) fail_damaged("it ends within a document");
    return true;
  }

  ArchiveEntry& entry_named_by(bson::Options& header) {
    DumpedCollection named{std::string(header.string("db").value_or("")),
                           std::string(header.required_string("collection"))};
    return entries_.try_emplace(named.full_name(), ArchiveEntry{named}).first->second;
  }

  void read_list(FunctionRef<bool(const DumpedCollection&)> wanted) {
    if (!next()) fail_damaged("it has no header");
    while (next()) {
      bson::Options listed("an archive's list", bson::validate(document_.view()));
      ArchiveEntry& entry = entry_named_by(listed);
      entry.dumped.metadata = listed.string("metadata").value_or("");
      entry.is_wanted = wanted(entry.dumped);
    }
  }

  void read_block() {
    constexpr std::size_t write_size = 1 << 20;
    bson::Options header("an archive's block", bson::validate(document_.view()));
    ArchiveEntry& entry = entry_named_by(header);
    entry.is_whole = header.flag("EOF");
    const auto stated_checksum = static_cast<std::uint64_t>(header.integer("CRC").value_or(0));
    Buffer pending;
    const auto flush = [&] {
      interrupt_.check();
      if (entry.is_wanted && !pending.empty()) {
        entry.extents.push_back({spool_->size(), pending.size()});
        spool_->write(pending.view());
      }
      entry.checksum = extend_checksum(entry.checksum, pending.view());
      pending.clear();
    };
    while (next()) {
      pending.append(document_.view());
      if (pending.size() >= write_size) flush();
    }
    flush();
    if (entry.is_whole && entry.checksum != stated_checksum)
      fail_damaged(fmt::format("the checksum of {} is wrong", entry.dumped.full_name()));
  }

  const InputFile& file_;
  Unpacker bytes_;
  std::shared_ptr<File> spool_;
  const Interrupt& interrupt_;
  Buffer document_;
  std::map<std::string, ArchiveEntry> entries_;
};

void write_header(WriteBytes write, const DumpedCollection& dumped, std::optional<std::uint64_t> final_checksum) {
  write(bson::make_document([&](bson::Builder& out) {
          out.add("db", dumped.database).add("collection", dumped.collection).add("EOF", final_checksum.has_value());
          out.add("CRC", static_cast<std::int64_t>(final_checksum.value_or(0)));
        })
            .view()
            .bytes());
}

}  // namespace

bool is_archive(const InputFile& file) {
  Buffer start;
  Unpacker(file).read(start, signature.size());
  return start.view() == signature;
}

std::vector<DumpedCollection> read_archive(const InputFile& file, FunctionRef<bool(const DumpedCollection&)> wanted,
                                           const std::string& folder, const Interrupt& interrupt) {
  return ArchiveReader(file, folder, interrupt).read(wanted);
}

void write_archive_start(WriteBytes write, std::span<const DumpedCollection> collections) {
  write(signature);
  const bson::OwnedDocument header = bson::make_document([](bson::Builder& out) {
    out.add("concurrent_collections", 1).add("version", "0.1").add("server_version", "4.2.0");
    out.add("tool_version", "docfold " DOCFOLD_VERSION);
  });
  write(header.view().bytes());
  for (const DumpedCollection& dumped : collections) {
    const bson::OwnedDocument listed = bson::make_document([&](bson::Builder& out) {
      out.add("db", dumped.database).add("collection", dumped.collection).add("metadata", dumped.metadata);
      out.add("size", 0).add("type", "collection");
    });
    write(listed.view().bytes());
  }
  write(block_end);
}

void write_to_archive(WriteBytes write, const DumpedCollection& dumped, DocumentSource documents) {
  std::uint64_t checksum = 0;
  write_header(write, dumped, std::nullopt);
  documents([&](bson::View document) {
    checksum = extend_checksum(checksum, document.bytes());
    write(document.bytes());
  });
  write(block_end);
  write_header(write, dumped, checksum);
  write(block_end);
}

}  // namespace docfold::api
