#include "storage/cursors.h"

#include "storage/sort/sorter.h"

namespace docfold::storage {
namespace {

constexpr std::size_t spool_memory = 32 << 20;

}  // namespace

CursorPointer owning(std::shared_ptr<const void> owner, CursorPointer cursor) {
  struct Owned {
    std::shared_ptr<const void> owner;
    CursorPointer cursor;
  };
  return make_cursor([owned = Owned{std::move(owner), std::move(cursor)}](Record& record) {
    return owned.cursor->next() && (record = owned.cursor->record(), true);
  });
}

CursorPointer window(CursorPointer documents, std::uint64_t skip, std::optional<std::uint64_t> limit) {
  if (skip == 0 && !limit) return documents;
  return make_cursor(
      [documents = std::move(documents), skip, left = limit.value_or(UINT64_MAX)](Record& record) mutable {
        for (; skip > 0; --skip) {
          if (!documents->next()) return false;
        }
        return left-- > 0 && documents->next() && (record = documents->record(), true);
      });
}

CursorPointer project(const query::Projection& projection, CursorPointer documents) {
  if (projection.is_identity()) return documents;
  return make_cursor(
      [projection, documents = std::move(documents), evaluation = query::Evaluation()](Record& record) mutable {
        return documents->next() && (record.value = projection.apply(documents->document(), evaluation).bytes(), true);
      });
}

CursorPointer spool(Cursor& documents, const std::string& folder) {
  struct Kept {
    SpillFile spill;
    RunSet runs = {};
  };
  const std::shared_ptr<Kept> kept(new Kept{SpillFile(folder)});
  Sorter sorter(kept->spill, spool_memory);
  while (documents.next()) sorter.add({"-", documents.record().value});
  kept->runs = RunSet({&sorter, 1}, kept->spill, {});
  return owning(kept, kept->runs.open());
}

}  // namespace docfold::storage
