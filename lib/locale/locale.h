#pragma once

#include <memory>
#include <string>

#include "lib/bson/value.h"

/// All that we ask of ICU. icu/ has the only code that sees it. A build without ICU has without_icu.cpp instead, in
/// which each call throws Error and names what was asked for. Everything here is thread-safe.
namespace docfold::locale {

/// Orders text as some language does.
class Collator {
 public:
  virtual ~Collator() = default;

  /// Appends bytes that compare as the texts do.
  virtual void append_sort_key(std::string& out, std::string_view text) const = 0;
  /// MongoDB's options, with each of them spelled out.
  virtual bson::View options() const = 0;
  /// It changes whenever sort keys may.
  virtual std::string version() const = 0;
};

/// Takes MongoDB's options. Throws Error if they are invalid.
std::unique_ptr<const Collator> make_collator(bson::View options);

/// The arguments `locales` and `options` of JavaScript's locale methods. With no locale it is "en-US", whatever the
/// system's is. A function that takes these throws Error if they are invalid, or have an option that is not supported.
struct Preferences {
  bson::ValueView locales;
  bson::ValueView options;
};

/// Which of `toLocaleDateString`, `toLocaleTimeString` and `toLocaleString` is meant.
enum class DateParts { Date, Time, Both };
enum class LetterCase : bool { Lower, Upper };

/// -1, 0 or 1.
int compare(std::u16string_view a, std::u16string_view b, const Preferences& preferences);
std::string format_number(double number, const Preferences& preferences);
std::string format_date(double millis, DateParts parts, const Preferences& preferences);
std::u16string change_case(std::u16string_view text, LetterCase wanted, bson::ValueView locales = {});

}  // namespace docfold::locale
