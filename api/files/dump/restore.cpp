#include <algorithm>

#include "api/commands/commands.h"
#include "api/files/dump/archive.h"
#include "api/files/dump/dump.h"
#include "api/files/dump/folder.h"
#include "api/files/dump/metadata.h"
#include "api/files/dump/name_pattern.h"
#include "api/files/load.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

namespace fs = std::filesystem;
using storage::Namespace;

/// Which collections the user has asked for, and under what names.
class NameChoice {
 public:
  explicit NameChoice(const RestoreOptions& options)
      : options_(options),
        include_(options.include.begin(), options.include.end()),
        exclude_(options.exclude.begin(), options.exclude.end()),
        from_(options.rename_from.begin(), options.rename_from.end()),
        to_(options.rename_to.begin(), options.rename_to.end()) {
    if (from_.size() != to_.size()) fail(ErrorCode::InvalidOptions, "each --nsFrom needs one --nsTo");
    for (std::size_t i = 0; i < from_.size(); ++i) {
      if (!from_[i].can_fill(to_[i]))
        fail(ErrorCode::InvalidOptions, "--nsTo {} has a wildcard that its --nsFrom lacks", options.rename_to[i]);
    }
  }

  bool is_chosen(const DumpedCollection& dumped) const {
    const auto matches = [name = dumped.full_name()](const NamePattern& pattern) { return pattern.matches(name); };
    return (options_.database.empty() || dumped.database == options_.database) &&
           (options_.collection.empty() || dumped.collection == options_.collection) &&
           (include_.empty() || std::ranges::any_of(include_, matches)) && std::ranges::none_of(exclude_, matches);
  }

  /// As in mongorestore, the last pair that matches wins.
  Namespace target_of(const std::string& full_name) const {
    for (std::size_t i = from_.size(); i-- > 0;) {
      if (const std::optional<std::string> renamed = from_[i].rename(full_name, to_[i]))
        return Namespace::parse(*renamed);
    }
    return Namespace::parse(full_name);
  }

 private:
  const RestoreOptions& options_;
  std::vector<NamePattern> include_;
  std::vector<NamePattern> exclude_;
  std::vector<NamePattern> from_;
  std::vector<NamePattern> to_;
};

DumpedCollection read_single_file(const RestoreOptions& options) {
  if (options.path == "-" && options.collection.empty())
    fail(ErrorCode::InvalidOptions, "for standard input, give --archive, or else --collection for plain BSON");
  DumpedCollection dumped = read_dump_file(options.path);
  if (!options.database.empty()) dumped.database = options.database;
  if (!options.collection.empty()) dumped.collection = options.collection;
  return dumped;
}

std::vector<DumpedCollection> read_dump(const Context& context, const RestoreOptions& options,
                                        const NameChoice& choice) {
  const auto is_chosen = [&](const DumpedCollection& dumped) { return choice.is_chosen(dumped); };
  std::vector<DumpedCollection> found;
  if (!options.is_archive && fs::is_directory(options.path)) {
    found = read_dump_folder(options.path, options.database, options.compression, options.notice);
  } else if (const InputFile file(options.path); options.is_archive || (file.size() > 0 && is_archive(file))) {
    found = read_archive(file, is_chosen, context.store().spill_folder(), context.interrupt);
  } else {
    found.push_back(read_single_file(options));
  }
  std::erase_if(found, std::not_fn(is_chosen));
  return found;
}

/// Whether it is a server's own, and not the user's data. It says so of what a user could miss.
bool skip_internal(const DumpedCollection& dumped, const Notice& notice) {
  const std::string& name = dumped.collection;
  if (name == "system.js" || !(dumped.database.empty() || name.starts_with("system.") || name.contains('$')))
    return false;
  if (name != "system.indexes" && name != "system.version" && name != "system.views" &&
      !name.starts_with("system.buckets."))
    notice(fmt::format("skipped {}, which belongs to the server", dumped.database.empty() ? name : dumped.full_name()));
  return true;
}

struct PlannedCollection {
  Blueprint blueprint;
  std::vector<RecordSource> sources = {};
};

std::map<Namespace, PlannedCollection> plan_restore(const Context& context, const RestoreOptions& options) {
  const NameChoice choice(options);
  const std::vector<DumpedCollection> found = read_dump(context, options, choice);
  if (found.empty())
    fail(ErrorCode::FileNotOpen, "{} has no collection to restore, or none of those asked for", options.path);
  std::map<Namespace, PlannedCollection> plan;
  for (const DumpedCollection& dumped : found) {
    if (skip_internal(dumped, options.notice)) continue;
    PlannedCollection planned{
        read_metadata(dumped, {options.restores_indexes, options.restores_options}, options.notice)};
    const Namespace target = choice.target_of(dumped.full_name());
    if (std::optional<storage::ViewDefinition>& view = planned.blueprint.view) {
      view->source = {target.database, choice.target_of(view->source.to_string()).collection};
    } else if (std::optional<storage::PipelineView>& on_pipeline = planned.blueprint.options.pipeline_view) {
      on_pipeline->source = choice.target_of(dumped.database + "." + on_pipeline->source).collection;
    } else if (dumped.documents) {
      planned.sources.push_back({*dumped.documents, bson_format()});
    } else {
      fail(ErrorCode::FileNotOpen, "{0} has metadata but no .bson file; --nsExclude {0} goes on without it",
           dumped.full_name());
    }
    if (!plan.emplace(target, std::move(planned)).second)
      fail(ErrorCode::InvalidOptions, "more than one collection would be restored as {}", target.to_string());
  }
  return plan;
}

// These two send commands, since the store may be another process's.
void drop_if_there(const Context& context, const Namespace& name, bool only_a_view) {
  const auto run = [&](FunctionRef<void(bson::Builder&)> fill) {
    return run_or_throw(context, name.database, bson::make_document(fill));
  };
  const bson::OwnedDocument listed = run([&](bson::Builder& out) {
    out.add("listCollections", 1).add("filter", bson::document([&](bson::Builder& filter) {
                                        filter.add("name", name.collection);
                                        if (only_a_view) filter.add("type", "view");
                                      }));
  });
  if (!listed["cursor"].as_document()["firstBatch"].as_document().empty())
    run([&](bson::Builder& out) { out.add("drop", name.collection); });
}

void restore_view(const Context& context, const Namespace& name, const Blueprint& view) {
  run_or_throw(context, name.database, bson::make_document([&](bson::Builder& out) {
                 out.add("create", name.collection)
                     .add_all(collection_options({.name = name, .view = view.view, .options = view.options}));
               }));
  if (view.indexes.empty()) return;
  const auto push_indexes = [&](bson::Builder& list) {
    for (const storage::Index& index : view.indexes) list.push(index.specification.view());
  };
  run_or_throw(context, name.database, bson::make_document([&](bson::Builder& out) {
                 out.add("createIndexes", name.collection).add("indexes", bson::array(push_indexes));
               }));
}

}  // namespace

void restore(const Context& context, const RestoreOptions& options) {
  std::map<Namespace, PlannedCollection> plan;
  translating_file_errors([&] { plan = plan_restore(context, options); });
  for (const auto& [name, planned] : plan) {
    if (planned.blueprint.is_view()) continue;
    if (options.drop) drop_if_there(context, name, true);
    LoadOptions load{
        {.drop = options.drop, .indexes = planned.blueprint.indexes, .options = planned.blueprint.options}};
    if (options.skips_errors)
      load.skip = [&](const Error& error) { options.notice(fmt::format("skipped {}", error.what())); };
    options.report(name, load_records(context, name, planned.sources, load));
  }
  // Views come last, since their functions may call those in system.js.
  for (const auto& [name, planned] : plan) {
    if (!planned.blueprint.is_view()) continue;
    if (options.drop) drop_if_there(context, name, false);
    restore_view(context, name, planned.blueprint);
    options.report(name, std::nullopt);
  }
}

}  // namespace docfold::api
