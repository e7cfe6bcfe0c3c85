// Stages that run other queries or pipelines.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "lib/bson/validate.h"
#include "lib/query/draft.h"
#include "mr/pipeline/stage.h"
#include "storage/resumable_cursor.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;

/// One of the two forms of `$lookup`. Many threads may use it.
class Join {
 public:
  virtual ~Join() = default;

  /// Pushes what is joined to one document.
  virtual void join(bson::View document, bson::Builder& found) = 0;
  /// What it reads of that document.
  virtual query::PathSet paths() const = 0;
};

void push_all(storage::RecordCursor& documents, bson::Builder& out) {
  while (documents.next()) {
    out.push(documents.document());
    bson::check_size(out.size());
  }
}

/// Joins on equal fields. Where no index helps, it reads the other collection once. It keeps as many documents as
/// fit in memory, and sorts the keys of the rest into an index of its own.
class FieldJoin final : public Join {
 public:
  FieldJoin(Environment& environment, storage::Namespace from, query::Path local, query::Path foreign)
      : environment_(environment), from_(std::move(from)), local_(std::move(local)), foreign_(std::move(foreign)) {}

  void join(bson::View document, bson::Builder& found) override {
    std::vector<ValueView> wanted;
    local_.any(document, false, [&](ValueView value, std::string_view /*position*/) {
      for (const bson::Element& item : value.is(Type::Array) ? value.as_document() : bson::View())
        wanted.push_back(item.value);
      if (value && !value.is(Type::Array)) wanted.push_back(value);
      return false;
    });
    if (wanted.empty()) wanted.emplace_back(Type::Null);
    std::call_once(prepared_, [this] { prepare(); });
    if (!is_read_once_) {
      push_all(
          *storage::run_query(*environment_.reader, collection_, query_for(wanted), environment_.resources.interrupt),
          found);
      return;
    }
    std::set<std::size_t> matches;
    for (const ValueView value : wanted) {
      const auto [first, last] = by_key_.equal_range(key_of(value));
      std::for_each(first, last, [&](const auto& entry) { matches.insert(entry.second); });
    }
    for (const std::size_t offset : matches) {
      found.push(bson::View(documents_.data() + offset));
      bson::check_size(found.size());
    }
    if (overflow_) push_overflow(wanted, found);
  }

  query::PathSet paths() const override {
    query::PathSet read;
    read.add(local_.dotted());
    return read;
  }

 private:
  static std::string key_of(ValueView value) {
    return bson::key_of(value.is_nullish() ? ValueView(Type::Null) : value);
  }

  storage::Query query_for(std::span<const ValueView> values) const {
    return {.filter = query::Filter::equal_to_any(foreign_, values), .in_id_order = true};
  }

  void prepare() {
    collection_ = environment_.reader->find(from_);
    const ValueView any(Type::Int32, "\1\0\0\0");
    if (!collection_ || !storage::make_plan(*collection_, query_for({&any, 1})).reads_everything()) return;
    constexpr std::size_t entry_cost = 96;
    const storage::Resources& resources = environment_.resources;
    std::optional<storage::Sorter> rest;
    InterruptPoll poll(resources.interrupt);
    for (const CursorPointer cursor = environment_.reader->scan(collection_->id); cursor->next(); poll.tick()) {
      if (!rest && documents_.size() + by_key_.size() * entry_cost > resources.memory_limit / 2)
        rest.emplace(environment_.spill, resources.memory_limit / 2);
      foreign_.any(cursor->document(), true, [&](ValueView value, std::string_view /*position*/) {
        if (rest) {
          rest->add({key_of(value), cursor->record().key});
        } else {
          by_key_.emplace(key_of(value), documents_.size());
        }
        return false;
      });
      if (!rest) documents_.append(cursor->record().value);
    }
    if (rest) overflow_.emplace(std::span(&*rest, 1), environment_.spill, resources);
    is_read_once_ = true;
  }

  void push_overflow(std::span<const ValueView> wanted, bson::Builder& found) const {
    std::set<std::string> id_keys;
    for (const ValueView value : wanted) {
      const std::string key = key_of(value);
      for (const CursorPointer entries = overflow_->open({key, key + '\0'}); entries->next();)
        id_keys.emplace(entries->record().value);
    }
    std::string document;
    for (const std::string& id_key : id_keys) {
      if (environment_.reader->get(collection_->id, id_key, document)) found.push(bson::View(document.data()));
      bson::check_size(found.size());
    }
  }

  Environment& environment_;
  storage::Namespace from_;
  query::Path local_;
  query::Path foreign_;
  std::once_flag prepared_;
  storage::CollectionPointer collection_;
  bool is_read_once_ = false;
  Buffer documents_;
  std::unordered_multimap<std::string, std::size_t> by_key_;
  /// From each key to that of a document's `_id`.
  std::optional<storage::RunSet> overflow_;
};

void refuse_writers(const StageSource& source, bson::View stages) {
  if (writes(stages))
    fail(ErrorCode{source.name == "$facet" ? 40600 : 51047}, "$out and $merge cannot be used within {}", source.name);
}

/// Runs a pipeline for each document, compiled with that document's values for its variables.
class PipelineJoin final : public Join {
 public:
  PipelineJoin(const StageSource& source, storage::Namespace from, bson::View variables, bson::View stages)
      : outer_(source.environment), constants_(source.constants), from_(std::move(from)), stages_(stages) {
    query::Constants placeholders = constants_;
    for (const auto& [name, value] : variables) {
      bindings_.emplace_back(name, query::compile_expression(value, constants_));
      placeholders.named[std::string(name)] = ValueView(Type::Null);
    }
    refuse_writers(source, stages);
    [[maybe_unused]] const Pipeline is_valid(outer_, stages, placeholders);
  }

  void join(bson::View document, bson::Builder& found) override {
    query::Evaluation evaluation;
    evaluation.start(document);
    query::Constants constants = constants_;
    for (const auto& [name, value] : bindings_) constants.named[name] = value(evaluation);
    storage::Resources share = outer_.resources;
    share.memory_limit /= share.threads;
    share.threads = 1;
    Environment inner{outer_.reader, outer_.database, std::move(share)};
    const Pipeline pipeline(inner, stages_, constants);
    push_all(*pipeline.run(from_).whole(), found);
  }

  query::PathSet paths() const override {
    query::PathSet read;
    for (const auto& [name, value] : bindings_) read.add(value.paths());
    return read;
  }

 private:
  Environment& outer_;
  query::Constants constants_;
  storage::Namespace from_;
  bson::View stages_;
  std::vector<std::pair<std::string, query::Expression>> bindings_;
};

class LookupStage final : public DocumentStage {
 public:
  LookupStage(std::unique_ptr<Join> join, query::Path as) : join_(std::move(join)), as_(std::move(as)) {}

  CursorPointer apply(CursorPointer documents) const override {
    return storage::make_resumable_cursor(
        [this, input = std::move(documents), bytes = Buffer()](Record& record) mutable {
          if (!input->next()) return false;
          bytes.clear();
          write_joined(input->document(), bytes);
          record.value = bytes.view();
          return true;
        });
  }

  /// Its own pipeline may take a sample.
  bool is_pure() const override { return false; }

  query::PathSet paths(const query::PathSet& wanted) const override {
    if (wanted.is_everything()) return wanted;
    query::PathSet read = wanted;
    query::PathSet& replaced = query::parts_at(read, as_.parts());
    // Deeper down there may be arrays on the way, whose other items keep what they have.
    if (as_.size() == 1) replaced = {};
    read.add(join_->paths());
    return read;
  }

 private:
  void write_joined(bson::View document, Buffer& out) const {
    const bson::OwnedValue joined =
        bson::make_value(bson::array([&](bson::Builder& found) { join_->join(document, found); }));
    query::Draft draft(document.value());
    draft.set(as_.parts(), joined.get());
    draft.write(out);
  }

  std::unique_ptr<Join> join_;
  query::Path as_;
};

class FacetStage final : public Stage {
 public:
  struct Facet {
    std::string_view name;
    Pipeline pipeline;
  };

  FacetStage(Environment& environment, std::vector<Facet> facets)
      : environment_(environment), facets_(std::move(facets)) {}

  Stream run(Stream input) const override {
    // With equal keys, the sorter keeps the documents as they come, on disk if need be.
    const auto write_key = [](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& /*scratch*/) {
      key.push(0);
      return document;
    };
    const auto kept = sort_stream(environment_, input, std::nullopt, write_key);
    Buffer result;
    bson::Builder document(result);
    for (const Facet& facet : facets_) {
      document.add(facet.name, bson::array([&](bson::Builder& out) {
                     push_all(*facet.pipeline.run(stream_of(environment_, kept->open())).whole(), out);
                   }));
    }
    document.finish();
    return stream_of(environment_, read_documents(std::move(result)));
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override {
    query::PathSet read;
    for (const Facet& facet : facets_) read.add(facet.pipeline.paths());
    return read;
  }

 private:
  Environment& environment_;
  std::vector<Facet> facets_;
};

}  // namespace

StagePointer lookup_stage(const StageSource& source) {
  bson::Options options = source.options();
  const storage::Namespace from(source.environment.database, options.required_string("from"));
  const query::Path as = query::field_path(options.required_string("as"));
  std::unique_ptr<Join> join;
  if (options.value("pipeline")) {
    join = std::make_unique<PipelineJoin>(source, from, options.document("let"), options.array("pipeline"));
  } else {
    join =
        std::make_unique<FieldJoin>(source.environment, from, query::field_path(options.required_string("localField")),
                                    query::field_path(options.required_string("foreignField")));
  }
  options.finish(ErrorCode::FailedToParse);
  return std::make_unique<LookupStage>(std::move(join), as);
}

StagePointer facet_stage(const StageSource& source) {
  std::vector<FacetStage::Facet> facets;
  if (source.document().empty()) fail(ErrorCode{40169}, "$facet needs at least one pipeline");
  for (const auto& [name, stages] : source.document()) {
    query::check_field_name(name);
    if (!stages.is(Type::Array))
      fail(ErrorCode{40170}, "each field of $facet must be an array of stages, and {} is not", name);
    refuse_writers(source, stages.as_document());
    facets.push_back({name, Pipeline(source.environment, stages.as_document(), source.constants)});
  }
  return std::make_unique<FacetStage>(source.environment, std::move(facets));
}

}  // namespace docfold::mr::pipeline
