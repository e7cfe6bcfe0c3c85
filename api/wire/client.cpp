#include "api/wire/client.h"

#include <poll.h>

#include <asio/io_context.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/write.hpp>
#include <filesystem>

#include "api/wire/message.h"
#include "api/wire/server.h"
#include "lib/base/fail.h"

namespace docfold::api::wire {
namespace {

constexpr int interrupt_check_millis = 20;

}  // namespace

struct Client::Link {
  asio::io_context io;
  asio::local::stream_protocol::socket socket{io};
};

Client::Client(std::string folder) : folder_(std::move(folder)) {}

Client::~Client() = default;

std::unique_ptr<Client> Client::attach(const std::string& folder) {
  auto client = std::make_unique<Client>(folder);
  return client->connect() ? std::move(client) : nullptr;
}

bool Client::connect() try {
  auto link = std::make_unique<Link>();
  link->socket.connect(std::filesystem::canonical(std::filesystem::path(folder_) / socket_name).string());
  link_ = std::move(link);
  return true;
} catch (const std::system_error&) {
  return false;
}

void Client::receive(std::size_t size, const Interrupt& interrupt) {
  message_.clear();
  for (asio::mutable_buffer rest(message_.extend(size), size); rest.size() > 0;) {
    pollfd watched{link_->socket.native_handle(), POLLIN, 0};
    while (::poll(&watched, 1, interrupt_check_millis) <= 0) interrupt.check();
    rest += link_->socket.read_some(rest);
  }
}

void Client::run(std::string_view database, bson::View command, Buffer& reply, const Interrupt& interrupt) {
  write_request(database, command, message_);
  if (!link_ && !connect()) fail(ErrorCode::HostUnreachable, "the store at {} is no longer being served", folder_);
  try {
    asio::write(link_->socket, asio::buffer(message_.view()));
    receive(header_size, interrupt);
    receive(load<std::uint32_t>(message_.data()) - header_size, interrupt);
    reply.append(parse_reply(message_.view()).bytes());
  } catch (const std::system_error&) {
    link_.reset();
    fail(ErrorCode::HostUnreachable,
         "the process that served the store at {} has gone, so the last command may or may not have run", folder_);
  } catch (const Error&) {
    link_.reset();
    throw;
  }
}

}  // namespace docfold::api::wire
