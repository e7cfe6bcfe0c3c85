// Regular expressions.
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

/// The pattern may come from the document, but it seldom changes from one to the next.
const Regex& compiled(std::string_view pattern, std::string_view options) {
  constexpr std::size_t most_recent = 64;
  thread_local std::map<std::string, Regex> recent;
  const std::string name = fmt::format("{}/{}", options, pattern);
  if (const auto found = recent.find(name); found != recent.end()) return found->second;
  if (recent.size() >= most_recent) recent.clear();
  return recent.emplace(name, Regex(pattern, options)).first->second;
}

void describe_match(bson::Builder& out, std::string_view text, const Regex::Match& match, std::size_t groups) {
  const auto part = [&](std::size_t group) {
    return text.substr(match.begin(group), match.end(group) - match.begin(group));
  };
  out.add("match", part(0)).add("idx", count_code_points(text.substr(0, match.begin())));
  out.add("captures", bson::array([&](bson::Builder& captures) {
            for (std::size_t group = 1; group <= groups; ++group)
              captures.push([&](Buffer& to) { return match.has(group) ? bson::write(to, part(group)) : Type::Null; });
          }));
}

/// `$regexMatch`, `$regexFind` and `$regexFindAll`.
ValueView search(const OperatorCall& call) {
  const ValueView subject = call[0];
  const ValueView pattern = call[1];
  const ValueView options = call[2];
  const bool literal = pattern.is(Type::Regex);
  if (literal && !options.is_nullish() && !pattern.regex_options().empty())
    fail(ErrorCode{51107}, "{} has options in both 'regex' and 'options'", call.name);
  const std::string_view flags = !options.is_nullish() ? call.string(options, 51106)
                                 : literal             ? pattern.regex_options()
                                                       : "";
  const std::string_view source = literal                ? pattern.regex_pattern()
                                  : pattern.is_nullish() ? ""
                                                         : call.string(pattern, 51105);
  if (source.contains('\0')) fail(ErrorCode{51109}, "the pattern of {} cannot hold a NUL", call.name);
  const std::string_view text = subject.is_nullish() ? "" : call.string(subject, 51104);
  const Regex& regex = compiled(source, pattern.is_nullish() ? "" : flags);
  std::optional<Regex::Match> match = subject.is_nullish() || pattern.is_nullish() ? std::nullopt : regex.find(text);
  if (call.name == "$regexMatch") return boolean(match.has_value());
  const auto describe = [&](bson::Builder& out) { describe_match(out, text, *match, regex.groups()); };
  if (call.name == "$regexFind") return match ? call.make(bson::document(describe)) : null();
  return call.make(bson::array([&](bson::Builder& all) {
    for (std::size_t from = 0; match; match = from < text.size() ? regex.find(text, from) : std::nullopt) {
      all.push(bson::document(describe));
      call.evaluation.check_size();
      from = match->end();
      if (match->begin() == from && from < text.size()) take_code_point(text, from);
    }
  }));
}

constexpr Operator operators[] = {
    {"$regexMatch", 2, 3, search, "input regex options"},
    {"$regexFind", 2, 3, search, "input regex options"},
    {"$regexFindAll", 2, 3, search, "input regex options"},
};

}  // namespace

Operators pattern_operators() { return operators; }

}  // namespace docfold::query
