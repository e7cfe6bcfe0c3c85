// Each connection has a thread that reads a message, runs it and replies, so a slow command holds up only its sender.
// One more thread accepts connections, and looks round a few times a second for clients that have gone.
#include "api/wire/server.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/write.hpp>
#include <filesystem>
#include <list>

#include "api/commands/commands.h"
#include "api/wire/message.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api::wire {
namespace {

namespace fs = std::filesystem;
using Protocol = asio::generic::stream_protocol;

constexpr std::chrono::milliseconds round_period(50);
/// Buffers grow by what has arrived, and not by what a header claims. An idle connection keeps little more than this.
constexpr std::size_t read_size = 256 << 10;

/// Clients must not take the descriptors that the store needs. It is 600 under the usual limit of 1,024.
std::size_t connection_limit() {
  constexpr std::size_t most = 600;
  constexpr std::size_t always_open = 14;
  const std::size_t share = descriptor_limit() * 3 / 5;
  return std::clamp(share, always_open + 1, always_open + most) - always_open;
}

bool fits_socket(const std::string& path) { return path.size() < sizeof(sockaddr_un::sun_path); }

class Connection {
 public:
  Connection(Protocol::socket socket, Instance& instance, const Log& log, std::uint64_t number)
      : socket_(std::move(socket)),
        context_{.instance = instance,
                 .interrupt = Interrupt(cancel_.get_token()),
                 .print = log,
                 .client = number,
                 .pending_load = &pending_load_},
        thread_([this] { run(); }) {}

  bool is_done() const { return done_; }

  void close() {
    cancel_.request_stop();
    ::shutdown(socket_.native_handle(), SHUT_RDWR);
  }

  // A client may well leave after a write that it wants no reply to, and that write still counts.
  void cancel_if_abandoned() {
    pollfd watched{socket_.native_handle(), POLLRDHUP, 0};
    if (awaited_ && ::poll(&watched, 1, 0) > 0 && awaited_) cancel_.request_stop();
  }

 private:
  void run() {
    try {
      for (;;) answer_next();
    } catch (const asio::system_error&) {
      // The client has gone.
    } catch (const std::exception& error) {
      context_.print(fmt::format("closed connection {}: {}", context_.client, error.what()));
    }
    ::shutdown(socket_.native_handle(), SHUT_RDWR);
    pending_load_.reset();
    done_ = true;
  }

  void receive(std::size_t size) {
    while (received_.size() < size) {
      const std::size_t before = received_.size();
      received_.truncate(before + socket_.read_some(asio::buffer(received_.extend(read_size), read_size)));
    }
  }

  void answer_next() {
    receive(start_ + header_size);
    const Header header(received_.data() + start_);
    const std::size_t end = start_ + header_size + header.body_size;
    receive(end);
    const std::string_view body(received_.data() + start_ + header_size, header.body_size);
    awaited_ = wants_reply(header, body);
    run_message(header, body);
    if (awaited_.exchange(false)) asio::write(socket_, asio::buffer(reply_.view()));

    if (reply_.size() > read_size) reply_ = {};
    start_ = end;
    if (end > read_size) {
      received_ = Buffer(received_.view(end));
      start_ = 0;
    }
    if (start_ == received_.size()) {
      received_.clear();
      start_ = 0;
    }
  }

  void run_message(const Header& header, std::string_view body) {
    try {
      Buffer scratch;
      const WireRequest request = parse_request(header, body, scratch);
      write_reply(header, reply_, [&] { run_command(context_, request.database, request.command, reply_); });
      if (context_.store().defers_sync()) context_.store().sync();
    } catch (const Error& error) {
      write_refusal(header, reply_, error);
    }
  }

  Protocol::socket socket_;
  std::stop_source cancel_;
  std::shared_ptr<PendingLoad> pending_load_;
  Context context_;
  Buffer received_;
  /// Where the next message starts in what has been received.
  std::size_t start_ = 0;
  Buffer reply_;
  std::atomic<bool> awaited_ = false;
  std::atomic<bool> done_ = false;
  std::jthread thread_;
};

}  // namespace

class Server::Listeners {
 public:
  Listeners(Instance& instance, Log log) : instance_(instance), log_(std::move(log)) {}
  Listeners(const Listeners&) = delete;

  ~Listeners() {
    io_.stop();
    thread_.join();
    for (const std::string& path : socket_paths_) ::unlink(path.c_str());
    for (Connection& connection : connections_) connection.close();
  }

  std::string listen(std::uint16_t port) {
    asio::ip::tcp::acceptor bound(io_, {asio::ip::address_v4::loopback(), port});
    bound.set_option(asio::ip::tcp::no_delay(true));  // connections inherit it
    const asio::ip::tcp::endpoint endpoint = bound.local_endpoint();
    start(Acceptor(io_, endpoint.protocol(), bound.release()));
    return fmt::format("mongodb://127.0.0.1:{}", endpoint.port());
  }

  std::string listen(const std::string& path) {
    if (!fits_socket(path)) fail(ErrorCode::BadValue, "{} is too long for the path of a socket", path);
    std::string uri = "mongodb://" + percent_encode(path);
    if (std::ranges::contains(socket_paths_, path)) return uri;
    const asio::local::stream_protocol::endpoint endpoint(path);
    remove_if_stale(endpoint);
    Acceptor acceptor(io_, Protocol(endpoint.protocol()));
    // The socket's file gets this mode, so there is no moment at which others could connect.
    if (::fchmod(acceptor.native_handle(), S_IRUSR | S_IWUSR) != 0) fail_with_errno("cannot protect " + path);
    acceptor.bind(endpoint);
    socket_paths_.push_back(path);
    acceptor.listen();
    start(std::move(acceptor));
    return uri;
  }

  /// Where the store's folder cannot hold the socket, it is in a private temporary one.
  std::string listen_as_store() {
    const storage::Store& store = instance_.store;
    const bool owns_folder = !store.in_memory() && !store.is_read_only();
    const std::string own_path = owns_folder ? fs::path(store.folder()) / socket_name : fs::path();
    if (owns_folder && !scratch_ && fs::is_symlink(own_path)) fs::remove(own_path);
    if (owns_folder && !scratch_ && fits_socket(own_path)) return listen(own_path);
    if (!scratch_) scratch_.emplace(temporary_folder() + "/docfold-");
    const std::string path = fs::absolute(scratch_->path()) / socket_name;
    std::string uri = listen(path);
    if (owns_folder && !fs::is_symlink(own_path)) {
      fs::remove(own_path);
      fs::create_symlink(path, own_path);
      socket_paths_.push_back(own_path);
    }
    return uri;
  }

  /// Calls one of those, one at a time, and turns what the libraries throw into Error.
  std::string open(std::string_view where, FunctionRef<std::string()> listen) try {
    const std::lock_guard lock(mutex_);
    return listen();
  } catch (const std::system_error& error) {
    fail(ErrorCode::FileNotOpen, "cannot listen on {}: {}", where, error.code().message());
  }

 private:
  using Acceptor = asio::basic_socket_acceptor<Protocol>;
  struct Listener {
    Acceptor acceptor;
    bool is_accepting = false;
  };

  void start(Acceptor acceptor) {
    asio::post(io_, [this, acceptor = std::move(acceptor)]() mutable {
      accept(listeners_.emplace_back(Listener{std::move(acceptor)}));
    });
  }

  void run() {
    const auto keeps_running = asio::make_work_guard(io_);
    while (!io_.stopped()) {
      for (Listener& listener : listeners_) {
        if (!listener.is_accepting) accept(listener);
      }
      io_.run_for(round_period);
      connections_.remove_if([](const Connection& connection) { return connection.is_done(); });
      for (Connection& connection : connections_) connection.cancel_if_abandoned();
      const auto now = std::chrono::steady_clock::now();
      instance_.cursors.expire(now);
      instance_.sessions.expire(now);
    }
  }

  /// A server that was killed leaves its socket behind.
  void remove_if_stale(const asio::local::stream_protocol::endpoint& endpoint) {
    asio::error_code refusal;
    std::ignore = asio::local::stream_protocol::socket(io_).connect(endpoint, refusal);
    if (refusal == asio::error::connection_refused && fs::is_socket(endpoint.path())) ::unlink(endpoint.path().c_str());
  }

  // After a failure, such as running out of descriptors, the next round starts it again.
  void accept(Listener& listener) {
    listener.is_accepting = true;
    listener.acceptor.async_accept([this, &listener](const asio::error_code& failure, Protocol::socket socket) {
      listener.is_accepting = false;
      if (failure) return;
      try {
        if (connections_.size() >= most_connections_) fail(ErrorCode::Overflow, "the limit is {}", most_connections_);
        connections_.emplace_back(std::move(socket), instance_, log_, ++last_number_);
      } catch (const std::exception& error) {
        log_(fmt::format("refused a connection: {}", error.what()));
      }
      accept(listener);
    });
  }

  Instance& instance_;
  Log log_;
  asio::io_context io_;

  std::mutex mutex_;
  std::optional<ScratchFolder> scratch_;
  std::vector<std::string> socket_paths_;

  /// Only the thread uses these.
  std::list<Listener> listeners_;
  std::size_t most_connections_ = connection_limit();
  std::uint64_t last_number_ = 0;
  std::list<Connection> connections_;
  std::thread thread_{[this] { run(); }};
};

Server::Server(Instance& instance, Log log) : listeners_(std::make_unique<Listeners>(instance, std::move(log))) {}

Server::~Server() = default;

std::string Server::listen(std::uint16_t port) {
  return listeners_->open(std::to_string(port), [&] { return listeners_->listen(port); });
}

std::string Server::listen(const std::string& socket_path) {
  return listeners_->open(socket_path, [&] { return listeners_->listen(socket_path); });
}

std::string Server::listen_as_store() {
  return listeners_->open("the store's socket", [&] { return listeners_->listen_as_store(); });
}

}  // namespace docfold::api::wire
