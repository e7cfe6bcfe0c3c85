#include "api/files/file_options.h"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"

namespace docfold::api {

using bson::Type;

std::optional<std::string> FileOptions::text(std::string_view name) {
  const std::optional<std::string_view> given = options_.string(name);
  return given ? std::optional(std::string(*given)) : std::nullopt;
}

std::optional<std::uint64_t> FileOptions::count(std::string_view name) {
  const bson::ValueView given = options_.value(name);
  if (!given.is(Type::String)) return options_.count(name);
  const std::int64_t count = parse_integer(given.as_string()).value_or(-1);
  if (count < 0) fail(ErrorCode::InvalidOptions, "--{} takes a whole number", name);
  return static_cast<std::uint64_t>(count);
}

std::vector<std::string> FileOptions::list(std::string_view name) {
  if (!options_.value(name).is(Type::Array)) return split_list(text(name).value_or(""), ',');
  std::vector<std::string> items;
  for (const bson::Element& item : options_.array(name)) {
    if (!item.value.is(Type::String)) fail(ErrorCode::InvalidOptions, "--{} takes only strings", name);
    items.emplace_back(item.value.as_string());
  }
  return items;
}

std::vector<std::string> FileOptions::fields() {
  constexpr std::size_t largest_field_file = 1 << 20;
  const std::optional<std::string> path = text("fieldFile");
  if (!path) return list("fields");
  refuse({"fields"}, "does not go with --fieldFile");
  return split_list(read_file(File(*path, O_RDONLY), largest_field_file), '\n');
}

std::optional<std::size_t> FileOptions::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const auto* found = std::ranges::find(choices, *given);
  if (found == choices.end()) {
    fail(ErrorCode::InvalidOptions, "--{} takes {}, not '{}'", name, fmt::format("{}", fmt::join(choices, " or ")),
         *given);
  }
  return static_cast<std::size_t>(found - choices.begin());
}

void FileOptions::refuse(std::initializer_list<std::string_view> names, std::string_view reason) {
  for (const std::string_view name : names) {
    if (has(name)) fail(ErrorCode::InvalidOptions, "--{} {}", name, reason);
  }
}

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> items;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && text[end] != separator; ++end) {
      const std::size_t close = text[end] == '(' ? text.find_first_of("()\n", end + 1) : std::string_view::npos;
      if (close != std::string_view::npos && text[close] == ')') end = close;
    }
    items.emplace_back(js::trim_end(js::trim_start(text.substr(begin, end - begin))));
  }
  return items;
}

}  // namespace docfold::api
