#include "lib/query/text/text_search.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::query {

TextSearch::TextSearch(bson::ValueView operand, std::shared_ptr<const TextFields> fields) : fields_(std::move(fields)) {
  if (!operand.is(bson::Type::Document)) fail(ErrorCode::BadValue, "$text takes an object");
  bson::Options options("$text", operand.as_document());
  options.refuse_nulls();
  const std::string_view search = options.required_string("$search");
  const std::optional<std::string_view> language = options.string("$language");
  sensitivity_ = {options.boolean("$caseSensitive"), options.boolean("$diacriticSensitive")};
  options.finish(ErrorCode::BadValue);
  parse(search, language ? Language(*language) : fields_->default_language());
}

void TextSearch::parse(std::string_view search, Language language) {
  constexpr std::string_view spaces = " \t\n\r\f\v";
  bool follows_space = true;
  while (!search.empty()) {
    // A hyphen within a word does not negate.
    const bool is_wanted = !(follows_space && skip_character(search, '-'));
    const std::size_t closing = search.starts_with('"') ? search.find('"', 1) : std::string_view::npos;
    if (closing != std::string_view::npos) {
      const std::string_view phrase = search.substr(1, closing - 1);
      phrases_.push_back({fold_text(phrase, sensitivity_), is_wanted});
      if (is_wanted) add_terms(phrase, language, true);
      search.remove_prefix(closing + 1);
    } else if (!search.empty() && !spaces.contains(search[0])) {
      const std::string_view word = search.substr(0, std::min(search.find_first_of(spaces), search.find('"', 1)));
      add_terms(word, language, is_wanted);
      search.remove_prefix(word.size());
    }
    const std::size_t next = std::min(search.find_first_not_of(spaces), search.size());
    follows_space = next > 0;
    search.remove_prefix(next);
  }
}

void TextSearch::add_terms(std::string_view text, Language language, bool are_wanted) {
  for_each_term(text, language, sensitivity_,
                [&](std::string_view term) { (are_wanted ? wanted_ : unwanted_).emplace(term); });
  if (are_wanted) for_each_term(text, language, {}, [&](std::string_view term) { indexed_terms_.emplace(term); });
}

bool TextSearch::is_decided_by_index() const {
  return unwanted_.empty() && phrases_.empty() && !sensitivity_.to_case && !sensitivity_.to_accents;
}

bool TextSearch::matches(bson::View document) const {
  bool has_wanted = false;
  bool has_unwanted = false;
  std::vector<bool> has_phrase(phrases_.size());
  fields_->for_each_string(document, [&](std::string_view text, double /*weight*/, Language language) {
    if (!has_wanted || !unwanted_.empty()) {
      for_each_term(text, language, sensitivity_, [&](std::string_view term) {
        has_wanted |= wanted_.contains(term);
        has_unwanted |= unwanted_.contains(term);
      });
    }
    const std::string folded = phrases_.empty() ? "" : fold_text(text, sensitivity_);
    for (std::size_t i = 0; i < phrases_.size(); ++i)
      has_phrase[i] = has_phrase[i] || folded.contains(phrases_[i].text);
  });
  return has_wanted && !has_unwanted && std::ranges::equal(has_phrase, phrases_, {}, {}, &Phrase::is_wanted);
}

// In each string, a term's repeats count half as much each time, and it counts for more the more of the string it is.
double TextSearch::score(bson::View document) const {
  constexpr double bonus_for_whole_string = 1.1;
  double total = 0;
  fields_->for_each_string(document, [&](std::string_view text, double weight, Language language) {
    std::map<std::string_view, int> counts;
    double terms = 0;
    for_each_term(text, language, {}, [&](std::string_view term) {
      ++terms;
      if (const auto found = indexed_terms_.find(term); found != indexed_terms_.end()) ++counts[*found];
    });
    for (const auto& [term, count] : counts) {
      const bool is_whole = text.size() == term.size() && ascii_lower_case(text) == term;
      total +=
          weight * (2 - std::ldexp(2, -count)) * (0.5 * count / terms + 0.5) * (is_whole ? bonus_for_whole_string : 1);
    }
  });
  return total;
}

}  // namespace docfold::query
