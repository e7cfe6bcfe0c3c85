#include "api/operations/views.h"

#include <algorithm>
#include <set>

#include "api/operations/collections.h"
#include "api/operations/job_options.h"
#include "api/operations/view_job.h"
#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/validate.h"
#include "storage/backup.h"

namespace docfold::api {
namespace {

using mr::view::Basis;
using storage::Announcement;
using storage::Namespace;

bool is_stale(const storage::Reader& reader, const storage::CollectionPointer& view) {
  return view && view->view && Basis::of_view(reader, *view) != Basis::of_source(reader, view->view->source);
}

/// Returns false if it has to be asked again, to build.
bool update(const Context& context, const Namespace& name, bool builds) {
  storage::WriteTransaction upkeep(context.store(), storage::Upkeep(), name, context.interrupt);
  std::vector<Announcement> changes;
  {
    const storage::Snapshot snapshot(context.store());
    // The catalog says whether another view reads this one, and so needs its journal. One that is defined after the
    // snapshot finds this view as stale as the snapshot does, and waits for the upkeep before it is built.
    upkeep.adopt_catalog(snapshot);
    const storage::CollectionPointer view = snapshot.find(name);
    if (!is_stale(snapshot, view)) return true;  // another reader was quicker
    try {
      const mr::view::ViewJob job = parse_view(context, snapshot, *view->view);
      const auto note = [&](bson::ValueView key) {
        if (context.instance.view_watchers.any())
          changes.push_back({Announcement::Kind::Update, name, bson::OwnedValue(key)});
      };
      if (builds) {
        mr::view::build(upkeep, *view, snapshot, job);
      } else if (!mr::view::catch_up(upkeep, *view, snapshot, job, note)) {
        return false;
      }
    } catch (const Error& error) {
      fail(error.code(), "the view {}: {}", name.to_string(), error.what());
    }
  }
  context.instance.view_watchers.notify(changes);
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

/// A function is the same as a string that holds its text, and a null option the same as none.
bool is_defined_as(const storage::CollectionPointer& found, const storage::ViewDefinition& wanted) {
  if (!found || !found->view || found->view->source != wanted.source) return false;
  const auto is_text = [](bson::ValueView value) { return value.is(bson::Type::String) || value.is(bson::Type::Code); };
  const auto has_all = [&](bson::View definition, bson::View options) {
    return std::ranges::all_of(options, [&](const bson::Element& option) {
      const bson::ValueView other = definition[option.name];
      if (is_text(option.value) && is_text(other)) return option.value.as_string() == other.as_string();
      return option.value.is_nullish() || bson::equal(option.value, other);
    });
  };
  return has_all(found->view->definition, wanted.definition) && has_all(wanted.definition, found->view->definition);
}

void build_as(const Context& context, const storage::CollectionEntry& entry) {
  storage::WriteTransaction upkeep(context.store(), storage::Upkeep(), entry.name, context.interrupt);
  {
    const storage::Snapshot snapshot(context.store());
    upkeep.adopt_catalog(snapshot);
    mr::view::build(upkeep, entry, snapshot, parse_view(context, snapshot, *entry.view));
  }
  upkeep.commit();
}

/// Readers see the old view until the new one has been built.
void replace_view(const Context& context, const Namespace& name, const Namespace& old_source,
                  const storage::ViewDefinition& view) {
  // A new source keeps no journal for it yet, and so must not change meanwhile.
  const std::vector locked = view.source == old_source ? std::vector{name} : std::vector<Namespace>();
  context.write(locked, [&](storage::WriteTransaction& transaction) {
    if (source_of(transaction.find(name)) != old_source)
      fail(ErrorCode::WriteConflict, "the view {} was changed while it was being replaced", name.to_string());
    storage::CollectionEntry entry = *transaction.require(name);
    entry.view = view;
    check_view(transaction, entry);
    refresh(context, view.source);
    build_as(context, entry);
    transaction.announce(Announcement::Kind::Reset, name);
  });
}

/// Throws unless the definition is of a job that a view can keep.
mr::view::ViewJob checked_job(const Context& context, const storage::ViewDefinition& view) {
  bson::check_limits(view.definition);
  mr::view::ViewJob job = parse_view(context, storage::Snapshot(context.store()), view);
  refuse_if_suspect(job);
  return job;
}

/// Returns false if it is there already.
bool add_to_catalog(const Context& context, const Namespace& name, const storage::ViewDefinition& view) {
  bool is_new = false;
  // It waits for every writer, since those that began earlier keep no journal.
  context.write({}, [&](storage::WriteTransaction& transaction) {
    const storage::CollectionPointer found = transaction.find(name);
    if (is_defined_as(found, view)) return;
    if (found) {
      fail(ErrorCode::NamespaceExists, "a collection '{}' already exists{}", name.to_string(),
           found->view ? ", as a view with another definition; give replace: true" : "");
    }
    const storage::CollectionEntry entry{.name = name, .id = context.store().new_range(), .view = view};
    check_view(transaction, entry);
    transaction.define(entry);
    is_new = true;
  });
  return is_new;
}

}  // namespace

bool define_view(const Context& context, const Namespace& name, const storage::ViewDefinition& view) {
  context.refuse_in_transaction("creating a view");
  checked_job(context, view);
  return add_to_catalog(context, name, view);
}

bool create_view(const Context& context, const Namespace& name, std::string_view source, bson::View given) {
  context.refuse_in_transaction("creating a view");
  bson::Options options("a view", given);
  const bool replaces = options.flag("replace");
  const storage::ViewDefinition view{{name.database, source}, options.rest()};
  const storage::CollectionPointer found = context.store().find(name);
  if (is_defined_as(found, view)) return false;
  refuse_couchdb_reducer(*checked_job(context, view).program);
  if (replaces && found && found->view) {
    replace_view(context, name, found->view->source, view);
    return false;
  }
  if (!add_to_catalog(context, name, view)) return false;
  try {
    refresh(context, name);
  } catch (const Error&) {
    drop_collection({context.instance}, name);
    throw;
  }
  return true;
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

storage::CollectionPointer require_view(const storage::Reader& reader, const Namespace& name) {
  storage::CollectionPointer found = reader.find(name);
  if (!found || !found->view) {
    fail(found ? ErrorCode::InvalidOptions : ErrorCode::NamespaceNotFound, "{} is not a map-reduce view",
         name.to_string());
  }
  return found;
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
      storage::CollectionEntry copy = *found;
      if (each != name) copy.indexes.clear();  // only a query of the view itself can ask for one
      storage::copy_collection(snapshot, copy, target, context.resources());
    }
  }
}

}  // namespace docfold::api
