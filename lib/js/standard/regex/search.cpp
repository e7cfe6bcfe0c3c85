#include "lib/js/standard/regex/search.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::js::regex {
namespace {

/// A result is built outside either tier's memory, so it needs a limit of its own.
constexpr std::size_t longest_result = 256 << 20;

void check_length(const std::string& result) {
  if (result.size() > longest_result)
    fail(ErrorCode::ExceededMemoryLimit, "the result of replace is over the limit of {} MiB", longest_result >> 20);
}

}  // namespace

std::size_t to_last_index(double number) {
  constexpr double past_any_string = 0x1p53;
  return number > 0 ? static_cast<std::size_t>(std::min(number, past_any_string)) : 0;
}

Search::Search(Text text, Form form, std::size_t groups, SubjectCache& cache) {
  if (SubjectCache::place_for(text)) kept_subject_ = cache.find(text, form);
  subject_ = kept_subject_ ? kept_subject_.get() : &own_subject_.emplace(text, form);
  bytes_ = subject_->bytes();
  const std::size_t count = 2 * (groups + 1);
  if (count > few_offsets_.size()) many_offsets_.resize(count);
  offsets_ = {many_offsets_.empty() ? few_offsets_.data() : many_offsets_.data(), count};
  offsets_[0] = unset;
}

Search::Search(const Pattern& pattern, Text text, SubjectCache& cache, const Interrupt& interrupt)
    : Search(text, pattern.form(), pattern.groups(), cache) {
  pattern_ = &pattern;
  interrupt_ = &interrupt;
}

Search::Search(std::string_view needle, Text text, SubjectCache& cache)
    : Search(text, needle.empty() ? Form::Units : Form::Either, 0, cache) {
  needle_ = needle;
}

std::size_t Search::next_character(std::size_t offset) const {
  if (offset == bytes_.size()) return offset + 1;
  take_code_point(bytes_, offset);
  return offset;
}

bool Search::find_from_index(std::size_t index) {
  const std::optional<std::size_t> offset = subject_->offset_of(index);
  if (!offset) return false;
  // Only in the compiled tier, which then leaves the call to Duktape, can a pair be one character here.
  if (!pattern_->flags().unicode && subject_->index_at(*offset) != index)
    fail(ErrorCode::JSInterpreterFailure, "lastIndex is between the halves of a character");
  return find(*offset);
}

bool Search::execute(std::size_t& last_index) {
  if (!pattern_->flags().global && !pattern_->flags().sticky) return find(0);
  const bool found = find_from_index(last_index);
  last_index = found ? subject_->index_at(end()) : 0;
  return found;
}

std::string Search::replace(bool all, FunctionRef<void(std::string&)> append) {
  std::string result;
  result.reserve(bytes_.size());
  std::size_t copied = 0;
  do {
    result += between(copied, begin());
    append(result);
    check_length(result);
    copied = end();
  } while (all && find_next());
  result += between(copied, bytes_.size());
  return result;
}

void Search::substitute(std::string_view replacement, std::string& out) const {
  std::string_view rest = replacement;
  for (std::size_t dollar = rest.find('$'); dollar != std::string_view::npos; dollar = rest.find('$')) {
    out += rest.substr(0, dollar);
    rest.remove_prefix(dollar + 1);
    out += take_code(rest).value_or("$");
    check_length(out);
  }
  out += rest;
}

Search::Group Search::take_code(std::string_view& rest) const {
  if (rest.empty()) return std::nullopt;
  Group text;
  switch (rest.front()) {
    case '$': text = "$"; break;
    case '&': text = group(0); break;
    case '`': text = before(); break;
    case '\'': text = after(); break;
    case '<': return take_named_group(rest);
    default: return take_numbered_group(rest);
  }
  rest.remove_prefix(1);
  return text;
}

Search::Group Search::take_numbered_group(std::string_view& rest) const {
  // `$12` is group 1 and the digit 2, unless there is a group 12.
  for (const std::size_t digits : {2U, 1U}) {
    if (rest.size() < digits || !is_digit(rest[0]) || !is_digit(rest[digits - 1])) continue;
    const auto number = static_cast<std::size_t>(digits == 1 ? rest[0] - '0' : (rest[0] - '0') * 10 + rest[1] - '0');
    if (number == 0 || number > groups()) continue;
    rest.remove_prefix(digits);
    return group(number).value_or("");
  }
  return std::nullopt;
}

Search::Group Search::take_named_group(std::string_view& rest) const {
  const std::size_t close = rest.find('>');
  if (pattern_ == nullptr || pattern_->names().empty() || close == std::string_view::npos) return std::nullopt;
  const std::string wanted = join_surrogates(rest.substr(1, close - 1), LoneSurrogates::Keep);
  rest.remove_prefix(close + 1);
  for (const GroupName& named : pattern_->names()) {
    if (named.name == wanted) return group(named.group).value_or("");
  }
  return "";
}

}  // namespace docfold::js::regex
