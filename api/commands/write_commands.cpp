#include "api/commands/command.h"
#include "api/operations/writes.h"
#include "lib/base/fail.h"
#include "storage/document_writer.h"

namespace docfold::api {
namespace {

using bson::Builder;
using bson::Type;

/// The statements of one write command. They share a transaction, and so a sync, but each stands or falls by itself.
class WriteCommand {
 public:
  WriteCommand(CommandCall& call, std::string_view field)
      : call_(call), statements_(call.options.array(field)), ordered_(call.options.flag("ordered", true)) {
    call.options.required(field);
    if (statements_.empty()) fail(ErrorCode::InvalidLength, "'{}' cannot be empty", field);
    call.options.finish();
  }

  void run(storage::WriteTransaction& transaction, FunctionRef<void(std::size_t index, bson::View statement)> apply) {
    std::size_t index = 0;
    for (const bson::Element& statement : statements_) {
      try {
        if (!statement.value.is(Type::Document))
          fail(ErrorCode::TypeMismatch, "expected a document, not {}", type_name(statement.value.type()));
        apply(index, statement.value.as_document());
      } catch (const Error& error) {
        const bool ends_command = is_about_the_store(error.code());
        // A large statement is applied at once, with those before it. The reply must then say how far the command got.
        if (ends_command && !transaction.has_applied_changes()) throw;
        errors_.push(bson::document([&](Builder& entry) {
          entry.add("index", index).add("code", static_cast<std::int32_t>(error.code())).add("errmsg", error.what());
          entry.add_all(bson::View(error.details().data()));
        }));
        if (ends_command || ordered_ || &transaction == call_.context.transaction) break;
      }
      ++index;
    }
  }

  void finish() {
    call_.had_write_error = errors_.count() > 0;
    if (call_.had_write_error) call_.reply.add("writeErrors", errors_.finish_array());
  }

 private:
  /// Such an error is no fault of one statement, and ends the whole command.
  static bool is_about_the_store(ErrorCode code) {
    return code == ErrorCode::Interrupted || code == ErrorCode::MaxTimeMSExpired || code == ErrorCode::OutOfDiskSpace ||
           code == ErrorCode::FileStreamFailed || code == ErrorCode::ChecksumMismatch;
  }

  CommandCall& call_;
  bson::View statements_;
  bool ordered_;
  Buffer error_bytes_;
  Builder errors_{error_bytes_};
};

void insert_command(CommandCall& call) {
  // Ours, so that the shell need not make ids in JavaScript.
  const bool returns_ids = call.options.flag("returnIds");
  WriteCommand batch(call, "documents");
  const storage::Namespace name = call.collection();
  Buffer scratch;
  Buffer id_bytes;
  Builder ids(id_bytes);
  call.context.write({name}, [&](storage::WriteTransaction& transaction) {
    storage::DocumentWriter writer(transaction, name);
    batch.run(transaction, [&](std::size_t /*index*/, bson::View given) {
      const bson::View document = storage::prepare(given, scratch);
      writer.insert(document);
      ids.push(document.front().value);
    });
  });
  call.reply.add("n", std::size_t{ids.count()});
  if (returns_ids) call.reply.add("insertedIds", ids.finish_array());
  batch.finish();
}

/// The documents that an update or a delete is about.
FindRequest target_of(bson::Options& statement, const query::Constants& constants) {
  statement.required("q");
  return {.filter = statement.document("q"),
          .sort = statement.value("u") ? statement.document("sort") : bson::View(),
          .hint = statement.value("hint"),
          .collation = statement.document("collation"),
          .constants = &constants};
}

void update_command(CommandCall& call) {
  const query::Constants constants = call.context.constants(call.options.document("let"));
  WriteCommand batch(call, "updates");
  const storage::Namespace name = call.collection();
  std::uint64_t matched = 0;
  std::uint64_t modified = 0;
  Buffer upserted_bytes;
  Builder upserted(upserted_bytes);
  call.context.write({name}, [&](storage::WriteTransaction& transaction) {
    batch.run(transaction, [&](std::size_t index, bson::View statement) {
      bson::Options options("an update", statement);
      query::Constants own = constants;
      for (const bson::Element& constant : options.document("c")) own.define(constant.name, constant.value);
      const UpdateRequest request{target_of(options, own), options.required("u"), options.array("arrayFilters"),
                                  options.flag("upsert"), options.flag("multi")};
      options.finish();
      if (request.many && !request.target.sort.empty())
        fail(ErrorCode::FailedToParse, "an update of many documents takes no sort");
      const UpdateOutcome result = update(call.context, transaction, name, request);
      matched += result.matched;
      modified += result.modified;
      if (result.upserted_id.get())
        upserted.push(
            bson::document([&](Builder& entry) { entry.add("index", index).add("_id", result.upserted_id.get()); }));
    });
  });
  call.reply.add("n", matched + upserted.count()).add("nModified", modified);
  if (upserted.count() > 0) call.reply.add("upserted", upserted.finish_array());
  batch.finish();
}

void delete_command(CommandCall& call) {
  const query::Constants constants = call.context.constants(call.options.document("let"));
  WriteCommand batch(call, "deletes");
  const storage::Namespace name = call.collection();
  std::uint64_t deleted = 0;
  call.context.write({name}, [&](storage::WriteTransaction& transaction) {
    batch.run(transaction, [&](std::size_t /*index*/, bson::View statement) {
      bson::Options options("a delete", statement);
      const FindRequest target = target_of(options, constants);
      const std::uint64_t limit = options.count("limit").value_or(2);
      if (limit > 1)
        fail(ErrorCode::FailedToParse, "a delete needs 'limit': 1 for one document, or 0 for all that match");
      options.finish();
      deleted += remove(call.context, transaction, name, target, limit == 0);
    });
  });
  call.reply.add("n", deleted);
  batch.finish();
}

void find_and_modify_command(CommandCall& call) {
  bson::Options& options = call.options;
  const query::Constants constants = call.context.constants(options.document("let"));
  const UpdateRequest request{{.filter = options.document("query"),
                               .sort = options.document("sort"),
                               .projection = options.document("fields"),
                               .hint = options.value("hint"),
                               .collation = options.document("collation"),
                               .constants = &constants},
                              options.value("update"),
                              options.array("arrayFilters"),
                              options.flag("upsert")};
  const bool removes = options.flag("remove");
  const bool returns_new = options.flag("new");
  options.finish();
  if (removes == static_cast<bool>(request.update) || (removes && (request.upsert || returns_new))) {
    fail(ErrorCode::FailedToParse, "findAndModify needs either an update, or remove: true without upsert and new");
  }
  UpdateOutcome result;
  const std::optional<bson::OwnedDocument> document =
      find_and_modify(call.context, call.collection(), request, returns_new, result);
  call.reply.add("lastErrorObject", bson::document([&](Builder& last) {
                   last.add("n", result.before || result.after ? 1 : 0);
                   if (!removes)
                     last.add("updatedExisting", result.matched > 0).add("upserted", result.upserted_id.get());
                 }));
  call.reply.add("value", document ? document->view().value() : bson::ValueView(Type::Null));
}

constexpr Command commands[] = {{"insert", insert_command},
                                {"update", update_command},
                                {"delete", delete_command},
                                {"findAndModify", find_and_modify_command}};

}  // namespace

std::span<const Command> write_commands() { return commands; }

}  // namespace docfold::api
