#include "lib/locale/icu/preferences.h"

#include <unicode/ures.h>

#include "lib/bson/json_writer.h"

namespace docfold::locale {
namespace {

bool is_known(const icu::Locale& locale) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUResourceBundlePointer data(ures_openDirect(nullptr, locale.getLanguage(), &status));
  return U_SUCCESS(status) && *locale.getLanguage() != '\0';
}

}  // namespace

icu::Locale choose_locale(bson::ValueView locales) {
  if (locales.is_nullish()) return icu::Locale::getUS();
  for (const bson::ValueView tag : bson::one_or_many(locales)) {
    const std::string text(tag.is(bson::Type::String) ? tag.as_string() : "");
    UErrorCode status = U_ZERO_ERROR;
    icu::Locale locale = icu::Locale::forLanguageTag(text, status);
    if (U_FAILURE(status) || text.empty())
      fail(ErrorCode::BadValue, "{} is not a language tag, such as \"en-US\"", bson::describe(tag));
    if (is_known(locale)) return locale;
  }
  return icu::Locale::getUS();
}

bson::Options options_of(std::string_view method, const Preferences& preferences) {
  const bson::ValueView given = preferences.options;
  if (!given.is_nullish() && !given.is(bson::Type::Document))
    fail(ErrorCode::BadValue, "the options of {} must be an object", method);
  bson::Options options(method, given.is_nullish() ? bson::View() : given.as_document());
  options.accept({"localeMatcher", "formatMatcher"});  // the standard lets every matcher be the same
  return options;
}

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

std::u16string change_case(std::u16string_view text, LetterCase wanted, bson::ValueView locales) {
  const icu::Locale locale = locales.is_nullish() ? icu::Locale::getRoot() : choose_locale(locales);
  icu::UnicodeString changed(text.data(), static_cast<std::int32_t>(text.size()));
  wanted == LetterCase::Upper ? changed.toUpper(locale) : changed.toLower(locale);
  return {changed.getBuffer(), static_cast<std::size_t>(changed.length())};
}

}  // namespace docfold::locale
