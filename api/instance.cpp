#include "api/instance.h"

#include <condition_variable>

#include "api/operations/indexes.h"
#include "api/operations/writes.h"

namespace docfold::api {
namespace {

constexpr std::chrono::seconds expiry_period(5);

/// Deletes what the TTL indexes say has expired. Returns whether there is such an index.
bool expire(const Context& context) {
  const double now =
      std::chrono::duration<double, std::milli>(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::vector<storage::CollectionPointer> collections = context.reader()->catalog().list();
  bool found = false;
  for (const storage::CollectionPointer& collection : collections) {
    for (const storage::Index& index : collection->indexes) {
      if (!index.expire_after_seconds || index.is_stale()) continue;
      found = true;
      const bson::Date cutoff{static_cast<std::int64_t>(std::max(now - *index.expire_after_seconds * 1000, -0x1p62))};
      const auto old = [&](bson::Builder& out) {
        out.add(index.pattern.fields()[0].path.dotted(),
                bson::document([&](bson::Builder& test) { test.add("$lte", cutoff); }));
      };
      const bson::OwnedDocument filter = bson::make_document([&](bson::Builder& out) {
        out.add("$and", bson::array([&](bson::Builder& both) {
                  both.push(bson::document(old)).push(index.filter.specification());
                }));
      });
      const bson::OwnedDocument simple = bson::make_document([](bson::Builder& out) { out.add("locale", "simple"); });
      const bson::View collation =
          index.pattern.collation().is_simple() ? simple.view() : index.pattern.collation().options();
      try {
        context.write({collection->name}, [&](storage::WriteTransaction& transaction) {
          remove(context, transaction, collection->name, {.filter = filter, .collation = collation}, true);
        });
      } catch (const Error&) {
        // The disk is full, or the store is closing. The next round tries again, and writers hear of the cause.
      }
    }
  }
  return found;
}

}  // namespace

Instance::Instance(storage::StoreOptions options) : store(std::move(options)) {
  if (store.is_read_only()) return;
  rebuild_stale_indexes({*this});
  if (expire({*this})) start_expiring();
}

wire::Server& Instance::server(wire::Log log) {
  std::call_once(serving_, [&] { server_.emplace(*this, std::move(log)); });
  return *server_;
}

void Instance::start_expiring() {
  std::call_once(expiring_, [this] {
    expiry_thread_ = std::jthread([this](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      while (!std::condition_variable_any().wait_for(lock, stop, expiry_period, [&] { return stop.stop_requested(); }))
        expire({*this, Interrupt(stop)});
    });
  });
}

}  // namespace docfold::api
