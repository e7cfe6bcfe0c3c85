#include "api/files/dump/folder.h"

#include <sha1.h>

#include <algorithm>
#include <array>
#include <map>

#include "api/files/chunks.h"
#include "api/files/dump/metadata.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view data_suffix = ".bson";
constexpr std::string_view metadata_suffix = ".metadata.json";

/// mongodump escapes the name of a file as the query of a URL.
std::string unescaped(std::string_view text) {
  std::string name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string byte = text[at] == '%' ? from_hex(text.substr(at + 1, 2)).value_or("") : "";
    if (byte.empty()) {
      name += text[at] == '+' ? ' ' : text[at];
    } else {
      name += byte;
      at += 2;
    }
  }
  return name;
}

/// A name that would be too long for a file ends in its hash, and mongorestore then takes the one in the metadata.
std::string file_stem(std::string_view collection) {
  constexpr std::size_t longest_stem = 238;
  std::string stem = percent_encode(collection);
  if (stem.size() <= longest_stem) return stem;
  // Old tools know no hashes, but the letters outside ASCII need no escaping.
  std::string shorter;
  for (const char& byte : collection)
    shorter += is_ascii({&byte, 1}) ? percent_encode({&byte, 1}) : std::string(1, byte);
  if (shorter.size() <= longest_stem) return shorter;
  SHA1_CTX hash;
  std::array<std::uint8_t, SHA1_DIGEST_LENGTH> digest;
  SHA1Init(&hash);
  SHA1Update(&hash, reinterpret_cast<const std::uint8_t*>(collection.data()), collection.size());
  SHA1Final(digest.data(), &hash);
  std::string ending = "%24" + to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
  std::erase(ending, '=');
  std::ranges::replace(ending, '+', '-');
  std::ranges::replace(ending, '/', '_');
  return stem.substr(0, longest_stem - ending.size()) + ending;
}

std::string read_metadata_file(const std::string& path) {
  const InputFile file(path);
  Buffer text;
  if (Unpacker(file).read(text, bson::max_document_size) == bson::max_document_size)
    fail(ErrorCode::Overflow, "{} is over the limit of {} MiB", path, bson::max_document_size >> 20);
  return std::string(text.view());
}

/// The files of one collection. Either may be missing.
struct CollectionFiles {
  std::string data;
  std::string metadata;
};

/// By their stem.
std::map<std::string, CollectionFiles> list_folder(const fs::path& folder, Compression preferred) {
  std::map<std::string, CollectionFiles> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = unpacked_name(entry.path());
    const bool is_data = name.ends_with(data_suffix);
    if (entry.is_directory() || name.starts_with('.') || (!is_data && !name.ends_with(metadata_suffix))) continue;
    CollectionFiles& files = found[name.substr(0, name.size() - (is_data ? data_suffix : metadata_suffix).size())];
    std::string& path = is_data ? files.data : files.metadata;
    const bool is_packed = name != entry.path().filename();
    if (path.empty() || is_packed == (preferred == Compression::Gzip)) path = entry.path();
  }
  return found;
}

DumpedCollection read_collection(const std::string& database, const std::string& stem, const CollectionFiles& files) {
  DumpedCollection dumped{database, unescaped(stem)};
  if (!files.data.empty()) dumped.documents.emplace(files.data);
  if (!files.metadata.empty()) dumped.metadata = read_metadata_file(files.metadata);
  // Old tools escaped nothing, and new ones shorten long names.
  if (dumped.collection != stem) dumped.collection = name_in_metadata(dumped).value_or(dumped.collection);
  return dumped;
}

/// Before MongoDB 2.2 there was no metadata, and a database's indexes were the documents of `system.indexes`.
void adopt_old_indexes(const InputFile& system_indexes, std::vector<DumpedCollection>& collections) {
  std::map<std::string, std::string> lists;
  const std::unique_ptr<Format> format = bson_format();
  const auto add = [&](bson::View index, std::size_t /*offset*/) {
    const std::string_view owner = index["ns"].is(bson::Type::String) ? index["ns"].as_string() : "";
    std::string& list = lists[std::string(owner.substr(owner.find('.') + 1))];
    list += (list.empty() ? "" : ",") + bson::to_json(index.value());
  };
  ChunkReader(system_indexes, *format, "").read_all(1, [&](const InputChunk& chunk, unsigned /*worker*/) {
    format->parse(chunk.text.view(), chunk.is_last, add, [](const RecordError& error) { throw error; });
  });
  for (DumpedCollection& dumped : collections) {
    if (dumped.metadata.empty()) dumped.metadata = fmt::format(R"({{"indexes":[{}]}})", lists[dumped.collection]);
  }
}

std::vector<DumpedCollection> read_database(const std::string& database,
                                            const std::map<std::string, CollectionFiles>& files) {
  std::vector<DumpedCollection> collections;
  for (const auto& [stem, paths] : files) collections.push_back(read_collection(database, stem, paths));
  if (const auto old = files.find("system.indexes"); old != files.end() && !old->second.data.empty())
    adopt_old_indexes(InputFile(old->second.data), collections);
  return collections;
}

std::string database_named_after(const fs::path& folder) {
  const fs::path name = (folder / "").parent_path().filename();
  return name.empty() || name == "." || name == ".." ? "test" : name.string();
}

}  // namespace

std::vector<DumpedCollection> read_dump_folder(const fs::path& folder, const std::string& database,
                                               Compression preferred, const Notice& notice) {
  std::vector<DumpedCollection> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory()) continue;
    std::ranges::move(read_database(entry.path().filename(), list_folder(entry.path(), preferred)),
                      std::back_inserter(found));
  }
  std::map<std::string, CollectionFiles> loose = list_folder(folder, preferred);
  if (!found.empty() && loose.erase("oplog") > 0)
    notice("skipped oplog.bson, since replaying writes that came during the dump is not supported");
  if (found.empty() || !database.empty()) {
    std::ranges::move(read_database(database.empty() ? database_named_after(folder) : database, loose),
                      std::back_inserter(found));
  } else {
    for (const auto& [stem, files] : loose)
      notice(
          fmt::format("skipped {}, which is in no database's folder; restore it by itself", (folder / stem).string()));
  }
  return found;
}

DumpedCollection read_dump_file(const fs::path& file) {
  const std::string stem = fs::path(unpacked_name(file)).stem();
  CollectionFiles files{file};
  for (const char* packing : {".gz", ""}) {
    const fs::path beside = file.parent_path() / fmt::format("{}{}{}", stem, metadata_suffix, packing);
    if (std::error_code too_long; fs::exists(beside, too_long)) files.metadata = beside;
  }
  return read_collection(database_named_after(file.parent_path().empty() ? "." : file.parent_path()), stem, files);
}

void write_to_folder(const fs::path& folder, const DumpedCollection& dumped, DocumentSource documents,
                     Compression compression) {
  create_private_folder(folder / dumped.database);
  const auto path = [&](std::string_view suffix) {
    return fmt::format("{}{}{}", (folder / dumped.database / file_stem(dumped.collection)).string(), suffix,
                       compression == Compression::Gzip ? ".gz" : "");
  };
  write_file(path(data_suffix), compression,
             [&](WriteBytes write) { documents([&](bson::View document) { write(document.bytes()); }); });
  write_file(path(metadata_suffix), compression, [&](WriteBytes write) { write(dumped.metadata); });
}

}  // namespace docfold::api
