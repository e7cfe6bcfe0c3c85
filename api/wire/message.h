#pragma once

#include <cstdint>
#include <optional>

#include "docfold/error.h"
#include "lib/base/function_ref.h"
#include "lib/bson/value.h"

/// MongoDB's wire protocol: OP_MSG, and OP_QUERY for the commands that drivers send before they know about OP_MSG.
namespace docfold::api::wire {

inline constexpr std::size_t max_message_size = 48'000'000;
inline constexpr std::size_t header_size = 16;

struct Header {
  /// Throws Error for a size past the limit, or an operation that we cannot answer. Nothing after it can then be read.
  explicit Header(const char* bytes);

  std::size_t body_size;
  std::int32_t request_id;
  /// OP_QUERY or OP_GET_MORE, whose answer is an OP_REPLY.
  bool is_legacy;
};

/// Whether the client waits for a reply to the message with this body, well-formed or not.
bool wants_reply(const Header& header, std::string_view body);

struct WireRequest {
  std::string_view database;
  /// With each sequence of documents as an array.
  bson::View command;
};

/// The result borrows the body and `scratch`. Throws Error if the message is malformed, or not a command.
WireRequest parse_request(const Header& header, std::string_view body, Buffer& scratch);

/// For a client. Writes, over `out`, the OP_MSG that carries the command.
void write_request(std::string_view database, bson::View command, Buffer& out);
/// The document in the body of the answer to that. Throws Error if it is malformed.
bson::View parse_reply(std::string_view body);

/// Writes, over `out`, the reply whose one document `write_document` appends.
void write_reply(const Header& request, Buffer& out, FunctionRef<void()> write_document);

/// Writes, over `out`, the reply to a message that `parse_request` has refused.
void write_refusal(const Header& request, Buffer& out, const Error& error);

}  // namespace docfold::api::wire
