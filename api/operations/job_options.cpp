#include "api/operations/job_options.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "mr/job/stored_globals.h"

namespace docfold::api {
namespace {

using bson::Type;
using bson::ValueView;

constexpr std::int64_t most_threads = 256;
constexpr double most_memory_mb = 1 << 24;

/// A function's own scope, which a driver may send, joins the job's.
std::string function_source(bson::Options& options, std::string_view name, std::vector<bson::View>& scopes) {
  const ValueView code = name == "finalize" ? options.value(name) : options.required(name);
  if (!code) return "";
  if (!code.is(Type::String) && !code.is(Type::Code) && !code.is(Type::CodeWithScope)) {
    fail(ErrorCode{10062}, "'{}' must be a function, or a string that holds one, not {}", name, bson::describe(code));
  }
  if (code.is(Type::CodeWithScope)) scopes.push_back(code.code_scope());
  return std::string(code.as_string());
}

}  // namespace

void parse_resources(bson::Options& options, mr::Job& job) {
  if (const std::optional<std::int64_t> threads = options.integer("threads")) {
    if (*threads < 1 || *threads > most_threads)
      fail(ErrorCode::BadValue, "'threads' must be from 1 to {}", most_threads);
    job.resources.threads = static_cast<unsigned>(*threads);
    job.input.always_split = true;
  }
  if (const std::optional<double> megabytes = options.number("memoryLimitMB")) {
    if (!(*megabytes > 0 && *megabytes <= most_memory_mb))
      fail(ErrorCode::BadValue, "'memoryLimitMB' must be above 0, and at most {}", most_memory_mb);
    job.resources.memory_limit = static_cast<std::size_t>(*megabytes * (1 << 20));
  }
}

std::unique_ptr<mr::ScriptProgram> parse_script(const storage::Reader& reader, const mr::Job& job,
                                                bson::Options& options, mr::ScriptOptions script_options) {
  std::vector<bson::View> scopes = {options.document("scope")};
  mr::JobSources sources{function_source(options, "map", scopes), function_source(options, "reduce", scopes),
                         function_source(options, "finalize", scopes)};
  const std::string_view engine = options.string("engine").value_or("auto");
  if (engine != "auto" && engine != "duktape")
    fail(ErrorCode::BadValue, R"('engine' must be "auto" or "duktape", not "{}")", engine);
  options.accept({"jsMode"});
  script_options.compile = engine == "auto";
  return std::make_unique<mr::ScriptProgram>(
      std::move(sources), mr::load_globals(reader, job.input.collection.database, scopes), std::move(script_options));
}

void refuse_couchdb_reducer(const mr::ScriptProgram& program) {
  if (program.plan().expects_rereduce) {
    fail(ErrorCode::BadValue,
         "reduce reads a third parameter, as CouchDB's (keys, values, rereduce) does, but gets only (key, values); "
         "remove it, or give the design document to createDesignViews");
  }
}

}  // namespace docfold::api
