#include "storage/cursors.h"

#include "lib/query/text/score.h"
#include "storage/resumable_cursor.h"
#include "storage/sort/sorter.h"

namespace docfold::storage {
namespace {

constexpr std::size_t spool_memory = 32 << 20;

/// Moves the cursor on, and copies its record.
bool take_next(RecordCursor& cursor, Record& record) {
  if (!cursor.next()) return false;
  record = cursor.record();
  return true;
}

}  // namespace

CursorPointer owning(std::shared_ptr<const void> owner, CursorPointer cursor) {
  struct Owned {
    std::shared_ptr<const void> owner;
    CursorPointer cursor;
  };
  return make_cursor([owned = Owned{std::move(owner), std::move(cursor)}](Record& record) {
    return take_next(*owned.cursor, record);
  });
}

CursorPointer window(CursorPointer documents, std::uint64_t skip, std::optional<std::uint64_t> limit) {
  if (skip == 0 && !limit) return documents;
  return make_cursor(
      [documents = std::move(documents), skip, left = limit.value_or(UINT64_MAX)](Record& record) mutable {
        for (; skip > 0; --skip) {
          if (!documents->next()) return false;
        }
        if (left == 0) return false;
        --left;
        return take_next(*documents, record);
      });
}

CursorPointer project(const query::Projection& projection, CursorPointer documents) {
  if (projection.is_identity()) return documents;
  return make_resumable_cursor(
      [projection, documents = std::move(documents), evaluation = query::Evaluation()](Record& record) mutable {
        if (!documents->next()) return false;
        record.value = projection.apply(documents->document(), evaluation).bytes();
        return true;
      });
}

CursorPointer without_scores(CursorPointer documents) {
  return make_resumable_cursor([documents = std::move(documents), bytes = Buffer()](Record& record) mutable {
    if (!documents->next()) return false;
    bytes.clear();
    query::with_score(documents->document(), {})(bytes);
    record.value = bytes.view();
    return true;
  });
}

CursorPointer spool(RecordCursor& documents, const std::string& folder) {
  struct Kept {
    SpillFile spill;
    RunSet runs = {};
  };
  const std::shared_ptr<Kept> kept(new Kept{SpillFile(folder)});
  Sorter sorter(kept->spill, memory_for_cursor(spool_memory));
  constexpr std::string_view same_key = "-";  // records with equal keys keep their order
  while (documents.next()) sorter.add({same_key, documents.record().value});
  kept->runs = RunSet({&sorter, 1}, kept->spill, {});
  return owning(kept, kept->runs.open());
}

CursorPointer matching(CursorPointer documents, query::Filter filter, const Interrupt& interrupt) {
  if (filter.matches_all()) return documents;
  return make_resumable_cursor([input = std::move(documents), filter = std::move(filter),
                                poll = InterruptPoll(interrupt)](Record& record) mutable {
    do {
      poll.tick();
      if (!input->next()) return false;
    } while (!filter.matches(input->document()));
    record = input->record();
    return true;
  });
}

}  // namespace docfold::storage
