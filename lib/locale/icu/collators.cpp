// Collators, as MongoDB's options and as JavaScript's describe them.
#include <unicode/coll.h>

#include <algorithm>
#include <array>

#include "lib/bson/builder.h"
#include "lib/locale/icu/preferences.h"

namespace docfold::locale {
namespace {

using CollatorPointer = std::unique_ptr<icu::Collator>;

constexpr std::array strengths = {UCOL_PRIMARY, UCOL_SECONDARY, UCOL_TERTIARY, UCOL_QUATERNARY, UCOL_IDENTICAL};
constexpr std::pair<std::string_view, UColAttribute> switches[] = {{"caseLevel", UCOL_CASE_LEVEL},
                                                                   {"numericOrdering", UCOL_NUMERIC_COLLATION},
                                                                   {"normalization", UCOL_NORMALIZATION_MODE},
                                                                   {"backwards", UCOL_FRENCH_COLLATION}};
const Choices<UColAttributeValue> case_orders = {
    {"off", UCOL_OFF}, {"upper", UCOL_UPPER_FIRST}, {"lower", UCOL_LOWER_FIRST}};
const Choices<UColAttributeValue> alternates = {{"non-ignorable", UCOL_NON_IGNORABLE}, {"shifted", UCOL_SHIFTED}};
const Choices<UColReorderCode> variable_limits = {{"punct", UCOL_REORDER_CODE_PUNCTUATION},
                                                  {"space", UCOL_REORDER_CODE_SPACE}};

template <class Setting>
std::string_view word_for(Choices<Setting> choices, Setting setting) {
  const auto* found = std::ranges::find(choices, setting, &std::pair<std::string_view, Setting>::second);
  return (found != choices.end() ? found : choices.begin())->first;
}

CollatorPointer open_collator(const icu::Locale& locale) {
  IcuStatus status;
  CollatorPointer collator(icu::Collator::createInstance(locale, status));
  status.check("the locale");
  return collator;
}

void set(icu::Collator& collator, UColAttribute attribute, std::optional<UColAttributeValue> value) {
  IcuStatus status;
  if (value) collator.setAttribute(attribute, *value, status);
  status.check("the collation");
}

void set(icu::Collator& collator, UColAttribute attribute, bson::ValueView is_on) {
  if (is_on) set(collator, attribute, is_on.is_truthy() ? UCOL_ON : UCOL_OFF);
}

class IcuCollator final : public Collator {
 public:
  explicit IcuCollator(bson::View given) {
    bson::Options options("a collation", given);
    const std::string name(options.required_string("locale"));
    open(name);
    configure(options);
    options.typed("version", bson::Type::String);  // a dump has that of MongoDB's own ICU
    options.finish(ErrorCode::FailedToParse);
    options_ = bson::make_document([&](bson::Builder& out) { describe(out.add("locale", name)); });
    const bool is_primary = get(UCOL_STRENGTH) == UCOL_PRIMARY;
    if (is_primary && given["backwards"].is_truthy())
      fail(ErrorCode::BadValue, "a collation's 'backwards' needs a strength above 1");
    if (given["caseFirst"] && get(UCOL_CASE_FIRST) != UCOL_OFF && get(UCOL_CASE_LEVEL) == UCOL_OFF &&
        get(UCOL_STRENGTH) < UCOL_TERTIARY) {
      fail(ErrorCode::BadValue, "a collation's 'caseFirst' needs 'caseLevel', or a strength above 2");
    }
  }

  void append_sort_key(std::string& out, std::string_view text) const override {
    const auto units = icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
    const std::size_t start = out.size();
    const auto write = [&](std::int32_t room) {
      out.resize(start + static_cast<std::size_t>(room));
      return collator_->getSortKey(units, reinterpret_cast<std::uint8_t*>(out.data() + start), room);
    };
    const std::int32_t guess = 2 * units.length() + 16;
    const std::int32_t size = write(guess);
    if (size > guess) write(size);
    out.resize(start + static_cast<std::size_t>(std::max(size, 1)) - 1);  // without its NUL
  }

  bson::View options() const override { return options_; }

  std::string version() const override {
    UVersionInfo parts;
    collator_->getVersion(parts);
    return fmt::format("{}.{}.{}.{}", parts[0], parts[1], parts[2], parts[3]);
  }

 private:
  /// ICU would fall back to the nearest locale that it has, and hide a misspelt one.
  void open(const std::string& name) {
    const icu::Locale locale(name.c_str());
    collator_ = open_collator(locale);
    IcuStatus status;
    const icu::Locale found = collator_->getLocale(ULOC_VALID_LOCALE, status);
    if (name.empty() || name == "root" || name != found.getName())
      fail(ErrorCode::BadValue, "'{}' is not a locale of collations, such as 'en' or 'fr_CA'", name.c_str());
  }

  void configure(bson::Options& options) {
    for (const auto& [option, attribute] : switches)
      set(*collator_, attribute, options.typed(option, bson::Type::Boolean));
    set(*collator_, UCOL_CASE_FIRST, choose(options, "caseFirst", case_orders));
    set(*collator_, UCOL_ALTERNATE_HANDLING, choose(options, "alternate", alternates));
    IcuStatus status;
    if (const auto limit = choose(options, "maxVariable", variable_limits)) collator_->setMaxVariable(*limit, status);
    status.check("'maxVariable'");
    if (const std::optional<double> strength = options.number("strength")) {
      if (!(*strength >= 1 && *strength < strengths.size() + 1))
        fail(ErrorCode::BadValue, "a collation's 'strength' is from 1 to {}", strengths.size());
      set(*collator_, UCOL_STRENGTH, strengths[static_cast<std::size_t>(*strength) - 1]);
    }
  }

  UColAttributeValue get(UColAttribute attribute) const {
    IcuStatus status;
    return collator_->getAttribute(attribute, status);
  }

  void describe(bson::Builder& out) const {
    const auto strength = std::ranges::find(strengths, get(UCOL_STRENGTH)) - strengths.begin() + 1;
    const auto is_on = [this](UColAttribute attribute) { return get(attribute) == UCOL_ON; };
    out.add("caseLevel", is_on(UCOL_CASE_LEVEL)).add("caseFirst", word_for(case_orders, get(UCOL_CASE_FIRST)));
    out.add("strength", static_cast<std::int32_t>(strength)).add("numericOrdering", is_on(UCOL_NUMERIC_COLLATION));
    out.add("alternate", word_for(alternates, get(UCOL_ALTERNATE_HANDLING)));
    out.add("maxVariable", word_for(variable_limits, collator_->getMaxVariable()));
    out.add("normalization", is_on(UCOL_NORMALIZATION_MODE)).add("backwards", is_on(UCOL_FRENCH_COLLATION));
  }

  CollatorPointer collator_;
  bson::OwnedDocument options_;
};

CollatorPointer make_script_collator(const Preferences& preferences) {
  using Sensitivity = std::pair<UColAttributeValue, UColAttributeValue>;
  bson::Options options = options_of("localeCompare", preferences);
  icu::Locale locale = choose_locale(preferences.locales);
  IcuStatus status;
  if (const auto kind = options.string("collation")) locale.setUnicodeKeywordValue("co", std::string(*kind), status);
  if (choose<bool>(options, "usage", {{"sort", false}, {"search", true}}) == true)
    locale.setUnicodeKeywordValue("co", "search", status);
  status.check("the option collation");

  CollatorPointer collator = open_collator(locale);
  set(*collator, UCOL_NORMALIZATION_MODE, UCOL_ON);
  set(*collator, UCOL_NUMERIC_COLLATION, options.value("numeric"));
  set(*collator, UCOL_CASE_FIRST,
      choose<UColAttributeValue>(options, "caseFirst",
                                 {{"false", UCOL_OFF}, {"upper", UCOL_UPPER_FIRST}, {"lower", UCOL_LOWER_FIRST}}));
  if (options.value("ignorePunctuation").is_truthy()) set(*collator, UCOL_ALTERNATE_HANDLING, UCOL_SHIFTED);
  const Choices<Sensitivity> sensitivities = {{"base", {UCOL_PRIMARY, UCOL_OFF}},
                                              {"accent", {UCOL_SECONDARY, UCOL_OFF}},
                                              {"case", {UCOL_PRIMARY, UCOL_ON}},
                                              {"variant", {UCOL_TERTIARY, UCOL_OFF}}};
  if (const std::optional<Sensitivity> sensitivity = choose(options, "sensitivity", sensitivities)) {
    set(*collator, UCOL_STRENGTH, sensitivity->first);
    set(*collator, UCOL_CASE_LEVEL, sensitivity->second);
  }
  options.finish();
  return collator;
}

}  // namespace

std::unique_ptr<const Collator> make_collator(bson::View options) { return std::make_unique<IcuCollator>(options); }

int compare(std::u16string_view a, std::u16string_view b, const Preferences& preferences) {
  thread_local RecentlyMade<CollatorPointer> recent;
  IcuStatus status;
  return recent.get(preferences, make_script_collator)
      ->compare(a.data(), static_cast<std::int32_t>(a.size()), b.data(), static_cast<std::int32_t>(b.size()), status);
}

}  // namespace docfold::locale
