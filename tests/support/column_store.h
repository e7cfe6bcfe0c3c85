#pragma once

#include <thread>

#include "tests/support/testing.h"

namespace docfold::testing {

enum class ColumnState {
  Absent,
  Fresh,
  /// Some documents have been changed, inserted and deleted since the columns were built.
  Stale,
  /// As Stale, while one thread keeps writing documents again as they are, and the store's own keeps rebuilding.
  Rebuilding,
};

inline constexpr ColumnState column_states[] = {ColumnState::Absent, ColumnState::Fresh, ColumnState::Stale,
                                                ColumnState::Rebuilding};

/// A store whose "input" has these documents, with tiny segments in this state. Their `_id`s count from 0.
class ColumnStore : public TestStore {
 public:
  ColumnStore(std::vector<bson::OwnedDocument> documents, ColumnState state, std::uint64_t segment_rows = 60);

 private:
  void load_stale(std::uint64_t segment_rows);
  /// In one transaction.
  void write_again(bson::View document);

  std::vector<bson::OwnedDocument> documents_;
  std::jthread writer_;
};

/// So many documents, each like one of `kinds` but for its `_id`. Those count from 0.
std::vector<bson::OwnedDocument> copies(std::span<const bson::OwnedDocument> kinds, std::size_t count, Dice& dice);

}  // namespace docfold::testing
