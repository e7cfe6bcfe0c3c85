#include "api/files/table/date_layout.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "lib/base/text.h"
#include "lib/base/written_date.h"

namespace docfold::api {
namespace {

/// In each table, a word comes before any that it starts with. Seconds always take a fraction along.
struct LayoutWord {
  std::string_view spelling;
  std::string_view format;
};

constexpr LayoutWord go_words[] = {
    {"January", "%B"}, {"Jan", "%b"},     {"Monday", "%A"},   {"Mon", "%a"},   {"MST", "%Z"},   {"PM", "%p"},
    {"pm", "%p"},      {"Z07:00", "%Ez"}, {"-07:00", "%Ez"},  {"Z0700", "%z"}, {"-0700", "%z"}, {"Z07", "%z"},
    {"-07", "%z"},     {"2006", "%E4Y"},  {"_2006", "_%E4Y"}, {"_2", " %d"},   {"15", "%H"},    {"01", "%m"},
    {"02", "%d"},      {"03", "%I"},      {"04", "%M"},       {"05", "%E*S"},  {"06", "%y"},    {"1", "%m"},
    {"2", "%d"},       {"3", "%I"},       {"4", "%M"},        {"5", "%E*S"}};

constexpr LayoutWord microsoft_words[] = {
    {"dddd", "%A"}, {"ddd", "%a"},  {"dd", "%d"},   {"d", "%d"},   {"MMMM", "%B"},   {"MMM", "%b"},
    {"MM", "%m"},   {"M", "%m"},    {"hh", "%I"},   {"h", "%I"},   {"HH", "%H"},     {"H", "%H"},
    {"mm", "%M"},   {"m", "%M"},    {"ss", "%E*S"}, {"s", "%E*S"}, {"yyyy", "%E4Y"}, {"yyy", "%E4Y"},
    {"yy", "%y"},   {"zzz", "%Ez"}, {"zz", "%z"},   {"tt", "%p"}};

/// In any letter case.
constexpr LayoutWord oracle_words[] = {{"am", "%p"},   {"pm", "%p"},     {"day", "%A"},      {"dy", "%a"},
                                       {"dd", "%d"},   {"hh12", "%I"},   {"hh24", "%H"},     {"hh", "%I"},
                                       {"mi", "%M"},   {"month", "%B"},  {"mon", "%b"},      {"mm", "%m"},
                                       {"ss", "%E*S"}, {"tzd", "%Z"},    {"tzh:tzm", "%Ez"}, {"tzhtzm", "%z"},
                                       {"tzh", "%z"},  {"yyyy", "%E4Y"}, {"yy", "%y"}};

constexpr std::span<const LayoutWord> words_by_dialect[] = {go_words, microsoft_words, oracle_words};

/// The length of the ".000" or ".fff" that the text starts with, or 0.
std::size_t fraction_length(std::string_view text) {
  if (!text.starts_with('.') && !text.starts_with(',')) return 0;
  const std::size_t end = std::min(text.find_first_not_of("09fF", 1), text.size());
  return end > 1 && (end == text.size() || !is_digit(text[end])) ? end : 0;
}

/// Puts its offset in the place of the first word that names a zone.
std::string with_numeric_zone(std::string_view text) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    for (end = begin; end < text.size() && is_letter(text[end]);) ++end;
    if (const std::optional<int> minutes = calendar::zone_offset(ascii_lower_case(text.substr(begin, end - begin))))
      return fmt::format("{}{:+03}00{}", text.substr(0, begin), *minutes / 60, text.substr(end));
  }
  return std::string(text);
}

}  // namespace

DateLayout::DateLayout(Dialect dialect, std::string_view layout) {
  const std::span<const LayoutWord> words = words_by_dialect[static_cast<std::size_t>(dialect)];
  const std::string spelt = dialect == Dialect::Oracle ? ascii_lower_case(layout) : std::string(layout);
  for (std::size_t at = 0; at < spelt.size();) {
    const std::string_view rest = std::string_view(spelt).substr(at);
    const auto word =
        std::ranges::find_if(words, [rest](const LayoutWord& each) { return rest.starts_with(each.spelling); });
    if (const std::size_t length = format_.ends_with("%E*S") ? fraction_length(rest) : 0; length > 0) {
      if (rest[0] == ',') format_ += ",%E*f";
      at += length;
    } else if (word != words.end()) {
      format_ += word->format;
      at += word->spelling.size();
    } else {
      format_ += rest[0] == '%' ? "%%" : layout.substr(at, 1);
      ++at;
    }
  }
  // cctz would skip the name of a zone, and so get the time wrong.
  const std::size_t name = format_.find("%Z");
  has_named_zone_ = name != std::string::npos && !format_.contains("%z") && !format_.contains("%Ez");
  if (has_named_zone_) format_.replace(name, 2, "%z");
}

std::optional<std::int64_t> DateLayout::parse(std::string_view text) const {
  cctz::time_point<std::chrono::milliseconds> time;
  if (!cctz::parse(format_, has_named_zone_ ? with_numeric_zone(text) : std::string(text), cctz::utc_time_zone(),
                   &time))
    return std::nullopt;
  return time.time_since_epoch().count();
}

}  // namespace docfold::api
