#include "api/context.h"

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "mr/job/script_function.h"
#include "mr/job/where.h"

namespace docfold::api {

storage::Resources Context::resources() const { return {.threads = core_count(), .interrupt = interrupt}; }

std::shared_ptr<const storage::Reader> Context::reader() const {
  if (transaction != nullptr) return {std::shared_ptr<void>(), transaction};
  return std::make_shared<storage::Snapshot>(store());
}

void Context::write(std::vector<storage::Namespace> names, FunctionRef<void(storage::WriteTransaction&)> change) const {
  if (transaction != nullptr) {
    transaction->bypass_validation(bypasses_validation);
    return change(*transaction);
  }
  storage::WriteTransaction own(store(), std::move(names), interrupt);
  own.bypass_validation(bypasses_validation);
  change(own);
  own.commit();
}

void Context::refuse_in_transaction(std::string_view operation) const {
  if (transaction != nullptr)
    fail(ErrorCode::OperationNotSupportedInTransaction, "{} cannot run in a transaction", operation);
}

query::Constants Context::constants(bson::View variables) const {
  query::Constants constants;
  constants.scripts = [options = js::HeapOptions{.interrupt = interrupt, .print = print}](std::string_view source) {
    return mr::compile_function(source, options);
  };
  constants.define_all(variables);
  return constants;
}

query::Constants constants_for(const storage::CollectionPointer& collection, query::Constants constants,
                               bson::View collation) {
  constants.collation = collation.empty() && collection ? collection->options.collation : locale::Collation(collation);
  if (const storage::Index* index = collection ? collection->text_index() : nullptr)
    constants.text_fields = index->text;
  return constants;
}

query::Filter Context::filter(const storage::Reader& reader, const storage::Namespace& name, bson::View specification,
                              const query::Constants& constants) const {
  const auto where = [&](std::string_view source) {
    return mr::compile_where(source, reader, name.database, {.interrupt = interrupt, .print = print});
  };
  return query::Filter(specification, std::ref(where), constants);
}

Interrupt time_limit(const Interrupt& interrupt, bson::Options& options) {
  const std::uint64_t limit = options.count("maxTimeMS").value_or(0);
  if (limit > INT32_MAX) fail(ErrorCode::BadValue, "maxTimeMS is out of range");
  return limit > 0 ? interrupt.within(std::chrono::milliseconds(limit)) : interrupt;
}

}  // namespace docfold::api
