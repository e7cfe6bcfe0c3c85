#pragma once

#include <unicode/locid.h>

#include <map>

#include "lib/base/fail.h"
#include "lib/bson/options.h"
#include "lib/locale/locale.h"

/// What the files of this folder share.
namespace docfold::locale {

/// Takes the place of ICU's status argument.
class IcuStatus {
 public:
  operator UErrorCode&() { return code_; }
  /// `subject` is such as "the currency".
  void check(std::string_view subject) const {
    if (U_FAILURE(code_)) fail(ErrorCode::BadValue, "{} cannot be used: {}", subject, u_errorName(code_));
  }

 private:
  UErrorCode code_ = U_ZERO_ERROR;
};

template <class Setting>
using Choices = std::initializer_list<std::pair<std::string_view, Setting>>;

/// What an option's word stands for. Nothing if the option is absent.
template <class Setting>
std::optional<Setting> choose(bson::Options& options, std::string_view name, Choices<Setting> choices) {
  const std::optional<std::string_view> given = options.string(name);
  if (!given) return std::nullopt;
  for (const auto& [word, setting] : choices) {
    if (word == given) return setting;
  }
  fail(ErrorCode::BadValue, "'{}' is not a value of the option {}", *given, name);
}

/// The first of JavaScript's language tags whose language ICU knows.
icu::Locale choose_locale(bson::ValueView locales);
bson::Options options_of(std::string_view method, const Preferences& preferences);
std::string to_utf8(const icu::UnicodeString& text);

/// A formatter takes far longer to make than to use, and a script mostly asks for the same few.
template <class Made>
class RecentlyMade {
 public:
  Made& get(const Preferences& preferences, const auto& make) {
    constexpr std::size_t most_kept = 32;
    Buffer key;
    bson::append_tagged(key, preferences.locales);
    bson::append_tagged(key, preferences.options);
    if (const auto found = made_.find(key.view()); found != made_.end()) return found->second;
    if (made_.size() == most_kept) made_.clear();
    return made_.emplace(key.view(), make(preferences)).first->second;
  }

 private:
  std::map<std::string, Made, std::less<>> made_;
};

}  // namespace docfold::locale
