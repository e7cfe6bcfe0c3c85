#include "lib/base/hash.h"
#include "lib/js/standard/date.h"
#include "mr/view/view.h"
#include "storage/journal.h"
#include "storage/transaction.h"

namespace docfold::mr::view {
namespace {

/// In the range `values`, before every key.
constexpr std::string_view basis_key("\0", 1);

/// Raise it with any change to what blocks.h and stages.h describe, and every view is built again.
constexpr std::uint64_t layout_of_ranges = 3;

std::uint64_t hash_surroundings(const storage::Reader& reader, const std::string& database) {
  Buffer bytes(DOCFOLD_VERSION);
  bytes.append_number(layout_of_ranges);
  // Winter and summer, decades apart, tell nearly all zones from each other.
  for (const double year : {1975, 1995, 2010, 2025}) {
    for (const double month : {0, 6})
      bytes.append_number(js::local_offset(js::make_time({year, month, 1}, js::Zone::Utc)));
  }
  if (const storage::CollectionPointer scripts = reader.find({database, "system.js"})) {
    for (const storage::CursorPointer cursor = reader.scan(scripts->id); cursor->next();)
      bytes.append(cursor->record().value);
  }
  return hash_bytes(bytes.view());
}

}  // namespace

std::optional<Basis> Basis::of_view(const storage::Reader& reader, const storage::CollectionEntry& view) {
  std::string stored;
  if (view.view->values == storage::RangeId{} || !reader.get(view.view->values, basis_key, stored)) return std::nullopt;
  return load<Basis>(stored.data());
}

Basis Basis::of_source(const storage::Reader& reader, const storage::Namespace& source) {
  const storage::CollectionPointer found = reader.find(source);
  return found ? Basis{found->id, storage::journal_end(reader, *found), hash_surroundings(reader, source.database)}
               : Basis{};
}

void Basis::record(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view) const {
  upkeep.put(view.view->values, basis_key, {reinterpret_cast<const char*>(this), sizeof *this});
}

}  // namespace docfold::mr::view
