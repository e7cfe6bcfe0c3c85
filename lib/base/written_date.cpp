#include "lib/base/written_date.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "lib/base/text.h"

namespace docfold::calendar {
namespace {

constexpr std::pair<std::string_view, int> zone_hours[] = {{"z", 0},    {"ut", 0},   {"utc", 0},  {"gmt", 0},
                                                           {"est", -5}, {"edt", -4}, {"cst", -6}, {"cdt", -5},
                                                           {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}};

/// Beyond those of RFC 2822, the ones that are not ambiguous.
constexpr std::pair<std::string_view, int> more_zone_hours[] = {
    {"wet", 0},   {"west", 1},  {"bst", 1},   {"cet", 1},   {"cest", 2}, {"eet", 2},   {"eest", 3},
    {"msk", 3},   {"hkt", 8},   {"jst", 9},   {"kst", 9},   {"awst", 8}, {"aest", 10}, {"aedt", 11},
    {"nzst", 12}, {"nzdt", 13}, {"akst", -9}, {"akdt", -8}, {"hst", -10}};

enum class DateReaderKind : bool { Browser, MongoDb };

class WrittenDateReader {
 public:
  WrittenDateReader(std::string_view text, DayOrder order, DateReaderKind kind)
      : rest_(text.substr(0, text.find('('))), order_(order), is_mongodb_(kind == DateReaderKind::MongoDb) {}

  std::optional<WrittenDate> read() {
    while (!rest_.empty()) {
      if (!(is_letter(rest_[0]) ? word() : is_digit(rest_[0]) ? date_or_time() : punctuation())) return std::nullopt;
    }
    const bool depends_on_order = numbers_.size() == 3 && numbers_[0].digits <= 2;
    if (depends_on_order && order_ == DayOrder::DayFirst) std::swap(numbers_[0], numbers_[1]);
    if (depends_on_order && order_ == DayOrder::YearFirst) std::ranges::rotate(numbers_, numbers_.begin() + 1);
    if (!arrange() || !is_valid(parsed_.time)) return std::nullopt;
    return WrittenDate{parsed_, depends_on_order};
  }

 private:
  struct Number {
    int value = 0;
    int digits = 0;
  };

  bool skip(char c) { return skip_character(rest_, c); }

  Number number() {
    Number read;
    for (; !rest_.empty() && is_digit(rest_[0]) && read.digits < std::numeric_limits<int>::digits10; ++read.digits) {
      read.value = read.value * 10 + rest_[0] - '0';
      rest_.remove_prefix(1);
    }
    return read;
  }

  bool word() {
    std::string lower;
    for (; !rest_.empty() && is_letter(rest_[0]); rest_.remove_prefix(1)) lower += ascii_lower(rest_[0]);
    const auto starts_word = [&](std::string_view name) {
      return lower.size() >= 3 && ascii_lower(name[0]) == lower[0] && name.substr(1) == lower.substr(1, 2);
    };
    if (const auto* month = std::ranges::find_if(month_names, starts_word); month != std::end(month_names)) {
      named_month_ = static_cast<int>(month - month_names) + 1;
      return true;
    }
    if (is_mongodb_ && mongodb_word(lower)) return true;
    if (lower == "am" || lower == "pm") {
      const int hour = std::exchange(parsed_.time.hour, parsed_.time.hour % 12 + (lower == "pm" ? 12 : 0));
      return parsed_.has_time && hour <= 12;
    }
    if (const std::optional<int> offset = zone_offset(lower)) {
      parsed_.offset_minutes = offset;
      return true;
    }
    return lower == "t" || std::ranges::any_of(weekday_names, starts_word);
  }

  bool mongodb_word(std::string_view word) {
    // A bare hour has been taken for part of the date. "pm" then goes on as usual.
    if ((word == "am" || word == "pm") && !parsed_.has_time && !numbers_.empty()) {
      parsed_.time.hour = numbers_.back().value;
      parsed_.has_time = true;
      numbers_.pop_back();
    }
    if (word == "noon") parsed_.time.hour = 12;
    for (const auto& [name, hours] : more_zone_hours) {
      if (name != word) continue;
      parsed_.offset_minutes = hours * 60;
      return true;
    }
    return word == "noon" || word == "midnight" || word == "st" || word == "nd" || word == "rd" || word == "th";
  }

  bool date_or_time() {
    const Number first = number();
    // A web server's log has a colon between the year and the time.
    if (!skip(':') || (is_mongodb_ && first.digits == 4)) {
      numbers_.push_back(first);
      return numbers_.size() <= 4;
    }
    parsed_.time.hour = first.value;
    parsed_.time.minute = number().value;
    if (skip(':')) parsed_.time.second = number().value;
    if (skip('.')) {
      const Number fraction = number();
      parsed_.time.millisecond =
          static_cast<int>(fraction.value * std::int64_t{1000} / std::llround(std::pow(10, fraction.digits)));
    }
    return !std::exchange(parsed_.has_time, true);
  }

  bool punctuation() {
    const char mark = rest_[0];
    rest_.remove_prefix(1);
    if ((mark != '+' && mark != '-') || !(parsed_.has_time || parsed_.offset_minutes)) {
      return std::string_view(" ,/.-\t").contains(mark);
    }
    const Number zone = number();
    const int minutes =
        zone.digits > 2 ? zone.value / 100 * 60 + zone.value % 100 : zone.value * 60 + (skip(':') ? number().value : 0);
    parsed_.offset_minutes = mark == '-' ? -minutes : minutes;
    return zone.digits > 0 && minutes < 24 * 60;
  }

  /// The year is first if it has more than two digits, and else last. A numeric month comes before the day.
  bool arrange() {
    if (numbers_.empty() || numbers_.size() > (named_month_ != 0 ? 2 : 3)) return false;
    if (numbers_[0].digits > 2) {
      std::ranges::rotate(numbers_, numbers_.begin() + 1);
      if (is_mongodb_ && numbers_.size() == 1 && named_month_ == 0) return false;
    } else if (numbers_.size() < (named_month_ != 0 ? 2 : 3)) {
      return false;
    }
    const Number year = numbers_.back();
    numbers_.pop_back();
    if (named_month_ != 0) numbers_.insert(numbers_.begin(), Number{named_month_});
    numbers_.resize(2, Number{1});
    parsed_.time.year = year.value + (year.digits > 2 ? 0 : year.value < (is_mongodb_ ? 70 : 50) ? 2000 : 1900);
    parsed_.time.month = numbers_[0].value;
    parsed_.time.day = numbers_[1].value;
    return year.digits <= (is_mongodb_ ? 4 : 6);
  }

  std::string_view rest_;
  DayOrder order_;
  bool is_mongodb_;
  IsoTime parsed_;
  std::vector<Number> numbers_;
  int named_month_ = 0;
};

}  // namespace

std::optional<WrittenDate> parse_written(std::string_view text, DayOrder order) {
  return WrittenDateReader(text, order, DateReaderKind::Browser).read();
}

std::optional<IsoTime> parse_everyday(std::string_view text) {
  constexpr std::string_view space = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  text = text.substr(0, text.find_last_not_of(space) + 1);
  constexpr std::size_t shortest = sizeof "1/2/21" - 1;
  if (text.size() < shortest) return std::nullopt;
  std::optional<IsoTime> time = parse_iso(text);
  if (!time) {
    const std::string_view numbers = text.substr(0, text.find_first_not_of("0123456789-./"));
    DayOrder order = numbers.find_first_of(".-") != std::string_view::npos ? DayOrder::DayFirst : DayOrder::MonthFirst;
    if (const std::size_t last = numbers.rfind('-'); last != std::string_view::npos && numbers.size() - last <= 3)
      order = DayOrder::YearFirst;
    if (const std::optional<WrittenDate> written = WrittenDateReader(text, order, DateReaderKind::MongoDb).read())
      time = written->time;
  }
  return time && time->time.hour < 24 ? time : std::nullopt;
}

std::optional<int> zone_offset(std::string_view lower_case_name) {
  for (const auto& [name, hours] : zone_hours) {
    if (name == lower_case_name) return hours * 60;
  }
  return std::nullopt;
}

}  // namespace docfold::calendar
