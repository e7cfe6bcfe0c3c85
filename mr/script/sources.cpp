#include "mr/script/sources.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/js/runtime/heap.h"
#include "lib/js/syntax/parse.h"

namespace docfold::mr {

Globals::Globals(const storage::Reader& reader, std::string_view database, std::span<const bson::View> scopes) {
  if (const storage::CollectionPointer stored = reader.find({database, "system.js"})) {
    for (const storage::CursorPointer cursor = reader.scan(stored->id); cursor->next();) {
      const bson::Value name = cursor->document()["_id"];
      const bson::Value value = cursor->document()["value"];
      if (name.is(bson::Type::String) && value) values_.emplace(name.as_string(), value);
    }
  }
  for (const bson::View scope : scopes) {
    for (const auto& [name, value] : scope) values_.insert_or_assign(std::string(name), bson::OwnedValue(value));
  }
}

bson::Value Globals::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second.get() : bson::Value();
}

const js::Tree& Globals::function(bson::Value code, std::string_view name) {
  std::unique_ptr<js::Tree>& tree = functions_[code.data()];
  if (!tree) tree = parse_job_function(name, code.as_string());
  return *tree;
}

void for_each_code(bson::Value value, FunctionRef<void(bson::Value)> visit) {
  if (value.is(bson::Type::Code) || value.is(bson::Type::CodeWithScope)) return visit(value);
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

void fail_in_map(bson::View document) {
  fail_in_function("map", fmt::format("{{_id: {}}}", bson::describe(document["_id"])));
}

void fail_in_function(std::string_view function, std::string_view subject) {
  try {
    throw;
  } catch (const js::ScriptError& error) {
    std::string place = error.location() ? " at " + error.location()->to_string() : "";
    if (!place.empty() && error.script() != function) place += " of " + error.script();
    fail(error.code(), "{} failed on {}{}: {}", function, subject, place, error.what());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Interrupted || error.code() == ErrorCode::MaxTimeMSExpired) throw;
    const bool too_many_values = function == "reduce" && error.code() == ErrorCode::ExceededMemoryLimit;
    fail(error.code(), "{} failed on {}: {}{}", function, subject, error.what(),
         too_many_values ? "; if it can take its own results back, pass rereduce: true to reduce in chunks" : "");
  }
}

}  // namespace docfold::mr
