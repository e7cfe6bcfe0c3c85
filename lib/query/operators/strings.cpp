#include <algorithm>
#include <array>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "lib/query/number.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view white_space =
    "\0 \t\n\v\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A"sv;

/// The looser conversion that `$toUpper` and `$substr` make, in which null is empty.
std::string_view coerced(const OperatorCall& call, ValueView value) {
  if (value.is(Type::String) || value.is(Type::Symbol) || value.is(Type::Code)) return value.as_string();
  if (value.is_nullish()) return "";
  call.require(value.is_number() || value.is(Type::Date), 16007, "a string", value);
  return call
      .make(value.is(Type::Date)      ? calendar::format_iso(value.as_integer())
            : value.is(Type::Decimal) ? bson::Decimal(value).to_string()
            : value.is(Type::Double)  ? fmt::format("{:g}", value.as_double())
                                      : std::to_string(value.as_integer()))
      .as_string();
}

void check_length(const OperatorCall& call, const std::string& made) {
  if (made.size() >= bson::max_document_size) fail(ErrorCode{16493}, "{} made a string of 16 MiB or more", call.name);
}

/// The text after so many code points.
std::string_view skip_code_points(std::string_view text, std::size_t count) {
  std::size_t at = 0;
  for (; count > 0 && at < text.size(); --count) take_code_point(text, at);
  return text.substr(at);
}

ValueView concat(const OperatorCall& call) {
  std::string joined;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView part = call[i];
    if (part.is_nullish()) return null();
    joined += call.string(part, 16702);
    check_length(call, joined);
  }
  return call.make(joined);
}

ValueView substring_by_bytes(const OperatorCall& call) {
  const std::string_view text = coerced(call, call[0]);
  const auto number = [&](std::size_t index, int code) {
    const ValueView given = call[index];
    call.require(given.is_number(), code, "a number", given);
    return static_cast<std::size_t>(truncated(given).value_or(-1));
  };
  const std::size_t start = number(1, 16034);
  if (start > SIZE_MAX / 2) fail(ErrorCode{50752}, "{} cannot start before the text", call.name);
  const std::size_t begin = std::min(start, text.size());
  const std::string_view part = text.substr(begin, number(2, 16035));
  if (begin < text.size() && is_continuation_byte(text[begin]))
    fail(ErrorCode{28656}, "{} starts in the middle of a UTF-8 character", call.name);
  if (part.end() != text.end() && is_continuation_byte(*part.end()))
    fail(ErrorCode{28657}, "{} ends in the middle of a UTF-8 character", call.name);
  return call.make(part);
}

std::size_t position(const OperatorCall& call, ValueView given, int not_whole, int negative) {
  const std::int32_t number = call.integer(given, not_whole);
  if (number < 0)
    fail(static_cast<ErrorCode>(negative), "{} needs a number that is not negative, not {}", call.name, number);
  return static_cast<std::size_t>(number);
}

ValueView substring_by_code_points(const OperatorCall& call) {
  const std::string_view text = coerced(call, call[0]);
  const std::string_view rest = skip_code_points(text, position(call, call[1], 34450, 34455));
  return call.make(rest.substr(0, rest.size() - skip_code_points(rest, position(call, call[2], 34452, 34454)).size()));
}

template <bool ByCodePoints>
ValueView index_of(const OperatorCall& call) {
  const ValueView subject = call[0];
  if (subject.is_nullish()) return null();
  const std::string_view text = call.string(subject, ByCodePoints ? 40093 : 40091);
  const std::string_view wanted = call.string(call[1], ByCodePoints ? 40094 : 40092);
  const auto offset = [&](std::size_t index) {
    return ByCodePoints ? text.size() - skip_code_points(text, index).size() : index;
  };
  const std::size_t begin = call.has(2) ? position(call, call[2], 40096, 40097) : 0;
  const std::size_t end = call.has(3) ? offset(position(call, call[3], 40096, 40097)) : text.size();
  const bool in_range = begin <= (ByCodePoints ? count_code_points(text) : text.size());
  const std::size_t found = in_range ? text.substr(0, end).find(wanted, offset(begin)) : std::string_view::npos;
  return found == std::string_view::npos ? call.make(-1)
                                         : call.make(ByCodePoints ? count_code_points(text.substr(0, found)) : found);
}

ValueView split(const OperatorCall& call) {
  const ValueView subject = call[0];
  const ValueView given = call[1];
  if (subject.is_nullish() || given.is_nullish()) return null();
  const std::string_view text = call.string(subject, 40085);
  const std::string_view separator = call.string(given, 40086);
  if (separator.empty()) fail(ErrorCode{40087}, "$split requires a non-empty separator");
  return call.make(bson::array([&](bson::Builder& parts) {
    for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + separator.size()) {
      end = std::min(text.find(separator, begin), text.size());
      parts.push(text.substr(begin, end - begin));
    }
  }));
}

template <bool Start, bool End>
ValueView trim(const OperatorCall& call) {
  const ValueView subject = call[0];
  const ValueView given = call[1];
  if (subject.is_nullish() || (call.has(1) && given.is_nullish())) return null();
  std::string_view text = call.string(subject, 50699);
  const std::string_view unwanted = given ? call.string(given, 50700) : white_space;
  const auto is_unwanted = [&](std::string_view character) {
    return (character.size() == 1 ? unwanted.find(character[0]) : unwanted.find(character)) != std::string_view::npos;
  };
  for (std::string_view rest; Start && !text.empty(); text = rest) {
    rest = skip_code_points(text, 1);
    if (!is_unwanted(text.substr(0, text.size() - rest.size()))) break;
  }
  for (std::size_t last = text.size(); End && last > 0; text = text.substr(0, last)) {
    while (is_continuation_byte(text[--last])) {
    }
    if (!is_unwanted(text.substr(last))) break;
  }
  return text.size() == subject.as_string().size() ? subject : call.make(text);
}

ValueView compare_ignoring_case(const OperatorCall& call) {
  const std::string left = ascii_upper_case(coerced(call, call[0]));
  const int order = left.compare(ascii_upper_case(coerced(call, call[1])));
  return call.make(order < 0 ? -1 : order > 0 ? 1 : 0);
}

template <bool All>
ValueView replace(const OperatorCall& call) {
  const std::array given = {call[0], call[1], call[2]};
  for (const ValueView each : given) call.require(each.is_nullish() || each.is(Type::String), 51746, "strings", each);
  if (std::ranges::any_of(given, &ValueView::is_nullish)) return null();
  std::string_view rest = given[0].as_string();
  const std::string_view wanted = given[1].as_string();
  std::string result;
  for (std::size_t found = rest.find(wanted); found != std::string_view::npos; found = rest.find(wanted)) {
    result.append(rest.substr(0, found)).append(given[2].as_string());
    rest.remove_prefix(found + wanted.size());
    check_length(call, result);
    if (!All || (wanted.empty() && rest.empty())) break;
    if (!wanted.empty()) continue;
    // The empty text is found again only after the next character.
    const std::string_view after = skip_code_points(rest, 1);
    result.append(rest.begin(), after.begin());
    rest = after;
  }
  check_length(call, result.append(rest));
  return call.make(result);
}

ValueView binary_size(const OperatorCall& call) {
  const ValueView value = call[0];
  if (value.is_nullish()) return null();
  return call.make((value.is(Type::Binary) ? value.binary_bytes() : call.string(value, 51276)).size());
}

constexpr Operator operators[] = {
    {"$concat", 0, Operator::many, concat},
    {"$substr", 3, 3, substring_by_bytes},
    {"$substrBytes", 3, 3, substring_by_bytes},
    {"$substrCP", 3, 3, substring_by_code_points},
    {"$indexOfBytes", 2, 4, index_of<false>},
    {"$indexOfCP", 2, 4, index_of<true>},
    {"$split", 2, 2, split},
    {"$strcasecmp", 2, 2, compare_ignoring_case},
    {"$trim", 1, 2, trim<true, true>, "input chars"},
    {"$ltrim", 1, 2, trim<true, false>, "input chars"},
    {"$rtrim", 1, 2, trim<false, true>, "input chars"},
    {"$replaceOne", 3, 3, replace<false>, "input find replacement"},
    {"$replaceAll", 3, 3, replace<true>, "input find replacement"},
    {"$binarySize", 1, 1, binary_size},
    {"$toUpper", 1, 1, [](const OperatorCall& call) { return call.make(ascii_upper_case(coerced(call, call[0]))); }},
    {"$toLower", 1, 1, [](const OperatorCall& call) { return call.make(ascii_lower_case(coerced(call, call[0]))); }},
    {"$strLenBytes", 1, 1, [](const OperatorCall& call) { return call.make(call.string(call[0], 34473).size()); }},
    {"$strLenCP", 1, 1,
     [](const OperatorCall& call) { return call.make(count_code_points(call.string(call[0], 34471))); }},
};

}  // namespace

Operators string_operators() { return operators; }

}  // namespace docfold::query
