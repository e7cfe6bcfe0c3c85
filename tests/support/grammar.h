#pragma once

#include <map>

#include "tests/support/testing.h"

namespace docfold::testing {

/// Whether a rule's choice may be taken.
using ChoiceFilter = bool (*)(std::string_view choice);

inline bool any_choice(std::string_view /*choice*/) { return true; }

/// Random text from rules. In a rule, `%X` stands for any choice of the rule X.
class Grammar {
 public:
  struct Rule {
    /// Choices that end soon, and choices that may go on.
    std::vector<std::string_view> simple;
    std::vector<std::string_view> compound = {};
  };

  explicit Grammar(std::map<char, Rule> rules) : rules_(std::move(rules)) {}

  std::string expand(Dice& dice, std::string_view text, int depth, ChoiceFilter allowed = any_choice) const {
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '%' || !rules_.contains(text[at + 1])) {
        out += text[at];
        continue;
      }
      const Rule& rule = rules_.at(text[++at]);
      const bool deeper = !rule.compound.empty() && depth > 0 && !dice.one_in(4);
      const std::vector<std::string_view>& choices = deeper ? rule.compound : rule.simple;
      std::string_view choice = dice.pick(choices);
      while (!allowed(choice)) choice = dice.pick(choices);
      out += expand(dice, choice, deeper ? depth - 1 : depth, allowed);
    }
    return out;
  }

 private:
  std::map<char, Rule> rules_;
};

}  // namespace docfold::testing
