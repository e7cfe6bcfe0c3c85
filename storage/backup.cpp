#include "storage/backup.h"

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "storage/bulk.h"

namespace docfold::storage {

namespace fs = std::filesystem;

// Copying documents, and not files, checks every block on the way, and also works for a store in memory.
void copy_collection(const Snapshot& source, const CollectionEntry& collection, Store& target,
                     const Resources& resources) {
  if (collection.is_view()) return copy_view(collection, target);
  const std::vector<bson::KeyRange> ranges = source.split(collection.id, {}, resources.threads);
  StagedRange documents(target, ranges.size());
  run_tasks(resources.threads, ranges.size(), [&](std::size_t number, unsigned) {
    InterruptPoll poll(resources.interrupt);
    for (const CursorPointer cursor = source.scan(collection.id, ranges[number]); cursor->next(); poll.tick()) {
      documents.part(number).add(cursor->record().key, cursor->record().value);
    }
    documents.part(number).finish();
  });
  WriteTransaction transaction(target, {collection.name});
  transaction.bypass_validation();
  replace_documents(transaction, collection, documents, resources);
  transaction.commit();
}

void back_up(Store& store, const std::string& folder, const Resources& resources) {
  translating_file_errors([&] {
    fs::path target = fs::weakly_canonical(fs::absolute(folder));
    if (!target.has_filename()) target = target.parent_path();
    if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
      fail(ErrorCode::FileNotOpen, "{} is in the way: a backup needs a new or empty folder", folder);
    }
    create_private_folder(target.parent_path());
    ScratchFolder partial(target.string() + ".partial-");
    {
      Store copy({.folder = partial.path()});
      const Snapshot source(store);
      for (const CollectionPointer& collection : source.catalog().list()) {
        if (!collection->temporary) copy_collection(source, *collection, copy, resources);
      }
      copy.sync();
    }
    partial.move_to(target);
  });
}

}  // namespace docfold::storage
