#pragma once

#include <map>

#include "tests/support/testing.h"

namespace docfold::testing {

/// Random text from rules. In a rule, `%X` stands for any choice of the rule X.
class Grammar {
 public:
  struct Rule {
    /// Choices that end soon, and choices that may go on.
    std::vector<std::string_view> simple;
    std::vector<std::string_view> compound = {};
  };

  explicit Grammar(std::map<char, Rule> rules) : rules_(std::move(rules)) {}

  std::string expand(Dice& dice, std::string_view text, int depth) const {
    std::string out;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '%' || !rules_.contains(text[at + 1])) {
        out += text[at];
        continue;
      }
      const Rule& rule = rules_.at(text[++at]);
      const bool deeper = !rule.compound.empty() && depth > 0 && !dice.one_in(4);
      out += expand(dice, dice.pick(deeper ? rule.compound : rule.simple), deeper ? depth - 1 : depth);
    }
    return out;
  }

 private:
  std::map<char, Rule> rules_;
};

}  // namespace docfold::testing
