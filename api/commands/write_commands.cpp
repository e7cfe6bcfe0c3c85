#include "api/commands/command.h"
#include "lib/base/fail.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

void insert_command(Call& call) {
  const bson::View documents = call.options.array("documents");
  const bool ordered = call.options.flag("ordered", true);
  const bool returns_ids = call.options.flag("returnIds");
  call.options.finish();
  const storage::Namespace name = call.collection();
  Buffer scratch, ids_bytes, errors_bytes;
  bson::Builder ids(ids_bytes), errors(errors_bytes);
  call.context.write({name}, [&](storage::Transaction& transaction) {
    storage::DocumentWriter writer(transaction, name);
    std::size_t index = 0;
    for (const bson::Element& item : documents) {
      try {
        if (!item.value.is(bson::Type::Document)) fail(ErrorCode::TypeMismatch, "only documents can be inserted");
        const bson::View document = storage::prepare(item.value.as_document(), scratch);
        writer.insert(document);
        ids.push(document.front().value);
      } catch (const Error& error) {
        errors.push(bson::document([&](bson::Builder& entry) {
          entry.add("index", index).add("code", static_cast<std::int32_t>(error.code())).add("errmsg", error.what());
        }));
        if (ordered) break;
      }
      ++index;
    }
    writer.flush();
  });
  call.reply.add("n", std::size_t{ids.count()});
  if (returns_ids) call.reply.add("insertedIds", bson::Value(bson::Type::Array, ids.finish().bytes().data()));
  if (errors.count() > 0) call.reply.add("writeErrors", bson::Value(bson::Type::Array, errors.finish().bytes().data()));
}

constexpr Command commands[] = {{"insert", insert_command}};

}  // namespace

std::span<const Command> write_commands() { return commands; }

}  // namespace docfold::api
