#include "api/files/file_list.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "api/files/input.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, FileType> extensions[] = {
    {".json", FileType::Json}, {".jsonl", FileType::Json}, {".ndjson", FileType::Json}, {".log", FileType::Json},
    {".bson", FileType::Bson}, {".csv", FileType::Csv},    {".tsv", FileType::Tsv},     {".tab", FileType::Tsv}};

void sort_naturally(std::vector<std::string>& paths) {
  std::ranges::sort(paths,
                    [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
}

std::vector<std::string> files_under(const std::string& folder, bool takes_any_name, const Notice& notice) {
  std::vector<std::string> files;
  for (auto entry = fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (files.empty()) fail(ErrorCode::FileNotOpen, "the folder {} has no files", folder);
  sort_naturally(files);
  const auto has_type = [](const std::string& file) { return type_of_file(file).has_value(); };
  if (takes_any_name || std::ranges::none_of(files, has_type)) return files;
  std::erase_if(files, [&](const std::string& file) {
    if (!has_type(file)) notice(fmt::format("left out {}, whose name gives no type; with --type, all are read", file));
    return !has_type(file);
  });
  return files;
}

/// A pattern that matches nothing stands for itself.
std::vector<std::string> matches_of(const std::string& pattern) {
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> freed(&found, globfree);
  if (fs::exists(pattern) || glob(pattern.c_str(), GLOB_TILDE | GLOB_NOSORT, nullptr, &found) != 0) return {pattern};
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  sort_naturally(paths);
  return paths;
}

}  // namespace

std::optional<FileType> type_of_file(const std::string& path) {
  std::string name = ascii_lower_case(unpacked_name(path));
  name.erase(name.find_last_not_of("0123456789.-_") + 1);
  for (const auto& [extension, type] : extensions) {
    if (name.ends_with(extension)) return type;
  }
  return std::nullopt;
}

std::vector<std::string> list_files(std::span<const std::string> paths, bool takes_any_name, const Notice& notice) {
  std::vector<std::string> files;
  translating_file_errors([&] {
    for (const std::string& given : paths) {
      for (const std::string& path : matches_of(given)) {
        std::ranges::move(fs::is_directory(path) ? files_under(path, takes_any_name, notice) : std::vector{path},
                          std::back_inserter(files));
      }
    }
  });
  return files;
}

std::string collection_for(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(path, missing) ? fs::canonical(path).filename() : fs::path(unpacked_name(path)).stem();
}

}  // namespace docfold::api
