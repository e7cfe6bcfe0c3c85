#pragma once

#include <list>
#include <mutex>
#include <set>

#include "storage/reader.h"

namespace docfold::storage {

/// What an optimistic transaction has read. Many threads may note reads at once.
///
/// Writers keep no account of what they change. Instead a commit reads all of this again, as it was and as it is, and
/// compares. That costs what the reading did, and an idle transaction costs others nothing.
class ReadSet {
 public:
  void note_key(RangeId range, std::string_view key);
  void note_name(const Namespace& name);
  /// Notes as much of the keys as the cursor comes to read. It borrows this.
  CursorPointer watch(RangeId range, const bson::KeyRange& keys, Direction direction, CursorPointer cursor);

  /// Of the collections that were looked for, whether or not they were there.
  std::vector<Namespace> names() const { return {names_.begin(), names_.end()}; }
  /// Whether each read would give the same in both.
  bool is_the_same_in(const Reader& then, const Reader& now) const;

 private:
  struct ReadStretch {
    RangeId range;
    bson::KeyRange keys;
    bool has_begun = false;
  };

  std::mutex mutex_;
  std::set<std::pair<RangeId, std::string>> keys_;
  std::list<ReadStretch> stretches_;
  std::set<Namespace> names_;
};

}  // namespace docfold::storage
