#include "shell/arguments.h"

#include <fmt/ranges.h>
#include <getopt.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"

namespace docfold::shell {

CommandLine::CommandLine(std::span<char*> words, std::span<const Flag> flags) : flags_(flags) {
  constexpr int first_code = 256;
  std::vector<option> options;
  std::string letters = ":";
  for (const Flag& flag : flags) {
    const int value = flag.value_is_optional ? optional_argument : flag.takes_value ? required_argument : no_argument;
    options.push_back({flag.name, value, nullptr, first_code + static_cast<int>(options.size())});
    if (flag.letter != 0) letters += flag.letter + std::string(flag.takes_value ? ":" : "");
  }
  options.emplace_back();
  for (int code = 0; (code = getopt_long(static_cast<int>(words.size()), words.data(), letters.c_str(), options.data(),
                                         nullptr)) != -1;) {
    const std::string_view word = words[static_cast<std::size_t>(optind - 1)];
    if (code == ':') fail(ErrorCode::InvalidOptions, "{} needs a value", word);
    if (code == '?') fail(ErrorCode::InvalidOptions, "the option {} is not supported; see docfold --help", word);
    const Flag& flag = code >= first_code ? flags[static_cast<std::size_t>(code - first_code)]
                                          : *std::ranges::find(flags, code, &Flag::letter);
    values_[flag.name].emplace_back(optarg != nullptr ? optarg : "");
  }
  operands_.assign(words.begin() + optind, words.end());
}

std::optional<std::string> CommandLine::value(std::string_view flag) const {
  return has(flag) ? std::optional(all(flag).back()) : std::nullopt;
}

std::string CommandLine::required(std::string_view flag) const {
  if (value(flag).value_or("").empty()) fail(ErrorCode::InvalidOptions, "--{} is required; see docfold --help", flag);
  return all(flag).back();
}

std::string CommandLine::operand_or(std::string_view flag, const std::string& otherwise) const {
  if (operands_.size() + all(flag).size() > 1)
    fail(ErrorCode::InvalidOptions, "give only one file or folder; see docfold --help");
  return operands_.empty() ? value(flag).value_or(otherwise) : operands_.front();
}

void CommandLine::refuse(std::initializer_list<std::string_view> flags, std::string_view reason) const {
  for (const std::string_view flag : flags) {
    if (has(flag)) fail(ErrorCode::InvalidOptions, "--{} {}", flag, reason);
  }
}

bson::OwnedDocument CommandLine::as_options(std::initializer_list<std::string_view> except) const {
  return bson::make_document([&](bson::Builder& out) {
    for (const Flag& flag : flags_) {
      if (!has(flag.name) || std::ranges::contains(except, flag.name)) continue;
      const std::string joined = fmt::format("{}", fmt::join(all(flag.name), ","));
      if (!is_utf8(joined)) fail(ErrorCode::InvalidOptions, "the value of --{} is not UTF-8", flag.name);
      flag.takes_value ? out.add(flag.name, joined) : out.add(flag.name, true);
    }
  });
}

void CommandLine::refuse_operands() const {
  if (!operands_.empty())
    fail(ErrorCode::InvalidOptions, "'{}' is not an option of this command; see docfold --help", operands_.front());
}

std::vector<std::string> CommandLine::all(std::string_view flag) const {
  return has(flag) ? values_.find(flag)->second : std::vector<std::string>();
}

}  // namespace docfold::shell
