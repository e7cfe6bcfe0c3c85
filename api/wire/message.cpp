// A message is a header of four 32-bit numbers (its size, its id, the id that it answers, its operation) and a body.
// OP_MSG's body has flags and then sections: one command, and any sequences of documents, which are joined to it as
// arrays. OP_QUERY is taken only for commands, since drivers still send their first one that way.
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

constexpr std::size_t request_id_offset = 4;
constexpr std::size_t operation_offset = 12;
constexpr std::size_t flags_size = 4;
constexpr std::size_t checksum_size = 4;
constexpr char body_section = 0;
constexpr char sequence_section = 1;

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
  std::string_view sized() { return take(load<std::uint32_t>(Parts(rest_).take(bson::length_size).data())); }
  bson::View document() { return bson::validate(sized(), bson::max_message_depth); }

 private:
  std::string_view rest_;
};

void append_sequence(Parts sequence, bson::Builder& command) {
  sequence.take(bson::length_size);
  command.add(sequence.name(), bson::array([&](bson::Builder& documents) {
                while (!sequence.empty()) documents.push(sequence.document());
              }));
}

WireRequest parse_message(std::string_view body, Buffer& scratch) {
  const auto flags = load<std::uint32_t>(Parts(body).take(flags_size).data());
  require((flags & required_flags & ~(checksum_present | more_to_come)) == 0, "it has an unknown flag");
  // The protocol lets a receiver skip the checksum, and these bytes have never left the machine.
  const std::size_t trailer_size = (flags & checksum_present) != 0 ? checksum_size : 0;
  Parts sections(Parts(body.substr(flags_size)).take(body.size() - flags_size - trailer_size));
  std::optional<bson::View> command;
  std::vector<Parts> sequences;
  while (!sections.empty()) {
    const char kind = sections.take(1)[0];
    require(kind == sequence_section || (kind == body_section && !command), "it has an unknown section, or two bodies");
    if (kind == body_section) {
      command = sections.document();
    } else {
      sequences.emplace_back(sections.sized());
    }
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

WireRequest parse_query(Parts parts) {
  constexpr std::string_view suffix = ".$cmd";
  parts.take(flags_size);  // they are all about cursors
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
      request_id(load<std::int32_t>(bytes + request_id_offset)),
      is_legacy(load<std::int32_t>(bytes + operation_offset) != message_operation) {
  if (body_size > max_message_size - header_size) {
    fail(ErrorCode::ProtocolError, "a message of {} bytes; the limits are {} and {}", load<std::uint32_t>(bytes),
         header_size, max_message_size);
  }
  if (const auto operation = load<std::int32_t>(bytes + operation_offset);
      is_legacy && operation != query_operation && operation != get_more_operation)
    fail(ErrorCode::ProtocolError, "the operation {} is not supported; only OP_MSG and OP_QUERY are", operation);
}

bool wants_reply(const Header& header, std::string_view body) {
  return header.is_legacy || body.empty() || (body[0] & more_to_come) == 0;
}

WireRequest parse_request(const Header& header, std::string_view body, Buffer& scratch) {
  return header.is_legacy ? parse_query(Parts(body)) : parse_message(body, scratch);
}

void write_request(std::string_view database, bson::View command, Buffer& out) {
  out.clear();
  // The header, with room for the size, and no flags.
  for (const std::int32_t field : {0, 0, 0, std::int32_t{message_operation}, 0}) out.append_number(field);
  out.push(body_section);
  bson::Builder body(out);
  for (const bson::Element& field : command) {
    if (field.name != "$db") body.add(field);
  }
  body.add("$db", database).finish();
  if (out.size() > max_message_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a command for a store that is being served can take at most {} bytes",
         max_message_size);
  }
  store(out.data(), static_cast<std::uint32_t>(out.size()));
}

bson::View parse_reply(std::string_view body) {
  Parts parts(body);
  parts.take(flags_size + sizeof body_section);
  return parts.document();
}

void write_reply(const Header& request, Buffer& out, FunctionRef<void()> write_document) {
  out.clear();
  for (const std::int32_t field : {0, 0, request.request_id}) out.append_number(field);
  out.append_number(request.is_legacy ? reply_operation : message_operation);
  if (request.is_legacy) {
    // No flags, no cursor in two halves, starting from the first document, and one document.
    for (const std::int32_t field : {0, 0, 0, 0, 1}) out.append_number(field);
  } else {
    out.append_number(std::uint32_t{0});  // no flags
    out.push(body_section);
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
