#include "api/context.h"

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "mr/job/where.h"

namespace docfold::api {

storage::Resources Context::resources() const { return {.threads = core_count(), .interrupt = interrupt}; }

std::shared_ptr<const storage::Reader> Context::reader() const {
  if (transaction != nullptr) return {std::shared_ptr<void>(), transaction};
  return std::make_shared<storage::Snapshot>(store());
}

void Context::write(std::vector<storage::Namespace> names, FunctionRef<void(storage::WriteTransaction&)> change) const {
  if (transaction != nullptr) return change(*transaction);
  storage::WriteTransaction own(store(), std::move(names), interrupt);
  change(own);
  own.commit();
}

void Context::refuse_in_transaction(std::string_view operation) const {
  if (transaction != nullptr)
    fail(ErrorCode::OperationNotSupportedInTransaction, "{} cannot run in a transaction", operation);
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
