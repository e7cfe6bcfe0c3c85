#include "lib/base/fail.h"
#include "lib/locale/locale.h"

namespace docfold::locale {
namespace {

[[noreturn]] void refuse(std::string_view feature) {
  fail(ErrorCode::CommandNotSupported, "{} needs ICU, and this docfold was built without it", feature);
}

}  // namespace

std::unique_ptr<const Collator> make_collator(bson::View /*options*/) { refuse("a collation"); }

int compare(std::u16string_view /*a*/, std::u16string_view /*b*/, const Preferences& /*preferences*/) {
  refuse("localeCompare with a locale or options");
}

std::string format_number(double /*number*/, const Preferences& /*preferences*/) {
  refuse("formatting a number for a locale");
}

std::string format_date(double /*millis*/, DateParts /*parts*/, const Preferences& /*preferences*/) {
  refuse("formatting a date for a locale");
}

std::u16string change_case(std::u16string_view /*text*/, LetterCase /*wanted*/, bson::ValueView /*locales*/) {
  refuse("changing the case of text that is not ASCII, or for a locale,");
}

}  // namespace docfold::locale
