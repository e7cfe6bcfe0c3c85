#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

/// Which files an import reads, and what their names say.
namespace docfold::api {

enum class FileType { Json, Bson, Csv, Tsv };

/// Gets a line that the user should see, about something that was left out.
using Notice = std::function<void(const std::string&)>;

/// By the extension, under any suffix of compression or rotation: "app.json.1.gz" is JSON.
std::optional<FileType> type_of_file(const std::string& path);

/// Puts the files under each folder, and the matches of each pattern, in their place, with "9" before "10". Hidden
/// files are left out. So are those whose names give no type, unless `takes_any_name` or no name in the folder does.
std::vector<std::string> list_files(std::span<const std::string> paths, bool takes_any_name, const Notice& notice);

/// The collection that a file or a folder is named after.
std::string collection_for(const std::string& path);

}  // namespace docfold::api
