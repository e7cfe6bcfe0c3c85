#include "tests/fuzz/targets.h"

#include <stdexcept>

#include "api/files/table/survey.h"
#include "api/wire/message.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"
#include "lib/bson/validate.h"
#include "lib/js/standard/regex/search.h"
#include "lib/js/syntax/lower.h"
#include "lib/js/syntax/parse.h"
#include "mr/job/script_program.h"
#include "storage/store.h"

namespace docfold::testing {
namespace {

void expect(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

void require_well_formed(bson::View document) {
  try {
    bson::validate(document.bytes(), 2 * bson::max_message_depth);
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}

/// The parser and the lowering, and then the analyses and the compiler, with the text as both map and reduce.
void javascript(std::string_view input) {
  const std::string source(input);
  const js::Lowered lowered = js::lower(*js::parse_script(source));
  for (const js::Origin& origin : lowered.origins) {
    expect(origin.subject.begin <= origin.subject.end && origin.subject.end <= lowered.source.size(),
           "an origin lies in the source");
  }
  const mr::ScriptProgram program({source, source}, mr::Globals(), {});
}

/// The input is the flags, the pattern and the subject, a line each.
void regular_expression(std::string_view input) {
  if (!is_utf8(input)) return;
  const auto take_line = [&input] {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    return line;
  };
  const std::string_view flags = take_line();
  const js::regex::Pattern pattern(take_line(), flags);
  const Interrupt interrupt = Interrupt().within(std::chrono::seconds(2));
  js::regex::SubjectCache cache;
  js::regex::Search search(pattern, {input, is_ascii(input)}, cache, interrupt);
  if (!search.find(0)) return;
  const std::string same = search.replace(true, [&](std::string& out) { search.substitute("$&", out); });
  expect(js::to_utf16(same) == js::to_utf16(input), "replacing each match with itself changes nothing");
}

void binary_json(std::string_view input) {
  const bson::View document = bson::validate(input);
  expect(is_utf8(bson::to_json(document.value(), bson::JsonStyle::Canonical)), "a valid document prints as UTF-8");
  bson::describe(document.value());
}

void parse_file(api::Format& format, std::string_view input) {
  input.remove_prefix(format.begin(input));
  const std::size_t end = format.cut(input);
  expect(end <= input.size(), "a cut lies in the text");
  const auto accept = [](bson::View document, std::size_t /*offset*/) { require_well_formed(document); };
  for (const bool is_last : {false, true}) {
    const std::string_view chunk = is_last ? input.substr(end) : input.substr(0, end);
    const std::string padded = std::string(chunk).append(bson::JsonReader::padding, ' ');
    format.parse({padded.data(), chunk.size()}, is_last, accept, [](const api::RecordError& /*skipped*/) {});
  }
}

void extended_json(std::string_view input) {
  parse_file(*api::json_format(), input);
  const auto print = [](std::string_view text) {
    return bson::to_json(bson::from_json(text).view().value(), bson::JsonStyle::Canonical);
  };
  const std::string printed = print(input);
  expect(print(printed) == printed, "canonical JSON reads back as itself");
}

void table(std::string_view input) {
  for (const bool typed : {false, true}) {
    const auto options =
        std::make_shared<api::TableOptions>(api::TableOptions{.has_header = true, .fields_have_types = typed});
    api::TableFormat format(options, false, [](const std::string& /*notice*/) {});
    const std::string_view body = input.substr(format.begin(input));
    api::TableSurvey survey(*options);
    survey.add(format, body);
    survey.decide(std::array{&format});
    parse_file(format, input);
  }
}

/// Keys are compared and never decoded, so what can go wrong is their order. This takes a document's values in pairs.
void keys(std::string_view input) {
  bson::ValueView previous;
  for (const auto& [name, value] : bson::validate(input)) {
    const std::string key = bson::key_of(value);
    const std::string earlier = bson::key_of(previous);
    expect(key == earlier || (!key.starts_with(earlier) && !earlier.starts_with(key)), "no key is another's prefix");
    expect((key <=> earlier) == bson::compare(value, previous), "keys compare as values do");
    if (value.is_number() && previous.is_number() && value.to_double() < previous.to_double())
      expect(key < earlier, "numbers keep their order");
    if (value.is_integer() && previous.is_integer())
      expect((key <=> earlier) == (value.as_integer() <=> previous.as_integer()), "integers compare exactly");
    previous = value;
  }
}

void wire_message(std::string_view input) {
  namespace wire = api::wire;
  if (input.size() < wire::header_size) throw Error(ErrorCode::ProtocolError, "the server would wait for more");
  const wire::Header header(input.data());
  Buffer scratch;
  const std::string_view body = input.substr(wire::header_size, header.body_size);
  wire::wants_reply(header, body);
  require_well_formed(wire::parse_request(header, body, scratch).command);
}

constexpr FuzzTarget targets[] = {
    {"javascript", javascript}, {"bson", binary_json},         {"json", extended_json}, {"csv", table}, {"keys", keys},
    {"wire", wire_message},     {"regex", regular_expression},
};

}  // namespace

bool FuzzTarget::run(std::string_view input) const {
  try {
    parse(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::span<const FuzzTarget> fuzz_targets() { return targets; }

}  // namespace docfold::testing
