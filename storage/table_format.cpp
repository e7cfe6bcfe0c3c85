#include "storage/table_format.h"

#include <fcntl.h>

#include <array>
#include <bit>
#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/file.h"

namespace docfold::storage {
namespace {

/// In every format, a table ends with its format's number and then this.
constexpr std::uint64_t table_magic = 0x88E2'41B7'85F4'CFF7;

/// Zero if the file is unfinished or unreadable, which RocksDB reports if it needs the file.
std::uint32_t format_of(const std::string& path) {
  std::array<char, sizeof table_format + sizeof table_magic> end{};
  try {
    const File file(path, O_RDONLY);
    if (file.size() < end.size()) return 0;
    file.read_at(file.size() - end.size(), end.data(), end.size());
  } catch (const Error&) {
    return 0;
  }
  return load<std::uint64_t>(end.data() + sizeof table_format) == table_magic ? load<std::uint32_t>(end.data()) : 0;
}

/// No checksum covers the number, so damage can raise it too. A number is taken for damage if RocksDB will never reach
/// it, or if it is both far off and one flipped bit away from ours. In doubt it is a format, since a repair would drop
/// the table.
bool is_newer_format(std::uint32_t format) {
  constexpr std::uint32_t far_off = 16;
  constexpr std::uint32_t out_of_reach = 128;
  const bool is_damage = format >= out_of_reach || (format >= far_off && std::has_single_bit(format ^ table_format));
  return format > table_format && !is_damage;
}

}  // namespace

void refuse_newer_tables(const std::string& folder) {
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (path.extension() != ".sst") continue;
    if (const std::uint32_t format = format_of(path); is_newer_format(format)) {
      fail(ErrorCode::UnsupportedFormat,
           "{} has table format {}, and this docfold reads up to format {}. Dump the store with the newer docfold that "
           "wrote it, and restore that",
           path.string(), format, table_format);
    }
  }
}

}  // namespace docfold::storage
