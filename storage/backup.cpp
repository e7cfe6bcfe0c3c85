#include "storage/backup.h"

#include <fcntl.h>

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "storage/bulk.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

// Copying documents, and not files, checks every block on the way, and also works for a store in memory.
void copy_collections(const Snapshot& source, Store& target, const Resources& resources) {
  for (const auto& entry : source.catalog()) {
    const Collection& collection = *entry.second;
    if (collection.temporary) continue;
    const std::vector<bson::KeyRange> ranges = source.split(collection.id, {}, resources.threads);
    StagedRange documents(target, ranges.size());
    run_tasks(resources.threads, ranges.size(), [&](std::size_t number, unsigned) {
      InterruptPoll poll(resources.interrupt);
      for (const CursorPointer cursor = source.scan(collection.id, ranges[number]); cursor->next(); poll.tick()) {
        documents.part(number).add(cursor->record().key, cursor->record().value);
      }
      documents.part(number).finish();
    });
    Transaction transaction(target, {collection.name});
    replace_documents(transaction, collection, documents, resources);
    transaction.commit();
  }
}

}  // namespace

void back_up(Store& store, const std::string& folder, const Resources& resources) {
  std::string partial;
  try {
    fs::path target = fs::weakly_canonical(fs::absolute(folder));
    if (!target.has_filename()) target = target.parent_path();
    if (fs::exists(target) && !(fs::is_directory(target) && fs::is_empty(target))) {
      fail(ErrorCode::FileNotOpen, "{} is in the way: a backup needs a new or empty folder", folder);
    }
    fs::create_directories(target.parent_path());
    partial = target.string() + ".partial-XXXXXX";
    if (mkdtemp(partial.data()) == nullptr) fail_with_errno("cannot create " + std::exchange(partial, {}));
    {
      Store copy({.folder = partial});
      copy_collections(Snapshot(store), copy, resources);
      copy.sync();
    }
    fs::rename(partial, target);
    File(target.parent_path(), O_RDONLY).sync();
  } catch (const std::exception& error) {
    if (std::error_code ignored; !partial.empty()) fs::remove_all(partial, ignored);
    if (dynamic_cast<const Error*>(&error) != nullptr) throw;
    fail(ErrorCode::FileStreamFailed, "cannot back up to {}: {}", folder, error.what());
  }
}

}  // namespace docfold::storage
