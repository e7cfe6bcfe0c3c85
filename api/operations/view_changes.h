#pragma once

#include <map>
#include <mutex>

#include "api/context.h"

/// Learning which keys of a map-reduce view have changed. Nothing here may outlive the Instance.
namespace docfold::api {

/// Those whose emits differ, in order; or nothing, if any may have changed.
using ChangedKeys = std::optional<std::vector<bson::OwnedValue>>;

/// Gathers the keys that a view's upkeep changes, whoever runs that. Thread-safe.
class ViewChanges {
 public:
  /// It starts from the view as it is now. Throws Error if that is no map-reduce view, or its job fails.
  ViewChanges(const Context& context, storage::Namespace view);

  /// Brings the view up to date, and gives what has changed since the last call. Throws Error if the job fails.
  ChangedKeys take(const Context& context);

 private:
  void note(std::span<const storage::Announcement> changes);

  storage::Namespace view_;
  std::mutex mutex_;
  /// A view that is built afresh, replaced or dropped has its documents in another range, or in none.
  storage::RangeId documents_{};
  std::map<std::string, bson::OwnedValue> keys_;
  /// Of those keys. Past a limit it keeps no more.
  std::size_t bytes_ = 0;
  std::shared_ptr<void> watcher_;
};

/// Until the result is destroyed, each commit to the database brings the view up to date, and calls the listener if
/// that changes it, or fails.
std::shared_ptr<void> subscribe(Instance& instance, const storage::Namespace& view,
                                std::function<void(const ChangedKeys&)> listener);

}  // namespace docfold::api
