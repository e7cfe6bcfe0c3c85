#pragma once

#include "api/context.h"
#include "api/public/access.h"
#include "docfold/database.h"

namespace docfold::detail {

/// What a Database or a Transaction stands for.
struct Handle {
  std::shared_ptr<api::Instance> instance;
  std::string database;
  bool in_transaction = false;
  /// Null once the transaction has ended.
  std::unique_ptr<storage::WriteTransaction> transaction = {};

  /// Throws Error if its transaction has ended.
  api::Context context() const;
  /// Keeps the store open for as long as one of its watchers.
  Subscription keep(std::shared_ptr<void> watcher) const;
};

struct Results {
  std::shared_ptr<api::Instance> instance;
  storage::CursorPointer documents;
};

/// What a Collection stands for.
struct CollectionHandle {
  std::shared_ptr<const Handle> handle;
  storage::Namespace name;

  api::Context context() const { return handle->context(); }
  std::unique_ptr<Results> results(storage::CursorPointer documents) const {
    return std::make_unique<Results>(Results{handle->instance, std::move(documents)});
  }
};

template <class Held>
const Held& require_handle(const std::shared_ptr<Held>& handle) {
  if (!handle) throw Error(ErrorCode::IllegalOperation, "this handle has been moved from");
  return *handle;
}

}  // namespace docfold::detail
