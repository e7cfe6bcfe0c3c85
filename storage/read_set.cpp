#include "storage/read_set.h"

#include <algorithm>

namespace docfold::storage {
namespace {

bool have_same_records(RecordCursor& a, RecordCursor& b) {
  while (a.next()) {
    if (!b.next() || a.record().key != b.record().key || a.record().value != b.record().value) return false;
  }
  return !b.next();
}

/// Leaves out what upkeep changes behind every transaction's back: columns, and the ranges of a view.
bson::OwnedDocument definition_of(CollectionEntry collection) {
  collection.columns = {};
  if (collection.view) collection.id = collection.view->emitted = collection.view->values = {};
  return collection.encode();
}

bool is_same_collection(const CollectionPointer& then, const CollectionPointer& now) {
  if (then == now || !then || !now) return then == now;
  return definition_of(*then).view().bytes() == definition_of(*now).view().bytes();
}

}  // namespace

void ReadSet::note_key(RangeId range, std::string_view key) {
  const std::lock_guard lock(mutex_);
  keys_.emplace(range, key);
}

void ReadSet::note_name(const Namespace& name) {
  const std::lock_guard lock(mutex_);
  names_.insert(name);
}

CursorPointer ReadSet::watch(RangeId range, const bson::KeyRange& keys, Direction direction, CursorPointer cursor) {
  const std::lock_guard lock(mutex_);
  return make_cursor([&read = stretches_.emplace_back(ReadStretch{range, keys}), keys, direction,
                      cursor = std::move(cursor)](Record& record) {
    read.has_begun = true;
    if (!cursor->next()) {
      read.keys = keys;
      return false;
    }
    record = cursor->record();
    if (direction == Direction::Forward) {
      read.keys.end.assign(record.key).push_back('\0');
    } else {
      read.keys.begin = record.key;
    }
    return true;
  });
}

bool ReadSet::is_the_same_in(const Reader& then, const Reader& now) const {
  const auto same_name = [&](const Namespace& name) { return is_same_collection(then.find(name), now.find(name)); };
  std::string before;
  std::string after;
  const auto same_key = [&](const std::pair<RangeId, std::string>& read) {
    const bool was_there = then.get(read.first, read.second, before);
    return was_there == now.get(read.first, read.second, after) && (!was_there || before == after);
  };
  const auto same_stretch = [&](const ReadStretch& read) {
    return !read.has_begun || have_same_records(*then.scan(read.range, read.keys), *now.scan(read.range, read.keys));
  };
  // The names come first, since a range that has been dropped cannot be read.
  return std::ranges::all_of(names_, same_name) && std::ranges::all_of(keys_, same_key) &&
         std::ranges::all_of(stretches_, same_stretch);
}

}  // namespace docfold::storage
