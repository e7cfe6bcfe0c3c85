#include "api/operations/writes.h"

#include "lib/base/fail.h"
#include "lib/query/update/update.h"
#include "storage/bulk.h"
#include "storage/document_writer.h"

namespace docfold::api {
namespace {

using storage::WriteTransaction;

std::optional<bson::OwnedDocument> first_match(const Context& context, const WriteTransaction& transaction,
                                               const storage::Namespace& name, storage::Query query) {
  query.limit = 1;
  const storage::CursorPointer cursor =
      storage::run_query(transaction, transaction.find_writable(name), query, context.interrupt);
  return cursor->next() ? std::optional(bson::OwnedDocument(cursor->document())) : std::nullopt;
}

bson::OwnedDocument prepared(bson::OwnedDocument document) {
  Buffer scratch;
  const bson::View checked = storage::prepare(document, scratch);
  return scratch.empty() ? std::move(document) : bson::OwnedDocument(checked);
}

/// Works out every change before making any. `change` gives a match's new bytes: none to delete it, or its own to leave
/// it. Returns how many documents matched, and how many changed.
std::pair<std::uint64_t, std::uint64_t> change_matches(const Context& context, WriteTransaction& transaction,
                                                       const storage::Namespace& name, const storage::Query& query,
                                                       FunctionRef<std::string_view(bson::View)> change) {
  const storage::CollectionPointer collection = transaction.find_writable(name);
  if (!collection) return {0, 0};
  const storage::Query planned = storage::without_costly_index(transaction, *collection, query);
  const storage::Resources resources = context.resources();
  storage::SpillFile spill(context.store().spill_folder());
  storage::Sorter sorter(spill, resources.memory_limit / 2);
  std::uint64_t matched = 0;
  std::uint64_t changed = 0;
  // A record's order says what to do with it.
  constexpr std::uint64_t to_store = 0;
  constexpr std::uint64_t to_delete = 1;
  Buffer key;
  for (const storage::CursorPointer cursor = storage::run_query(transaction, collection, planned, context.interrupt);
       cursor->next(); ++matched) {
    const std::string_view bytes = change(cursor->document());
    if (bytes == cursor->record().value) continue;
    key.clear();
    bson::append_key(key, cursor->document().front().value);
    // A deletion weighs as much as the document, so that merging can judge its cost.
    sorter.add({key.view(), bytes.empty() ? cursor->record().value : bytes, bytes.empty() ? to_delete : to_store});
    ++changed;
  }
  if (changed == 0) return {matched, changed};
  const auto resolve = [](std::optional<bson::View> /*current*/, const storage::Record& incoming, Buffer& /*scratch*/,
                          unsigned /*worker*/) {
    return incoming.order == to_store ? std::optional(bson::View(incoming.value.data())) : std::nullopt;
  };
  const storage::RunSet changes({&sorter, 1}, spill, resources);
  if (context.transaction != nullptr) {
    storage::merge_in_batch(transaction, *collection, changes, resolve, context.interrupt);
  } else {
    storage::merge_documents(transaction, *collection, changes, resolve, resources);
  }
  return {matched, changed};
}

UpdateOutcome update_matches(const Context& context, WriteTransaction& transaction, const storage::Namespace& name,
                             const CompiledFind& target, const UpdateRequest& request) {
  const storage::Query& query = target.query;
  const query::DocumentUpdate update(request.update, request.array_filters, target.constants);
  UpdateOutcome result;
  if (request.many) {
    if (update.is_replacement())
      fail(ErrorCode::FailedToParse, "multi update is not supported for replacement-style update");
    bson::OwnedDocument changed;
    std::tie(result.matched, result.modified) =
        change_matches(context, transaction, name, query, [&](bson::View document) {
          changed = prepared(update.apply(document, query.filter));
          return changed.view().bytes();
        });
  } else {
    result.before = first_match(context, transaction, name, query);
  }
  if (result.before) {
    result.after = prepared(update.apply(*result.before, query.filter));
    result.matched = 1;
    result.modified = result.before->view().bytes() != result.after->view().bytes() ? 1 : 0;
    if (result.modified > 0)
      storage::DocumentWriter(transaction, name)
          .apply({result.before->view(), result.after->view(), update.is_replacement()});
  }
  if (result.matched == 0 && request.upsert) {
    result.after = prepared(update.insertion(query.filter));
    storage::DocumentWriter(transaction, name).insert(*result.after);
    result.upserted_id = bson::OwnedValue(result.after->view().front().value);
  }
  return result;
}

}  // namespace

UpdateOutcome update(const Context& context, WriteTransaction& transaction, const storage::Namespace& name,
                     const UpdateRequest& request) {
  return update_matches(context, transaction, name, CompiledFind(context, transaction, name, request.target), request);
}

std::uint64_t remove(const Context& context, WriteTransaction& transaction, const storage::Namespace& name,
                     const FindRequest& target, bool many) {
  const storage::Query query = CompiledFind(context, transaction, name, target).query;
  if (many)
    return change_matches(context, transaction, name, query, [](bson::View /*document*/) { return std::string_view(); })
        .first;
  const std::optional<bson::OwnedDocument> found = first_match(context, transaction, name, query);
  if (found) storage::DocumentWriter(transaction, name).erase(*found);
  return found ? 1 : 0;
}

std::optional<bson::OwnedDocument> find_and_modify(const Context& context, const storage::Namespace& name,
                                                   const UpdateRequest& request, bool returns_new,
                                                   UpdateOutcome& result) {
  std::optional<bson::OwnedDocument> shaped;
  context.write({name}, [&](WriteTransaction& transaction) {
    const CompiledFind target(context, transaction, name, request.target);
    const storage::Query& query = target.query;
    if (query.adds_score) fail(ErrorCode::BadValue, "findAndModify does not support textScore");
    const auto projection = query::Projection::for_find(request.target.projection, query.filter, target.constants);
    if (request.update) {
      result = update_matches(context, transaction, name, target, request);
    } else {
      result.before = first_match(context, transaction, name, query);
      if (result.before) {
        storage::DocumentWriter(transaction, name).erase(*result.before);
        result.matched = 1;
      }
    }
    query::Evaluation evaluation;
    if (const std::optional<bson::OwnedDocument>& chosen = returns_new ? result.after : result.before)
      shaped.emplace(projection.apply(*chosen, evaluation));
  });
  return shaped;
}

}  // namespace docfold::api
