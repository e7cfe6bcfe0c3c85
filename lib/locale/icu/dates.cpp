// `toLocaleDateString` and its kin, by the rules of ECMA-402. The options become a skeleton, which names the fields
// that are wanted, and ICU finds the locale's pattern for that.
#include <unicode/dtptngen.h>
#include <unicode/gregocal.h>
#include <unicode/smpdtfmt.h>

#include <cfloat>

#include "lib/locale/icu/preferences.h"

namespace docfold::locale {
namespace {

using FormatPointer = std::unique_ptr<icu::DateFormat>;
using Letters = std::string_view;

std::string date_skeleton(bson::Options& options) {
  std::string skeleton;
  skeleton += choose<Letters>(options, "weekday", {{"narrow", "EEEEE"}, {"short", "E"}, {"long", "EEEE"}}).value_or("");
  skeleton += choose<Letters>(options, "year", {{"numeric", "y"}, {"2-digit", "yy"}}).value_or("");
  skeleton +=
      choose<Letters>(options, "month",
                      {{"numeric", "M"}, {"2-digit", "MM"}, {"short", "MMM"}, {"long", "MMMM"}, {"narrow", "MMMMM"}})
          .value_or("");
  skeleton += choose<Letters>(options, "day", {{"numeric", "d"}, {"2-digit", "dd"}}).value_or("");
  return skeleton;
}

std::string time_skeleton(bson::Options& options, char hour) {
  constexpr std::uint64_t most_fraction_digits = 3;
  std::string skeleton;
  for (const auto& [name, letter] : {std::pair("hour", hour), std::pair("minute", 'm'), std::pair("second", 's')})
    skeleton.append(choose<std::size_t>(options, name, {{"numeric", 1}, {"2-digit", 2}}).value_or(0), letter);
  skeleton +=
      choose<Letters>(options, "dayPeriod", {{"narrow", "BBBBB"}, {"short", "B"}, {"long", "BBBB"}}).value_or("");
  const std::uint64_t fraction_digits = options.count("fractionalSecondDigits").value_or(0);
  if (fraction_digits > most_fraction_digits) fail(ErrorCode::BadValue, "fractionalSecondDigits must be from 1 to 3");
  return skeleton.append(fraction_digits, 'S');
}

/// The letter for hours in a pattern. "j" leaves it to the locale.
char hour_letter(bson::Options& options) {
  const std::optional<char> cycle =
      choose<char>(options, "hourCycle", {{"h11", 'K'}, {"h12", 'h'}, {"h23", 'H'}, {"h24", 'k'}});
  const bson::ValueView twelve = options.value("hour12");
  if (!twelve) return cycle.value_or('j');
  return twelve.is_truthy() ? 'h' : 'H';
}

icu::UnicodeString pattern_for(const icu::UnicodeString& skeleton, const icu::Locale& locale) {
  IcuStatus status;
  const std::unique_ptr<icu::DateTimePatternGenerator> patterns(
      icu::DateTimePatternGenerator::createInstance(locale, status));
  status.check("the locale");
  return patterns->getBestPattern(skeleton, UDATPG_MATCH_HOUR_FIELD_LENGTH, status);
}

/// Null unless the options have `dateStyle` or `timeStyle`.
FormatPointer format_by_style(bson::Options& options, icu::Locale locale, char hour) {
  using Style = icu::DateFormat::EStyle;
  const Choices<Style> styles = {
      {"full", Style::kFull}, {"long", Style::kLong}, {"medium", Style::kMedium}, {"short", Style::kShort}};
  const std::optional<Style> date = choose(options, "dateStyle", styles);
  const std::optional<Style> time = choose(options, "timeStyle", styles);
  if (!date && !time) return nullptr;
  IcuStatus status;
  if (hour != 'j') locale.setUnicodeKeywordValue("hc", hour == 'h' || hour == 'K' ? "h12" : "h23", status);
  return FormatPointer(
      icu::DateFormat::createDateTimeInstance(date.value_or(Style::kNone), time.value_or(Style::kNone), locale));
}

FormatPointer format_by_fields(bson::Options& options, const icu::Locale& locale, char hour, DateParts parts) {
  std::string date = date_skeleton(options);
  std::string time = time_skeleton(options, hour);
  const bool names_its_parts =
      (parts != DateParts::Time && !date.empty()) || (parts != DateParts::Date && !time.empty());
  if (!names_its_parts && parts != DateParts::Time) date = "yMd";
  if (!names_its_parts && parts != DateParts::Date) time = {hour, 'm', 's'};
  date += choose<Letters>(options, "era", {{"narrow", "GGGGG"}, {"short", "G"}, {"long", "GGGG"}}).value_or("");
  time += choose<Letters>(options, "timeZoneName",
                          {{"short", "z"},
                           {"long", "zzzz"},
                           {"shortOffset", "O"},
                           {"longOffset", "OOOO"},
                           {"shortGeneric", "v"},
                           {"longGeneric", "vvvv"}})
              .value_or("");
  IcuStatus status;
  auto format = std::make_unique<icu::SimpleDateFormat>(pattern_for(icu::UnicodeString::fromUTF8(date + time), locale),
                                                        locale, status);
  status.check("the format of a date");
  return format;
}

void use_zone(icu::DateFormat& format, std::optional<std::string_view> name) {
  const std::unique_ptr<icu::TimeZone> zone(
      name ? icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(std::string(*name)))
           : icu::TimeZone::createDefault());
  if (name && *zone == icu::TimeZone::getUnknown()) fail(ErrorCode::BadValue, "'{}' is not a time zone", *name);
  std::unique_ptr<icu::Calendar> calendar(format.getCalendar()->clone());
  calendar->setTimeZone(*zone);
  IcuStatus status;
  // JavaScript's calendar was never Julian.
  if (auto* gregorian = dynamic_cast<icu::GregorianCalendar*>(calendar.get()))
    gregorian->setGregorianChange(-DBL_MAX, status);
  format.adoptCalendar(calendar.release());
}

FormatPointer make_format(const Preferences& preferences, DateParts parts) {
  bson::Options options = options_of("the format of a date", preferences);
  icu::Locale locale = choose_locale(preferences.locales);
  IcuStatus status;
  for (const auto& [option, keyword] : {std::pair("calendar", "ca"), std::pair("numberingSystem", "nu")}) {
    if (const auto value = options.string(option)) locale.setUnicodeKeywordValue(keyword, std::string(*value), status);
    status.check(option);
  }
  const char hour = hour_letter(options);
  FormatPointer format = format_by_style(options, locale, hour);
  if (!format) format = format_by_fields(options, locale, hour, parts);
  use_zone(*format, options.string("timeZone"));
  options.finish();
  return format;
}

}  // namespace

std::string format_date(double millis, DateParts parts, const Preferences& preferences) {
  thread_local std::map<DateParts, RecentlyMade<FormatPointer>> recent;
  icu::UnicodeString text;
  recent[parts]
      .get(preferences, [parts](const Preferences& given) { return make_format(given, parts); })
      ->format(millis, text);
  return to_utf8(
      text.findAndReplace(u"\u202F", u" "));  // as Node.js does, since programs split at the space before "PM"
}

}  // namespace docfold::locale
