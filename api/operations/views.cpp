#include "api/operations/views.h"

#include <set>

#include "api/operations/collections.h"
#include "api/operations/job_options.h"
#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/validate.h"
#include "mr/view/view.h"
#include "storage/backup.h"

namespace docfold::api {
namespace {

using mr::view::Basis;
using storage::Namespace;

[[noreturn]] void fail_impure(std::string_view reason) {
  fail(ErrorCode::BadValue, "a view needs a pure job, whose result depends only on the documents, but {}", reason);
}

struct ViewJob {
  /// Throws Error if the job is invalid or not pure.
  ViewJob(const Context& context, const storage::Snapshot& snapshot, const storage::ViewDefinition& view)
      : job{.input = {view.source}, .resources = context.resources(), .progress = context.progress} {
    bson::Options options("a view", view.definition);
    const auto no_where = [](std::string_view /*source*/) -> query::DocumentTest {
      fail_impure("its query has $where");
    };
    const auto no_clock = []() -> bson::Date { fail_impure("its query reads $$NOW or $rand"); };
    refuse_pipeline_view(snapshot, view.source, "a map-reduce view");
    query::Constants constants =
        constants_for(snapshot.find(view.source), {.now = no_clock}, options.document("collation"));
    constants.text_fields = nullptr;
    job.input.query.filter = query::Filter(options.document("query"), no_where, constants);
    job.reduce_singles = options.flag("reduceSingles");
    parse_resources(options, job);
    program = parse_script(snapshot, job, options, {.speculate = true, .repeatable = true});
    options.finish();
    if (program->is_sequential()) fail_impure(program->plan().assumed.sequential_because);
  }

  /// For a new view. One that is stored runs for as long as it behaves, whatever a later analysis would suspect.
  void refuse_if_suspect() const {
    const mr::Effects& possible = program->plan().possible;
    for (const std::string& reason : {possible.sequential_because, possible.varies_because}) {
      if (!reason.empty()) fail_impure(reason);
    }
  }

  mr::Job job;
  std::unique_ptr<mr::ScriptProgram> program;
};

bool is_stale(const storage::Reader& reader, const storage::CollectionPointer& view) {
  return view && view->view && Basis::of_view(reader, *view) != Basis::of_source(reader, view->view->source);
}

/// Returns false if it has to be asked again, to build.
bool update(const Context& context, const Namespace& name, bool builds) {
  storage::WriteTransaction upkeep(context.store(), storage::Upkeep(), name, context.interrupt);
  {
    const storage::Snapshot snapshot(context.store());
    // The catalog says whether another view reads this one, and so needs its journal. One that is defined after the
    // snapshot finds this view as stale as the snapshot does, and waits for the upkeep before it is built.
    upkeep.adopt_catalog(snapshot);
    const storage::CollectionPointer view = snapshot.find(name);
    if (!is_stale(snapshot, view)) return true;  // another reader was quicker
    try {
      const ViewJob parsed(context, snapshot, *view->view);
      if (builds) {
        mr::view::build(upkeep, *view, snapshot, parsed.job, *parsed.program);
      } else if (!mr::view::catch_up(upkeep, *view, snapshot, parsed.job, *parsed.program)) {
        return false;
      }
    } catch (const Error& error) {
      fail(error.code(), "the view {}: {}", name.to_string(), error.what());
    }
  }
  upkeep.commit();
  return true;
}

/// Nothing unless the collection is a view.
std::optional<Namespace> source_of(const storage::CollectionPointer& collection) {
  return collection && collection->view ? std::optional(collection->view->source) : std::nullopt;
}

/// Lets a transaction read a view that has just been brought up to date.
void show_to(storage::WriteTransaction& transaction, const Namespace& name, const Namespace& source) {
  if (!transaction.is_optimistic()) return transaction.reload(name);
  const auto is_behind = [&] { return is_stale(transaction.snapshot(), transaction.snapshot().find(name)); };
  if (is_behind()) transaction.advance();
  if (is_behind())
    fail(ErrorCode::WriteConflict, "Write conflict: the view {} changed as it was read.", name.to_string());
  // Nobody need bring the view up to date before the commit, so it is the source that has to stay as it is.
  if (const storage::CollectionPointer read = transaction.find(source)) transaction.depend_on_counts(*read);
}

void refresh_from(const Context& context, const Namespace& name, const Namespace& source) {
  if (context.transaction != nullptr && context.transaction->has_changed(source)) {
    fail(ErrorCode::OperationNotSupportedInTransaction,
         "the view {} shows only committed writes, so read it before changing {}, or after the commit",
         name.to_string(), source.to_string());
  }
  refresh(context, source);
  const auto needs_update = [&] {
    const storage::Snapshot snapshot(context.store());
    return is_stale(snapshot, snapshot.find(name));
  };
  if (needs_update() && !update(context, name, false)) update(context, name, true);
  if (context.transaction != nullptr) show_to(*context.transaction, name, source);
}

}  // namespace

void define_view(const Context& context, const Namespace& name, const storage::ViewDefinition& view) {
  context.refuse_in_transaction("creating a view");
  bson::check_limits(view.definition);
  // It waits for every writer, since those that began earlier keep no journal.
  context.write({}, [&](storage::WriteTransaction& transaction) {
    if (transaction.find(name)) fail(ErrorCode::NamespaceExists, "a collection '{}' already exists", name.to_string());
    const storage::CollectionEntry entry{.name = name, .id = context.store().new_range(), .view = view};
    check_view(transaction, entry);
    ViewJob(context, storage::Snapshot(context.store()), view).refuse_if_suspect();
    transaction.define(entry);
  });
}

void create_view(const Context& context, const Namespace& name, std::string_view source, bson::View definition) {
  define_view(context, name, {{name.database, source}, bson::OwnedDocument(definition)});
  try {
    refresh(context, name);
  } catch (const Error&) {
    drop_collection({context.instance}, name);
    throw;
  }
}

bson::OwnedDocument collection_options(const storage::CollectionEntry& collection) {
  return bson::make_document([&](bson::Builder& out) {
    if (collection.view)
      out.add("viewOn", collection.view->source.collection).add("mapReduce", collection.view->definition.view());
    out.add_all(collection.options.to_bson());
  });
}

std::optional<storage::ViewDefinition> view_in_options(const Namespace& name, bson::Options& options) {
  if (!options.value("mapReduce")) return std::nullopt;
  return storage::ViewDefinition{{name.database, options.required_string("viewOn")},
                                 bson::OwnedDocument(options.document("mapReduce"))};
}

void refresh(const Context& context, const Namespace& name) {
  if (!context.store().has_views()) return;
  if (const storage::CollectionPointer found = context.store().find(name); found && !found->view) {
    for (const std::string_view source : sources_of(*found)) refresh(context, {name.database, source});
  }
  // Meanwhile, the view may be dropped and defined on another source, which has to be refreshed as well.
  std::optional<Namespace> refreshed;
  while (const std::optional<Namespace> source = source_of(context.store().find(name))) {
    if (source == refreshed) return;
    refresh_from(context, name, *source);
    refreshed = source;
  }
}

bool needs_refresh(const storage::Reader& reader, const Namespace& name) {
  const storage::CollectionPointer view = reader.find(name);
  const std::optional<Namespace> source = source_of(view);
  return source && (is_stale(reader, view) || needs_refresh(reader, *source));
}

void copy_with_sources(const Context& context, const Namespace& name, storage::Store& target) {
  const storage::Snapshot snapshot(context.store());
  std::set<Namespace> needed = {name, {name.database, "system.js"}};
  for (auto source = source_of(snapshot.find(name)); source; source = source_of(snapshot.find(*source)))
    needed.insert(*source);
  for (const Namespace& each : needed) {
    if (const storage::CollectionPointer found = snapshot.find(each)) {
      storage::CollectionEntry unindexed = *found;
      unindexed.indexes.clear();
      storage::copy_collection(snapshot, unindexed, target, context.resources());
    }
  }
}

}  // namespace docfold::api
