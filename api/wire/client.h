#pragma once

#include <memory>
#include <string>

#include "lib/base/interrupt.h"
#include "lib/bson/value.h"

namespace docfold::api::wire {

/// A connection to the process that serves a store. Not thread-safe.
class Client {
 public:
  /// Null if nobody serves the store in this folder.
  static std::unique_ptr<Client> attach(const std::string& folder);

  explicit Client(std::string folder);
  Client(const Client&) = delete;
  ~Client();

  /// Appends the reply. Throws Error if the server has gone, or the interrupt fires, which also cancels the command.
  /// The next call then connects again.
  void run(std::string_view database, bson::View command, Buffer& reply, const Interrupt& interrupt);

 private:
  struct Link;

  bool connect();
  void receive(std::size_t size, const Interrupt& interrupt);

  std::string folder_;
  std::unique_ptr<Link> link_;
  Buffer message_;
};

}  // namespace docfold::api::wire
