#pragma once

#include <filesystem>

#include "api/files/dump/dumped.h"
#include "api/files/file_list.h"
#include "api/files/output.h"

/// mongodump's folders: FOLDER/database/collection.bson, with collection.metadata.json beside it, and each perhaps
/// with ".gz" after its name.
namespace docfold::api {

/// Lists a whole dump, or the folder of one database, which is then `database` or else named after the folder. Where
/// a file is there both compressed and not, it takes the `preferred` one.
std::vector<DumpedCollection> read_dump_folder(const std::filesystem::path& folder, const std::string& database,
                                               Compression preferred, const Notice& notice);

/// One collection's .bson file, with the metadata beside it. It is named after the file and its folder.
DumpedCollection read_dump_file(const std::filesystem::path& file);

/// Each file replaces an earlier one only once it is whole.
void write_to_folder(const std::filesystem::path& folder, const DumpedCollection& dumped, DocumentSource documents,
                     Compression compression);

}  // namespace docfold::api
