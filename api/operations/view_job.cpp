#include "api/operations/view_job.h"

#include "api/operations/collections.h"
#include "api/operations/design_documents.h"
#include "api/operations/job_options.h"
#include "lib/base/fail.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

using mr::view::ViewJob;

[[noreturn]] void fail_impure(std::string_view reason) {
  fail(ErrorCode::BadValue, "a view needs a pure job, whose result depends only on the documents, but {}", reason);
}

query::Filter parse_query(const storage::Reader& reader, const storage::Namespace& source, bson::Options& options) {
  const auto no_where = [](std::string_view /*source*/) -> query::DocumentTest { fail_impure("its query has $where"); };
  const auto no_clock = []() -> bson::Date { fail_impure("its query reads $$NOW or $rand"); };
  query::Constants constants = constants_for(reader.find(source), {.now = no_clock}, options.document("collation"));
  constants.text_fields = nullptr;
  return query::Filter(options.document("query"), no_where, constants);
}

}  // namespace

ViewJob parse_view(const Context& context, const storage::Reader& reader, const storage::ViewDefinition& view) {
  refuse_pipeline_view(reader, view.source, "a map-reduce view");
  ViewJob parsed{{.input = {view.source}, .resources = context.resources(), .progress = context.progress}};
  const bson::View given = view.definition;
  const bson::OwnedDocument changes = bson::make_document([&](bson::Builder& out) {
    if (given["couchdb"].is_truthy()) parsed.reducer = adapt_to_couchdb(given, out);
    if (!given["reduce"].is_nullish()) return;
    if (!given["finalize"].is_nullish()) fail(ErrorCode::BadValue, "a view without a reducer cannot have finalize");
    parsed.reducer = ViewJob::Reducer::None;
    out.add("reduce", "_count");
  });
  Buffer definition;
  bson::Options options("a view", storage::overlay(given, changes, definition));
  parsed.drops_undefined = options.flag("couchdb");
  parsed.job.input.query.filter = parse_query(reader, view.source, options);
  parsed.job.reduce_singles = options.flag("reduceSingles");
  parse_resources(options, parsed.job);
  parsed.program =
      parse_script(reader, parsed.job, options, {.speculate = true, .repeatable = true, .value_is_optional = true});
  options.finish();
  if (parsed.program->is_sequential()) fail_impure(parsed.program->plan().assumed.sequential_because);
  return parsed;
}

void refuse_if_suspect(const ViewJob& view) {
  const mr::Effects& possible = view.program->plan().possible;
  for (const std::string& reason : {possible.sequential_because, possible.varies_because}) {
    if (!reason.empty()) fail_impure(reason);
  }
}

}  // namespace docfold::api
