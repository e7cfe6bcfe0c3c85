#include "lib/query/constants.h"

#include <algorithm>
#include <chrono>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/query/expression.h"

namespace docfold::query {

Clock stopped_clock() {
  const bson::Date now{std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)};
  return [now] { return now; };
}

void check_variable_name(std::string_view name) {
  const auto may_start = [](char c) { return (c >= 'a' && c <= 'z') || !is_ascii({&c, 1}); };
  const auto may_follow = [&](char c) { return may_start(c) || is_letter(c) || is_digit(c) || c == '_'; };
  if (name != "CURRENT" && (name.empty() || !may_start(name[0]) || !std::ranges::all_of(name, may_follow))) {
    fail(ErrorCode::FailedToParse,
         "'{}' is not a valid name for a variable: start with a lowercase letter, and go on with letters, digits or _",
         name);
  }
}

void Constants::define(std::string_view name, bson::ValueView value) {
  check_variable_name(name);
  named[std::string(name)] = std::make_shared<const bson::OwnedValue>(value);
}

void Constants::define_all(bson::View expressions) {
  for (const auto& [name, specification] : expressions) {
    const Expression expression = compile_expression(specification, *this);
    if (expression.reads_document())
      fail(ErrorCode{4890500}, "the variable '{}' of 'let' cannot read a document", name);
    define(name, evaluate_alone(expression).get());
  }
}

}  // namespace docfold::query
