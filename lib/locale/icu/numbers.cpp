// `Number.prototype.toLocaleString`, by the rules of ECMA-402.
#include <unicode/numberformatter.h>
#include <unicode/ucurr.h>

#include <algorithm>

#include "lib/locale/icu/preferences.h"

namespace docfold::locale {
namespace {

namespace number = icu::number;
using Formatter = number::LocalizedNumberFormatter;

enum class NumberStyle { Decimal, Percent, Currency, Unit };
enum class NumberNotation { Standard, Scientific, Engineering, Compact };

constexpr int most_significant_digits = 21;
constexpr int most_fraction_digits = 100;

std::optional<int> digits_option(bson::Options& options, std::string_view name, int least, int most) {
  const std::optional<double> given = options.number(name);
  if (given && !(*given >= least && *given <= most))
    fail(ErrorCode::BadValue, "{} must be from {} to {}", name, least, most);
  return given ? std::optional(static_cast<int>(*given)) : std::nullopt;
}

class NumberFormatBuilder {
 public:
  explicit NumberFormatBuilder(const Preferences& preferences)
      : options_(options_of("toLocaleString", preferences)),
        formatter_(number::NumberFormatter::withLocale(locale_of(preferences))) {}

  Formatter build() {
    choose_style();
    choose_notation();
    choose_precision();
    choose_signs();
    options_.finish();
    formatter_.copyErrorTo(status_);
    status_.check("an option of toLocaleString");
    return formatter_;
  }

 private:
  icu::Locale locale_of(const Preferences& preferences) {
    icu::Locale locale = choose_locale(preferences.locales);
    if (const auto digits = options_.string("numberingSystem"))
      locale.setUnicodeKeywordValue("nu", std::string(*digits), status_);
    return locale;
  }

  void choose_style() {
    using enum NumberStyle;
    const NumberStyle style =
        choose<NumberStyle>(options_, "style",
                            {{"decimal", Decimal}, {"percent", Percent}, {"currency", Currency}, {"unit", Unit}})
            .value_or(Decimal);
    const auto currency_width = choose<UNumberUnitWidth>(options_, "currencyDisplay",
                                                         {{"symbol", UNUM_UNIT_WIDTH_SHORT},
                                                          {"narrowSymbol", UNUM_UNIT_WIDTH_NARROW},
                                                          {"code", UNUM_UNIT_WIDTH_ISO_CODE},
                                                          {"name", UNUM_UNIT_WIDTH_FULL_NAME}});
    const auto unit_width = choose<UNumberUnitWidth>(
        options_, "unitDisplay",
        {{"short", UNUM_UNIT_WIDTH_SHORT}, {"narrow", UNUM_UNIT_WIDTH_NARROW}, {"long", UNUM_UNIT_WIDTH_FULL_NAME}});
    options_.accept({"currency", "unit"});  // each counts only with its style
    if (style == Percent) {
      formatter_ = formatter_.unit(icu::MeasureUnit::getPercent()).scale(number::Scale::powerOfTen(2));
      usual_most_fractions_ = 0;
    } else if (style == Currency) {
      const icu::CurrencyUnit currency(icu::StringPiece(std::string(options_.required_string("currency"))), status_);
      formatter_ = formatter_.unit(currency).unitWidth(currency_width.value_or(UNUM_UNIT_WIDTH_SHORT));
      UErrorCode& code = status_;
      usual_least_fractions_ = usual_most_fractions_ = ucurr_getDefaultFractionDigits(currency.getISOCurrency(), &code);
    } else if (style == Unit) {
      formatter_ =
          formatter_.unit(icu::MeasureUnit::forIdentifier(std::string(options_.required_string("unit")), status_))
              .unitWidth(unit_width.value_or(UNUM_UNIT_WIDTH_SHORT));
    }
  }

  void choose_notation() {
    using enum NumberNotation;
    const auto notation = choose<NumberNotation>(
        options_, "notation",
        {{"standard", Standard}, {"scientific", Scientific}, {"engineering", Engineering}, {"compact", Compact}});
    const bool is_long = choose<bool>(options_, "compactDisplay", {{"short", false}, {"long", true}}) == true;
    is_compact_ = notation == Compact;
    if (notation == Scientific) formatter_ = formatter_.notation(number::Notation::scientific());
    if (notation == Engineering) formatter_ = formatter_.notation(number::Notation::engineering());
    if (is_compact_)
      formatter_ = formatter_.notation(is_long ? number::Notation::compactLong() : number::Notation::compactShort());
    if (const bson::ValueView grouping = options_.value("useGrouping"); grouping.is(bson::Type::String)) {
      formatter_ = formatter_.grouping(*choose<UNumberGroupingStrategy>(
          options_, "useGrouping",
          {{"auto", UNUM_GROUPING_AUTO}, {"min2", UNUM_GROUPING_MIN2}, {"always", UNUM_GROUPING_ON_ALIGNED}}));
    } else if (grouping) {
      formatter_ = formatter_.grouping(grouping.is_truthy() ? UNUM_GROUPING_ON_ALIGNED : UNUM_GROUPING_OFF);
    }
  }

  void choose_precision() {
    const auto least_digits = digits_option(options_, "minimumSignificantDigits", 1, most_significant_digits);
    const auto most_digits =
        digits_option(options_, "maximumSignificantDigits", least_digits.value_or(1), most_significant_digits);
    const auto least = digits_option(options_, "minimumFractionDigits", 0, most_fraction_digits);
    const auto most = digits_option(options_, "maximumFractionDigits", least.value_or(0), most_fraction_digits);
    if (least_digits || most_digits) {
      formatter_ = formatter_.precision(number::Precision::minMaxSignificantDigits(
          least_digits.value_or(1), most_digits.value_or(most_significant_digits)));
    } else if (least || most || !is_compact_) {
      formatter_ = formatter_.precision(number::Precision::minMaxFraction(
          least.value_or(std::min(usual_least_fractions_, most.value_or(most_fraction_digits))),
          most.value_or(std::max(usual_most_fractions_, least.value_or(0)))));
    }
    if (const auto whole = digits_option(options_, "minimumIntegerDigits", 1, most_significant_digits))
      formatter_ = formatter_.integerWidth(number::IntegerWidth::zeroFillTo(*whole));
    const auto rounding = choose<UNumberFormatRoundingMode>(options_, "roundingMode",
                                                            {{"ceil", UNUM_ROUND_CEILING},
                                                             {"floor", UNUM_ROUND_FLOOR},
                                                             {"expand", UNUM_ROUND_UP},
                                                             {"trunc", UNUM_ROUND_DOWN},
                                                             {"halfCeil", UNUM_ROUND_HALF_CEILING},
                                                             {"halfFloor", UNUM_ROUND_HALF_FLOOR},
                                                             {"halfExpand", UNUM_ROUND_HALFUP},
                                                             {"halfTrunc", UNUM_ROUND_HALFDOWN},
                                                             {"halfEven", UNUM_ROUND_HALFEVEN}});
    formatter_ = formatter_.roundingMode(rounding.value_or(UNUM_ROUND_HALFUP));
  }

  void choose_signs() {
    using PlainAndAccounting = std::pair<UNumberSignDisplay, UNumberSignDisplay>;
    const Choices<PlainAndAccounting> displays = {
        {"auto", {UNUM_SIGN_AUTO, UNUM_SIGN_ACCOUNTING}},
        {"never", {UNUM_SIGN_NEVER, UNUM_SIGN_NEVER}},
        {"always", {UNUM_SIGN_ALWAYS, UNUM_SIGN_ACCOUNTING_ALWAYS}},
        {"exceptZero", {UNUM_SIGN_EXCEPT_ZERO, UNUM_SIGN_ACCOUNTING_EXCEPT_ZERO}},
        {"negative", {UNUM_SIGN_NEGATIVE, UNUM_SIGN_ACCOUNTING_NEGATIVE}}};
    const PlainAndAccounting signs = choose(options_, "signDisplay", displays).value_or(displays.begin()->second);
    const bool is_accounting =
        choose<bool>(options_, "currencySign", {{"standard", false}, {"accounting", true}}) == true;
    formatter_ = formatter_.sign(is_accounting ? signs.second : signs.first);
  }

  IcuStatus status_;
  bson::Options options_;
  Formatter formatter_;
  int usual_least_fractions_ = 0;
  int usual_most_fractions_ = 3;
  bool is_compact_ = false;
};

}  // namespace

std::string format_number(double number, const Preferences& preferences) {
  thread_local RecentlyMade<Formatter> recent;
  const auto make = [](const Preferences& given) { return NumberFormatBuilder(given).build(); };
  IcuStatus status;
  const icu::UnicodeString text = recent.get(preferences, make).formatDouble(number, status).toString(status);
  status.check("an option of toLocaleString");
  return to_utf8(text);
}

}  // namespace docfold::locale
