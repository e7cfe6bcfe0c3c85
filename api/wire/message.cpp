#include "api/wire/message.h"

#include <vector>

#include "api/commands/commands.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/validate.h"

namespace docfold::api::wire {
namespace {

enum Operation : std::int32_t {
  reply_operation = 1,
  query_operation = 2004,
  get_more_operation = 2005,
  message_operation = 2013
};

constexpr std::uint32_t checksum_present = 1;
constexpr std::uint32_t more_to_come = 2;
/// The flags that a receiver must not ignore.
constexpr std::uint32_t required_flags = 0xFFFF;
/// Without this flag of OP_REPLY, a driver takes an error for a document that its query has found.
constexpr std::uint32_t query_failure = 2;

void require(bool holds, std::string_view otherwise) {
  if (!holds) fail(ErrorCode::ProtocolError, "malformed message: {}", otherwise);
}

/// Each call takes from the front of the bytes that are left.
class Parts {
 public:
  explicit Parts(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view take(std::size_t size) {
    require(size <= rest_.size(), "a part runs past its end");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  std::string_view name() {
    const std::string_view text = take(std::min(rest_.find('\0'), rest_.size()) + 1);
    require(is_utf8(text), "a name is not UTF-8");
    return text.substr(0, text.size() - 1);
  }
  /// A part that starts with its own size.
  std::string_view sized() { return take(load<std::uint32_t>(Parts(rest_).take(4).data())); }
  bson::View document() { return bson::validate(sized(), bson::max_message_depth); }

 private:
  std::string_view rest_;
};

void append_sequence(Parts sequence, bson::Builder& command) {
  sequence.take(4);
  command.add(sequence.name(), bson::array([&](bson::Builder& documents) {
                while (!sequence.empty()) documents.push(sequence.document());
              }));
}

Request parse_message(std::string_view body, Buffer& scratch) {
  const auto flags = load<std::uint32_t>(Parts(body).take(4).data());
  require((flags & required_flags & ~(checksum_present | more_to_come)) == 0, "it has an unknown flag");
  // The protocol lets a receiver skip the checksum, and these bytes have never left the machine.
  Parts sections(Parts(body.substr(4)).take(body.size() - ((flags & checksum_present) != 0 ? 8 : 4)));
  std::optional<bson::View> command;
  std::vector<Parts> sequences;
  while (!sections.empty()) {
    const char kind = sections.take(1)[0];
    require(kind == 1 || (kind == 0 && !command), "it has an unknown section, or two bodies");
    kind == 0 ? void(command = sections.document()) : void(sequences.emplace_back(sections.sized()));
  }
  require(command && (*command)["$db"].is(bson::Type::String), "it has no body with $db");
  const std::string_view database = (*command)["$db"].as_string();
  if (sequences.empty()) return {database, *command};
  scratch.clear();
  bson::Builder joined(scratch);
  joined.add_all(*command);
  for (const Parts& sequence : sequences) append_sequence(sequence, joined);
  const bson::View whole = joined.finish();
  bson::check_unique_names(whole);
  return {database, whole};
}

Request parse_query(Parts parts) {
  constexpr std::string_view suffix = ".$cmd";
  parts.take(4);  // flags, which are all about cursors
  const std::string_view name = parts.name();
  if (!name.ends_with(suffix))
    fail(ErrorCode::CommandNotSupported, "OP_QUERY and OP_GET_MORE cannot read a collection; use find and getMore");
  parts.take(8);  // how many documents to skip and to return
  const bson::View query = parts.document();
  const auto [first, wrapped] = query.front();
  const bool is_wrapped = (first == "$query" || first == "query") && wrapped.is(bson::Type::Document);
  return {name.substr(0, name.size() - suffix.size()), is_wrapped ? wrapped.as_document() : query};
}

}  // namespace

Header::Header(const char* bytes)
    : body_size(load<std::uint32_t>(bytes) - header_size),
      request_id(load<std::int32_t>(bytes + 4)),
      is_legacy(load<std::int32_t>(bytes + 12) != message_operation) {
  if (body_size > max_message_size - header_size) {
    fail(ErrorCode::ProtocolError, "a message of {} bytes; the limits are {} and {}", load<std::uint32_t>(bytes),
         header_size, max_message_size);
  }
  if (const auto operation = load<std::int32_t>(bytes + 12);
      is_legacy && operation != query_operation && operation != get_more_operation)
    fail(ErrorCode::ProtocolError, "the operation {} is not supported; only OP_MSG and OP_QUERY are", operation);
}

bool wants_reply(const Header& header, std::string_view body) {
  return header.is_legacy || body.empty() || (body[0] & more_to_come) == 0;
}

Request parse_request(const Header& header, std::string_view body, Buffer& scratch) {
  return header.is_legacy ? parse_query(Parts(body)) : parse_message(body, scratch);
}

void write_reply(const Header& request, Buffer& out, FunctionRef<void()> write_document) {
  out.clear();
  for (const std::int32_t field : {0, 0, request.request_id}) out.append_number(field);
  out.append_number(request.is_legacy ? reply_operation : message_operation);
  if (request.is_legacy) {
    // No flags, no cursor in two halves, starting from the first document, and one document.
    for (const std::int32_t field : {0, 0, 0, 0, 1}) out.append_number(field);
  } else {
    out.append({"\0\0\0\0\0", 5});  // no flags, and a body
  }
  write_document();
  store(out.data(), static_cast<std::uint32_t>(out.size()));
}

void write_refusal(const Header& request, Buffer& out, const Error& error) {
  if (!request.is_legacy) return write_reply(request, out, [&] { append_failure(error, out); });
  write_reply(request, out, [&] {
    bson::Builder(out).add("$err", error.what()).add("code", static_cast<std::int32_t>(error.code())).finish();
  });
  store(out.data() + header_size, query_failure);
}

}  // namespace docfold::api::wire
