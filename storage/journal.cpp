#include "storage/journal.h"

#include <algorithm>

#include "storage/layout.h"
#include "storage/transaction.h"

namespace docfold::storage {
namespace {

constexpr std::uint64_t fewest_kept = 256;
/// Following one change costs a view about as much as mapping this many documents afresh.
constexpr std::uint64_t cost_of_change = 16;
constexpr std::uint64_t fewest_milestones = 4;
/// It sorts after every record, and spares each trim from wading through those that earlier ones deleted.
constexpr std::string_view oldest_key = "oldest";

std::uint64_t changes_worth_keeping(std::uint64_t documents) {
  return std::max(fewest_kept, documents / cost_of_change);
}

void trim(WriteTransaction& transaction, RangeId journal, std::uint64_t before) {
  const Snapshot committed(transaction.store());
  std::string oldest = layout::ordered(0);
  if (std::string stored; committed.get(journal, oldest_key, stored)) oldest = stored;
  if (oldest >= layout::ordered(before)) return;
  for (const CursorPointer old = committed.scan(journal, {oldest, layout::ordered(before)}); old->next();)
    transaction.erase(journal, old->record().key);
  transaction.put(journal, oldest_key, layout::ordered(before));
}

}  // namespace

std::uint64_t JournalRecord::write(WriteTransaction& transaction, RangeId documents, Counts counts) const {
  const RangeId journal = layout::journal_of(documents);
  const std::uint64_t start = counts.journal_end;
  const std::uint64_t end = start + count_ + (broken_ ? 1 : 0);
  const std::uint64_t kept = changes_worth_keeping(counts.documents);
  if (!broken_ && count_ <= kept) transaction.put(journal, layout::ordered(start), id_keys_.view());
  if (start / fewest_kept != end / fewest_kept && end > kept) trim(transaction, journal, end - kept);
  return end;
}

std::uint64_t journal_end(const Reader& reader, const CollectionEntry& collection) {
  return reader.counts(collection.id).journal_end;
}

bool passes_milestone(std::uint64_t start, Counts now) {
  const std::uint64_t spacing = std::bit_floor(changes_worth_keeping(now.documents) / fewest_milestones);
  return start / spacing != now.journal_end / spacing;
}

std::uint64_t for_each_change(const Reader& reader, const CollectionEntry& collection, std::uint64_t position,
                              FunctionRef<void(std::uint64_t number, std::string_view id_key)> visit) {
  const std::uint64_t end = journal_end(reader, collection);
  std::uint64_t whole_from = position;
  std::uint64_t next = position;
  const CursorPointer records =
      reader.scan(layout::journal_of(collection.id), {layout::ordered(position), layout::ordered(end)});
  while (records->next()) {
    const std::uint64_t first = load_ordered(records->record().key.data());
    if (first != next) whole_from = first;
    next = first;
    const std::string_view listed = records->record().value;
    for (const char* at = listed.begin(); at != listed.end(); ++next) visit(next, take_sized(at));
  }
  return next == end ? whole_from : end;
}

std::optional<std::vector<std::string>> changed_since(const Reader& reader, const CollectionEntry& collection,
                                                      std::uint64_t position) {
  const auto [documents, end] = reader.counts(collection.id);
  if (end - position > changes_worth_keeping(documents)) return std::nullopt;
  std::vector<std::string> id_keys;
  const auto keep = [&](std::uint64_t /*number*/, std::string_view id_key) { id_keys.emplace_back(id_key); };
  if (for_each_change(reader, collection, position, keep) != position) return std::nullopt;
  std::ranges::sort(id_keys);
  id_keys.erase(std::unique(id_keys.begin(), id_keys.end()), id_keys.end());
  return id_keys;
}

}  // namespace docfold::storage
