#include "api/commands/commands.h"
#include "api/operations/collections.h"
#include "api/operations/design_documents.h"
#include "api/operations/views.h"
#include "api/public/handle.h"
#include "lib/base/fail.h"
#include "storage/backup.h"

namespace docfold {
namespace {

std::shared_ptr<detail::Handle> make_handle(std::shared_ptr<api::Instance> instance, std::string_view database) {
  storage::check_database_name(database);
  return std::make_shared<detail::Handle>(detail::Handle{std::move(instance), std::string(database)});
}

/// The documents that a command inserts may have gaps, as those of `insert_many` may.
bson::View command_of(const Document& command) {
  const bool inserts = Access::view(command).front().name == "insert";
  for (const std::string& gap : Access::gaps(command)) {
    if (!inserts || !gap.starts_with("documents.")) Access::fail_gap("the command", gap);
  }
  return Access::view(command);
}

std::shared_ptr<detail::Handle> open_folder(const storage::StoreOptions& options, std::string_view database) {
  if (options.folder.empty())
    fail(ErrorCode::BadValue, "the folder's name is empty; for a store in memory, use Database::in_memory");
  storage::check_database_name(database);
  return make_handle(std::make_shared<api::Instance>(options), database);
}

using detail::require_handle;

}  // namespace

api::Context detail::Handle::context() const {
  if (in_transaction && !transaction)
    fail(ErrorCode::NoSuchTransaction, "the transaction has been committed or rolled back");
  return {.instance = *instance, .transaction = transaction.get()};
}

Subscription detail::Handle::keep(std::shared_ptr<void> watcher) const {
  struct Registered {
    std::shared_ptr<api::Instance> instance;
    std::shared_ptr<void> watcher;
  };
  return std::make_shared<Registered>(Registered{instance, std::move(watcher)});
}

Cursor::Cursor(std::unique_ptr<detail::Results> results) : results_(std::move(results)) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

void Cursor::advance() {
  std::unique_ptr<detail::Results> results = std::move(results_);  // so that it is let go at the end, or after an error
  if (!results || !results->documents->next()) return current_.reset();
  Access::assign(current_ ? *current_ : current_.emplace(), results->documents->document());
  results_ = std::move(results);
}

std::optional<Document> Cursor::next() {
  advance();
  return std::exchange(current_, std::nullopt);
}

std::vector<Document> Cursor::to_vector() {
  std::vector<Document> all;
  while (std::optional<Document> document = next()) all.push_back(*std::move(document));
  return all;
}

Transaction::~Transaction() { rollback(); }

Collection Transaction::collection(std::string_view name) const {
  require_handle(handle_);
  return Collection(handle_, name);
}

void Transaction::commit() {
  require_handle(handle_).context();
  std::exchange(handle_->transaction, nullptr)->commit();
}

void Transaction::rollback() {
  if (handle_) handle_->transaction.reset();
}

Database Database::open(const std::filesystem::path& folder, std::string_view name) {
  return Database(open_folder({.folder = folder}, name));
}

Database Database::open_read_only(const std::filesystem::path& folder, std::string_view name) {
  return Database(open_folder({.folder = folder, .read_only = true}, name));
}

std::string Database::serve() const { return require_handle(handle_).instance->server().listen_as_store(); }

Database Database::in_memory(std::string_view name) {
  return Database(make_handle(std::make_shared<api::Instance>(storage::StoreOptions()), name));
}

Database Database::sibling(std::string_view name) const {
  return Database(make_handle(require_handle(handle_).instance, name));
}

Collection Database::collection(std::string_view name) const {
  require_handle(handle_);
  return Collection(handle_, name);
}

std::vector<std::string> Database::collection_names() const {
  std::vector<std::string> names;
  for (const auto& collection : api::list_collections(*require_handle(handle_).context().reader(), handle_->database))
    names.push_back(collection->name.collection);
  return names;
}

Collection Database::create_map_reduce_view(std::string_view name, std::string_view source,
                                            std::string_view map_javascript, std::string_view reduce_javascript,
                                            const Document& options) const {
  Document definition = Document(options).set("map", map_javascript);
  if (!reduce_javascript.empty()) definition.set("reduce", reduce_javascript);
  const api::Context context = require_handle(handle_).context();
  api::create_view(context, {handle_->database, name}, source, Access::instruction(definition, "the view"));
  return collection(name);
}

void Database::create_design_views(std::string_view source, const Document& design, const Document& options) const {
  const api::Context context = require_handle(handle_).context();
  api::create_design_views(context, {handle_->database, source}, Access::instruction(design, "the design document"),
                           Access::instruction(options, "the view"));
}

Transaction Database::begin() const {
  const std::shared_ptr<detail::Handle> handle = make_handle(require_handle(handle_).instance, handle_->database);
  handle->in_transaction = true;
  handle->transaction =
      std::make_unique<storage::WriteTransaction>(handle->instance->store, std::vector<storage::Namespace>());
  return Transaction(handle);
}

void Database::backup(const std::filesystem::path& folder) const {
  const api::Context context = require_handle(handle_).context();
  storage::back_up(context.store(), folder, context.resources());
}

Subscription Database::on_commit(std::function<void(const std::vector<Change>&)> callback) const {
  const auto forward = [callback = std::move(callback),
                        database = require_handle(handle_).database](std::span<const storage::Announcement> changes) {
    std::vector<Change> ours;
    for (const storage::Announcement& change : changes) {
      if (change.collection.database == database)
        ours.push_back(
            {static_cast<Change::Kind>(change.kind), change.collection.collection, Access::value(change.id.get())});
    }
    if (!ours.empty()) callback(ours);
  };
  return handle_->keep(handle_->instance->store.watchers().add(forward));
}

Document Database::run_command(const Document& command) const {
  return Access::document(api::run_or_throw(require_handle(handle_).context(), handle_->database, command_of(command)));
}

}  // namespace docfold
