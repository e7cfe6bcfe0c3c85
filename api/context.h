#pragma once

#include "api/instance.h"
#include "docfold/error.h"
#include "lib/bson/options.h"
#include "mr/job/job.h"
#include "storage/transaction.h"

namespace docfold::api {

struct PendingLoad;
namespace wire {
class Client;
}

/// On whose behalf an operation runs: its transaction, its time limit, and where its output goes.
struct Context {
  Instance& instance;
  Interrupt interrupt = {};
  /// Gets each line that JavaScript prints.
  std::function<void(std::string_view)> print = {};
  mr::ProgressCallback progress = {};
  storage::WriteTransaction* transaction = nullptr;
  /// The number of a connection to the server, or 0 in this process.
  std::uint64_t client = 0;
  /// Where a connection keeps the records that it has sent for an import.
  std::shared_ptr<PendingLoad>* pending_load = nullptr;
  /// If it is set, commands and imports go to the process that serves the store, and `instance` is an empty one.
  wire::Client* owner = nullptr;
  bool bypasses_validation = false;

  storage::Store& store() const { return instance.store; }
  /// Every core, the default memory limit, and this interrupt.
  storage::Resources resources() const;

  /// The transaction, or else a new snapshot.
  std::shared_ptr<const storage::Reader> reader() const;
  /// Runs `change` in the transaction, or else in a new one on these collections, which it then commits.
  void write(std::vector<storage::Namespace> names, FunctionRef<void(storage::WriteTransaction&)> change) const;
  /// Throws Error, naming the operation, if there is a transaction.
  void refuse_in_transaction(std::string_view operation) const;

  /// The constants, with JavaScript allowed, and the variables of a `let`.
  query::Constants constants(bson::View variables = {}) const;
  /// Compiles a filter whose `$where` sees the database's `system.js`.
  query::Filter filter(const storage::Reader& reader, const storage::Namespace& name, bson::View specification,
                       const query::Constants& constants) const;
};

/// The constants for reading a collection, which may be null. With no options, the collation is the collection's own.
query::Constants constants_for(const storage::CollectionPointer& collection, query::Constants constants,
                               bson::View collation);

/// The interrupt, with the deadline that the option `maxTimeMS` gives, if any.
Interrupt time_limit(const Interrupt& interrupt, bson::Options& options);

}  // namespace docfold::api
