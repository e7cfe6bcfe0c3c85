#include "docfold/c.h"

#include "api/commands/commands.h"
#include "lib/base/fail.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"

struct docfold_store : docfold::api::Instance {  // NOLINT(readability-identifier-naming)
  using Instance::Instance;
};

namespace docfold {
namespace {

/// With a NUL after it.
char* copy_out(std::string_view bytes) {
  auto* copy = static_cast<char*>(std::calloc(bytes.size() + 1, 1));
  if (copy != nullptr) copy_bytes(copy, bytes);
  return copy;
}

/// No exception may reach C, so each becomes a reply, or else null.
char* run(docfold_store* store, const char* database, const void* command, FunctionRef<bson::OwnedDocument()> parse,
          FunctionRef<char*(bson::View)> give) noexcept {
  try {
    Buffer reply;
    try {
      if (store == nullptr || database == nullptr || command == nullptr)
        fail(ErrorCode::BadValue, "the store, the database or the command is null");
      api::run_command({*store}, database, parse(), reply);
    } catch (const Error& error) {
      api::append_failure(error, reply);
    }
    return give(bson::View(reply.data()));
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// Gives what `make` does, or else null and the message.
auto report_failure(char** error, const auto& make) noexcept -> decltype(make()) {
  try {
    if (error != nullptr) *error = nullptr;
    return make();
  } catch (const std::exception& failure) {
    if (error != nullptr) *error = copy_out(failure.what());
    return nullptr;
  }
}

}  // namespace
}  // namespace docfold

using namespace docfold;

docfold_store* docfold_open(const char* folder, char** error) {
  return report_failure(error, [folder] {
    if (folder != nullptr && *folder == '\0')
      fail(ErrorCode::BadValue, "the folder's name is empty; for a store in memory, pass null");
    return std::make_unique<docfold_store>(storage::StoreOptions{.folder = folder != nullptr ? folder : ""}).release();
  });
}

char* docfold_serve(docfold_store* store, char** error) {
  return report_failure(error, [store] {
    if (store == nullptr) fail(ErrorCode::BadValue, "the store is null");
    return copy_out(store->server().listen_as_store());
  });
}

char* docfold_run_json(docfold_store* store, const char* database, const char* command) {
  return run(
      store, database, command, [&] { return bson::from_json(command); },
      [](bson::View reply) { return copy_out(bson::to_json(reply.value())); });
}

void* docfold_run_bson(docfold_store* store, const char* database, const void* command, size_t command_size,
                       size_t* reply_size) {
  return run(
      store, database, command,
      [&] {
        return bson::OwnedDocument(
            bson::validate({static_cast<const char*>(command), command_size}, bson::max_message_depth));
      },
      [&](bson::View reply) {
        if (reply_size != nullptr) *reply_size = reply.bytes().size();
        return copy_out(reply.bytes());
      });
}

void docfold_free(void* memory) { std::free(memory); }

void docfold_close(docfold_store* store) { delete store; }
