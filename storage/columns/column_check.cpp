#include "storage/columns/column_check.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "storage/columns/column_directory.h"
#include "storage/columns/stored_columns.h"

namespace docfold::storage {
namespace {

void check_segment(const ColumnStretch& stretch, columns::Segment& segment, RecordCursor& stored, InterruptPoll& poll) {
  const auto has_changed = [&](std::string_view id_key) {
    return std::ranges::binary_search(stretch.changed, id_key, std::less<>());
  };
  const auto next_unchanged = [&] {
    while (stored.next()) {
      if (!has_changed(stored.record().key)) return true;
    }
    return false;
  };
  const columns::Selection everything = segment.select(query::PathSet::everything());
  Buffer scratch;
  for (std::size_t row = 0; row < segment.rows(); ++row) {
    poll.tick();
    const bson::View document = everything.document(row, scratch);
    const bson::ValueView id = document.front().value;
    if (has_changed(bson::key_of(id))) continue;
    if (!next_unchanged() || stored.record().value != document.bytes())
      fail(ErrorCode::BadValue, "they disagree with the documents at _id {}", bson::describe(id));
  }
  if (next_unchanged()) fail(ErrorCode::BadValue, "they lack _id {}", bson::describe(stored.document().front().value));
}

}  // namespace

void check_columns(const Snapshot& snapshot, const CollectionEntry& collection, InterruptPoll& poll) {
  read_directory(snapshot, collection);  // a scan passes over its damage in silence
  std::string why_not;
  const std::shared_ptr<const StoredColumns> columns = StoredColumns::open(snapshot, collection, why_not);
  if (!columns) return;
  for (std::size_t number = 0; number < columns->stretches().size(); ++number) {
    const ColumnStretch& stretch = columns->stretches()[number];
    if (stretch.has_segment)
      check_segment(stretch, *columns->segment(number), *snapshot.scan(collection.id, stretch.keys), poll);
  }
}

}  // namespace docfold::storage
