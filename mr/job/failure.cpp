#include "mr/job/failure.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/js/runtime/heap.h"

namespace docfold::mr {

void fail_on_document(std::string_view function, bson::View document) {
  fail_in_function(function, fmt::format("{{_id: {}}}", bson::describe(document["_id"])));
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
