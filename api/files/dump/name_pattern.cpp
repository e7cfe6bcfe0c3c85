#include "api/files/dump/name_pattern.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {

NamePattern::NamePattern(std::string_view pattern) {
  int asterisks = 0;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '*' && pattern[at] != '$') {
      if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
      literals_.back() += pattern[at];
      continue;
    }
    const std::size_t end = pattern[at] == '*' ? at : pattern.find('$', at + 1);
    if (end == std::string_view::npos) fail(ErrorCode::InvalidOptions, "a $ is never closed in '{}'", pattern);
    wildcards_.push_back(end == at ? std::to_string(++asterisks) : std::string(pattern.substr(at, end - at)));
    literals_.emplace_back();
    at = end;
  }
  std::string expression = "^";
  for (const std::string& literal : literals_) {
    for (const char byte : literal) {
      if (is_ascii({&byte, 1}) && !is_letter(byte) && !is_digit(byte)) expression += '\\';
      expression += byte;
    }
    expression += &literal == &literals_.back() ? "$" : "(.*?)";
  }
  regex_.emplace(expression, "s");
}

bool NamePattern::matches(std::string_view name) const { return is_utf8(name) && regex_->find(name); }

bool NamePattern::can_fill(const NamePattern& target) const {
  return std::ranges::all_of(
      target.wildcards_, [this](const std::string& wildcard) { return std::ranges::contains(wildcards_, wildcard); });
}

std::optional<std::string> NamePattern::rename(std::string_view name, const NamePattern& target) const {
  const std::optional<Regex::Match> match = is_utf8(name) ? regex_->find(name) : std::nullopt;
  if (!match) return std::nullopt;
  std::string renamed = target.literals_[0];
  for (std::size_t i = 0; i < target.wildcards_.size(); ++i) {
    const auto group =
        static_cast<std::size_t>(std::ranges::find(wildcards_, target.wildcards_[i]) - wildcards_.begin()) + 1;
    renamed += name.substr(match->begin(group), match->end(group) - match->begin(group));
    renamed += target.literals_[i + 1];
  }
  return renamed;
}

}  // namespace docfold::api
