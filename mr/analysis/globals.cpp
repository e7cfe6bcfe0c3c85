#include "mr/analysis/globals.h"

#include "lib/base/fail.h"
#include "lib/js/syntax/parse.h"

namespace docfold::mr {

void Globals::set(std::string_view name, bson::ValueView value) {
  values_.insert_or_assign(std::string(name), bson::OwnedValue(value));
}

bson::ValueView Globals::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second.get() : bson::ValueView();
}

const js::Tree& Globals::function(bson::ValueView code, std::string_view name) {
  std::unique_ptr<js::Tree>& tree = functions_[code.data()];
  if (!tree) tree = parse_job_function(name, code.as_string());
  return *tree;
}

void for_each_code(bson::ValueView value, FunctionRef<void(bson::ValueView)> visit) {
  if (is_code(value)) return visit(value);
  if (!value.is_container()) return;
  for (const bson::Element& element : value.as_document()) for_each_code(element.value, visit);
}

std::unique_ptr<js::Tree> parse_job_function(std::string_view name, std::string_view source) {
  try {
    return js::parse_function(std::string(source));
  } catch (const js::SyntaxError& error) {
    fail(error.code(), "{} failed to parse at {}: {}", name, error.location().to_string(), error.what());
  }
}

}  // namespace docfold::mr
