#pragma once

#include "api/context.h"
#include "api/wire/client.h"

namespace docfold::shell {

/// A store that this process has opened, or else has attached to because another serves it.
class OpenedStore {
 public:
  enum class IfServed { Attach, Fail };

  /// If it has to create the store, it says so on a terminal, since the path may be mistyped.
  explicit OpenedStore(const storage::StoreOptions& options, IfServed if_served = IfServed::Attach);

  /// While it is attached, this is an empty store in memory.
  api::Instance& instance() const { return *instance_; }
  /// Null unless it is attached.
  api::wire::Client* owner() const { return owner_.get(); }

  /// Serves a store that this process owns on disk. Not every file system can hold a socket, so a failure only gets a
  /// line on standard error.
  void let_others_attach() const;

 private:
  std::unique_ptr<api::wire::Client> owner_;
  std::unique_ptr<api::Instance> instance_;
};

/// A server's log: standard error.
void log_line(std::string_view line);

}  // namespace docfold::shell
