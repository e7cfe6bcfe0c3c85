#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace docfold::api {
class Instance;
}

namespace docfold::api::wire {

/// Hears what jobs print, and of connections that fail. Many threads may call it.
using Log = std::function<void(std::string_view line)>;

/// Answers MongoDB's wire protocol, on threads of its own. Thread-safe.
class Server {
 public:
  Server(Instance& instance, Log log);
  Server(const Server&) = delete;
  /// Cancels what is running, and waits for it.
  ~Server();

  /// Each returns the URI, or throws Error. A port is one of 127.0.0.1, and 0 means any that is free.
  std::string listen(std::uint16_t port);
  std::string listen(const std::string& socket_path);
  /// On the socket where `docfold --dbpath` looks, or for a store that has none, on a new one. It may be repeated.
  std::string listen_as_store();

 private:
  class Listeners;

  std::unique_ptr<Listeners> listeners_;
};

/// Where a store's folder has its socket, or a link to it.
inline constexpr std::string_view socket_name = "docfold.sock";

}  // namespace docfold::api::wire
