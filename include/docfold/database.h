// Databases, collections, cursors and transactions.
//
// Filters, updates, projections, pipelines and options are MongoDB's, as documents. A call that fails throws
// docfold::Error, and has changed nothing, unless the error says that a sync failed: the write may then have happened,
// whole. A write is on disk when its call returns.
//
// Database and Collection are handles: cheap to copy, and safe to use from many threads. The store stays open until
// the last object that came from it, of any class here, is gone.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "docfold/change_stream.h"
#include "docfold/map_reduce.h"

namespace docfold {

namespace detail {
struct Handle;
struct Results;
struct CollectionHandle;
}  // namespace detail

/// Documents, for one pass with `next` or a range-for. It sees the store as it was when it was made. Not thread-safe.
class DOCFOLD_API Cursor {
 public:
  class Iterator {
   public:
    using value_type = Document;
    using difference_type = std::ptrdiff_t;

    const Document& operator*() const { return *cursor_->current_; }
    const Document* operator->() const { return &**this; }
    Iterator& operator++() {
      cursor_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !cursor_->current_; }

    Cursor* cursor_;
  };

  Cursor(Cursor&&) noexcept;
  Cursor& operator=(Cursor&&) noexcept;
  ~Cursor();

  /// Nothing at the end.
  std::optional<Document> next();
  /// All that are left.
  std::vector<Document> to_vector();

  Iterator begin() {
    advance();
    return Iterator{this};
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  friend class Collection;

  explicit Cursor(std::unique_ptr<detail::Results> results);
  void advance();

  std::unique_ptr<detail::Results> results_;
  std::optional<Document> current_;
};

struct FindOptions {
  /// Documents that tie come in `_id` order.
  Document sort = {};
  Document projection = {};
  std::uint64_t skip = 0;
  std::optional<std::uint64_t> limit = {};
  /// How strings compare, such as `{{"locale", "en"}, {"strength", 2}}`. Without one, as in the collection.
  Document collation = {};
};

struct UpdateOptions {
  /// Insert a document if none matches.
  bool upsert = false;
  /// For `$[name]`.
  Array array_filters = {};
  Document collation = {};
};

struct UpdateResult {
  std::uint64_t matched = 0;
  std::uint64_t modified = 0;
  /// Missing unless a document was inserted.
  Value upserted_id = {};
};

/// Keeps a callback registered. Destroying the last copy waits for a call that is under way on another thread.
using Subscription = std::shared_ptr<const void>;

struct ViewChange {
  /// Those under which something else is now emitted, in order.
  Array keys;
  /// Any key may have changed, and `keys` is empty: the view was built afresh, replaced or dropped, or its job fails.
  bool everything = false;
};

/// A collection comes into being with its first write.
class DOCFOLD_API Collection {
 public:
  const std::string& name() const;

  /// Returns the `_id`, which it makes if the document has none.
  Value insert_one(const Document& document) const;
  /// Inserts all or none, with one sync. Returns the `_id`s.
  Array insert_many(const std::vector<Document>& documents) const;

  Cursor find(const Document& filter = {}, const FindOptions& options = {}) const;
  std::optional<Document> find_one(const Document& filter = {}, const FindOptions& options = {}) const;
  std::uint64_t count(const Document& filter = {}) const;
  Array distinct(std::string_view path, const Document& filter = {}) const;
  /// Runs the query, and gives its plan and how many documents it examined.
  Document explain(const Document& filter, const FindOptions& options = {}) const;

  /// `update` is a document of operators, or an Array of pipeline stages.
  UpdateResult update_one(const Document& filter, const Value& update, const UpdateOptions& options = {}) const;
  UpdateResult update_many(const Document& filter, const Value& update, const UpdateOptions& options = {}) const;
  UpdateResult replace_one(const Document& filter, const Document& replacement,
                           const UpdateOptions& options = {}) const;
  /// Updates the first match in the order of `sort`, and returns it as it then is.
  std::optional<Document> find_one_and_update(const Document& filter, const Value& update,
                                              const UpdateOptions& options = {}, const Document& sort = {}) const;
  /// Each returns how many documents it deleted.
  std::uint64_t delete_one(const Document& filter) const;
  std::uint64_t delete_many(const Document& filter) const;

  Cursor aggregate(const std::vector<Document>& pipeline) const;
  /// The pipeline may filter and reshape the events.
  ChangeStream watch(const std::vector<Document>& pipeline = {}, const WatchOptions& options = {}) const;

  /// Runs a job on every core, and commits its output atomically. `options` and the result are as docs/map-reduce.md
  /// gives them: with `{{"out", {{"inline", 1}}}}`, the documents are in `result["results"]`.
  Document map_reduce(std::string_view map_javascript, std::string_view reduce_javascript, const Document& options = {},
                      const JobControl& control = {}) const;
  Document map_reduce(const JobFunctions& functions, const Document& options = {},
                      const JobControl& control = {}) const;

  /// Reads a map-reduce view as a sorted index of `{key, value}`. docs/views.md gives the options.
  Cursor rows(const Document& options = {}) const;
  /// Keeps a map-reduce view up to date at each commit, and calls back if that changes it, as `Database::on_commit`
  /// does.
  [[nodiscard]] Subscription subscribe(std::function<void(const ViewChange&)> callback) const;

  /// Does nothing if the index is there already. Returns its name. The options are MongoDB's, such as `unique`.
  std::string create_index(const Document& keys, const Document& options = {}) const;
  void drop_index(std::string_view name) const;
  /// Returns whether there was anything to drop.
  bool drop() const;
  /// This handle keeps the old name.
  void rename(std::string_view new_name, bool drop_target = false) const;

 private:
  friend class Database;
  friend class Transaction;

  Collection(const std::shared_ptr<const detail::Handle>& handle, std::string_view name);
  const detail::CollectionHandle& target() const;

  std::shared_ptr<const detail::CollectionHandle> target_;
};

/// Reads and writes, in any collections, that take effect together or not at all. It reads its own writes, and is
/// rolled back unless it is committed. Other writers wait for it, which makes it serializable; readers never do.
/// Use it from one thread at a time. It cannot run jobs, nor change indexes or names.
class DOCFOLD_API Transaction {
 public:
  Transaction(Transaction&&) noexcept = default;
  ~Transaction();

  /// The collection as this transaction sees it. The handle throws Error once the transaction has ended.
  Collection collection(std::string_view name) const;
  void commit();
  void rollback();

 private:
  friend class Database;

  explicit Transaction(std::shared_ptr<detail::Handle> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<detail::Handle> handle_;
};

struct Change {
  /// Reset stands for any number of changes: the collection was dropped, renamed, or rewritten in bulk.
  enum class Kind { Insert, Update, Delete, Reset };

  Kind kind;
  std::string collection;
  /// Missing for a Reset.
  Value id;
};

/// One named database of a store.
class DOCFOLD_API Database {
 public:
  /// Opens the store in a folder, or creates it if the folder is absent or empty. Only one opener can write to it
  /// at a time.
  static Database open(const std::filesystem::path& folder, std::string_view name = "test");
  /// Reads the store as it is now, whoever has it open, and changes nothing. Open it again to see later commits.
  static Database open_read_only(const std::filesystem::path& folder, std::string_view name = "test");
  static Database in_memory(std::string_view name = "test");

  /// Shares the store with MongoDB's drivers and with `docfold --dbpath`, until it closes, on a socket that only this
  /// user can open. Returns the URI.
  std::string serve() const;

  /// Another database of the same store.
  Database sibling(std::string_view name) const;

  Collection collection(std::string_view name) const;
  std::vector<std::string> collection_names() const;

  /// Stores a job, whose output then reads like a collection of this name and reflects every committed write to the
  /// source. The reducer may be empty. docs/views.md gives the options. Does nothing if that very view is there. Throws
  /// Error if anything else has the name, a function is not pure, or the job fails.
  Collection create_map_reduce_view(std::string_view name, std::string_view source, std::string_view map_javascript,
                                    std::string_view reduce_javascript = {}, const Document& options = {}) const;
  /// Makes such a view of each entry in a design document of CouchDB's.
  void create_design_views(std::string_view source, const Document& design, const Document& options = {}) const;

  /// Waits for other writers. Until it ends, this thread can write only through it.
  Transaction begin() const;

  /// Copies the whole store, as it is now, into a new store, while it stays in use. The folder must be absent or empty.
  void backup(const std::filesystem::path& folder) const;

  /// Calls back with this database's part of each commit, once that is on disk, on the thread that committed. A
  /// store's callbacks run one at a time, and may use it. What they throw is dropped, since the commit stands.
  [[nodiscard]] Subscription on_commit(std::function<void(const std::vector<Change>&)> callback) const;

  /// The changes to all of its collections.
  ChangeStream watch(const std::vector<Document>& pipeline = {}, const WatchOptions& options = {}) const;

  /// Runs any of MongoDB's commands that docfold has, such as an unordered bulk write, and returns the reply. Throws
  /// Error if the reply has `ok: 0`.
  Document run_command(const Document& command) const;

 private:
  explicit Database(std::shared_ptr<const detail::Handle> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<const detail::Handle> handle_;
};

}  // namespace docfold
