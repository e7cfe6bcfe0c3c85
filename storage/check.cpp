// One pass over a collection checks each document, and adds the entries that it calls for to a digest for each index.
// One pass over each index makes its own digest. They are sums of hashes, so the two need not come in the same order.
#include "storage/check.h"

#include <set>

#include "lib/base/fail.h"
#include "lib/base/hash.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"
#include "storage/columns/column_check.h"
#include "storage/documents.h"

namespace docfold::storage {
namespace {

/// A set of index entries, in a form that needs neither memory nor an order.
struct Digest {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;

  void add(const Record& entry) {
    ++count;
    sum += hash_bytes(entry.key) * (hash_bytes(entry.value) | 1);
  }
};

class StoreChecker {
 public:
  StoreChecker(const Snapshot& snapshot, const Interrupt& interrupt) : snapshot_(snapshot), poll_(interrupt) {}

  std::vector<std::string> run() && {
    attempt("files", [this] { snapshot_.verify_files(); });
    for (const CollectionPointer& collection : snapshot_.catalog().list())
      attempt(collection->name.to_string(), [&] { check_collection(*collection); });
    return std::move(faults_);
  }

 private:
  void attempt(const std::string& subject, FunctionRef<void()> step) {
    try {
      step();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::Interrupted) throw;
      faults_.push_back(fmt::format("{}: {}", subject, error.what()));
    }
  }

  void check_collection(const CollectionEntry& collection) {
    for (const RangeId range : collection.ranges()) {
      if (!ranges_.insert(range).second || !snapshot_.store().has_handed_out(range))
        fail(ErrorCode::BadValue, "the catalog gives it the id {}, which is not its own", std::uint64_t(range));
    }
    std::vector<Digest> expected(collection.indexes.size());
    std::uint64_t count = 0;
    for (const CursorPointer cursor = snapshot_.scan(collection.id); cursor->next(); ++count) {
      poll_.tick();
      const bson::View document = check_document(cursor->record());
      for (std::size_t i = 0; i < expected.size(); ++i) {
        const Index& index = collection.indexes[i];
        if (index.is_stale()) continue;  // the next writer builds it again
        const auto add = [&](const Record& entry) { expected[i].add(entry); };
        if (index_entries(index, document, cursor->record().key, add) && !index.multikey)
          fail(ErrorCode::BadValue, "the index {} has met an array, and the catalog does not say so", index.name);
      }
    }
    if (const std::uint64_t counted = snapshot_.count(collection); counted != count)
      fail(ErrorCode::BadValue, "it has {} documents, and the catalog counts {}", count, counted);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const Index& index = collection.indexes[i];
      if (index.is_stale()) continue;
      attempt(fmt::format("{}, index {}", collection.name.to_string(), index.name),
              [&] { check_index(index, expected[i]); });
    }
    if (collection.has_columns())
      attempt(collection.name.to_string() + ", columns", [&] { check_columns(snapshot_, collection, poll_); });
  }

  void check_index(const Index& index, Digest expected) {
    Digest found;
    for (const CursorPointer cursor = snapshot_.scan(index.id); cursor->next(); poll_.tick())
      found.add(cursor->record());
    if (found.count != expected.count || found.sum != expected.sum) {
      fail(ErrorCode::BadValue, "its {} entries are not the {} that the documents call for", found.count,
           expected.count);
    }
  }

  const Snapshot& snapshot_;
  InterruptPoll poll_;
  std::set<RangeId> ranges_;
  std::vector<std::string> faults_;
};

}  // namespace

bson::View check_document(const Record& record) {
  const bson::View document = bson::validate(record.value);
  if (document.front().name != "_id" || bson::key_of(document.front().value) != record.key)
    fail(ErrorCode::InvalidBSON, "{} is not stored under its _id", bson::describe(document.value()));
  return document;
}

std::vector<std::string> check(const Snapshot& snapshot, const Interrupt& interrupt) {
  return StoreChecker(snapshot, interrupt).run();
}

}  // namespace docfold::storage
