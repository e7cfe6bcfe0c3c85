// Stages that run other queries or pipelines.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "lib/bson/validate.h"
#include "lib/query/draft.h"
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::Value;

/// Pushes what is joined to one document.
using Join = std::function<void(bson::View document, bson::Builder& found)>;

void push_all(storage::Cursor& documents, bson::Builder& out) {
  while (documents.next()) {
    out.push(documents.document());
    bson::check_size(out.size());
  }
}

/// Joins on equal fields. Where no index helps, it reads the other collection once and keeps it, if it fits.
class FieldJoin {
 public:
  FieldJoin(Environment& environment, storage::Namespace from, query::Path local, query::Path foreign)
      : environment_(environment), from_(std::move(from)), local_(std::move(local)), foreign_(std::move(foreign)) {}

  void join(bson::View document, bson::Builder& found) {
    std::vector<Value> wanted;
    local_.any(document, false, [&](Value value, std::string_view /*position*/) {
      for (const bson::Element& item : value.is(Type::Array) ? value.as_document() : bson::View())
        wanted.push_back(item.value);
      if (value && !value.is(Type::Array)) wanted.push_back(value);
      return false;
    });
    if (wanted.empty()) wanted.emplace_back(Type::Null);
    std::call_once(prepared_, [this] { prepare(); });
    if (!in_memory_)
      return push_all(
          *storage::run_query(*environment_.reader, collection_, query_for(wanted), environment_.resources.interrupt),
          found);
    std::set<std::size_t> matches;
    for (const Value value : wanted) {
      const auto [first, last] = by_key_.equal_range(key_of(value));
      std::for_each(first, last, [&](const auto& entry) { matches.insert(entry.second); });
    }
    for (const std::size_t offset : matches)
      found.push(bson::View(documents_.data() + offset)), bson::check_size(found.size());
  }

 private:
  static std::string key_of(Value value) { return bson::key_of(value.is_nullish() ? Value(Type::Null) : value); }

  storage::Query query_for(std::span<const Value> values) const {
    return {.filter = query::Filter::equal_to_any(foreign_, values), .in_id_order = true};
  }

  void prepare() {
    collection_ = environment_.reader->find(from_);
    const Value any(Type::Int32, "\1\0\0\0");
    if (!collection_ || !storage::make_plan(*collection_, query_for({&any, 1})).reads_everything()) return;
    constexpr std::size_t entry_cost = 96;
    for (const CursorPointer cursor = environment_.reader->scan(collection_->id); cursor->next();
         documents_.append(cursor->record().value)) {
      if (documents_.size() + by_key_.size() * entry_cost > environment_.resources.memory_limit)
        return documents_ = {}, by_key_.clear();
      foreign_.any(cursor->document(), true, [&](Value value, std::string_view /*position*/) {
        return by_key_.emplace(key_of(value), documents_.size()), false;
      });
    }
    in_memory_ = true;
  }

  Environment& environment_;
  storage::Namespace from_;
  query::Path local_;
  query::Path foreign_;
  std::once_flag prepared_;
  storage::CollectionPointer collection_;
  bool in_memory_ = false;
  Buffer documents_;
  std::unordered_multimap<std::string, std::size_t> by_key_;
};

void refuse_writers(const Site& site, bson::View stages) {
  if (writes(stages))
    fail(ErrorCode{site.name == "$facet" ? 40600 : 51047}, "$out and $merge cannot be used within {}", site.name);
}

Join pipeline_join(const Site& site, const storage::Namespace& from, bson::View variables, bson::View stages) {
  std::vector<std::pair<std::string, query::Expression>> bindings;
  query::Constants placeholders = site.constants;
  for (const auto& [name, value] : variables) {
    bindings.emplace_back(name, query::compile_expression(value, site.constants));
    placeholders.named[std::string(name)] = Value(Type::Null);
  }
  refuse_writers(site, stages);
  [[maybe_unused]] const Pipeline is_valid(site.environment, stages, placeholders);
  return [&outer = site.environment, given = site.constants, bindings, from, stages](bson::View document,
                                                                                     bson::Builder& found) {
    query::Evaluation evaluation;
    evaluation.start(document);
    query::Constants constants = given;
    for (const auto& [name, value] : bindings) constants.named[name] = value(evaluation);
    storage::Resources share = outer.resources;
    share.memory_limit /= std::exchange(share.threads, 1U);
    Environment inner{outer.reader, outer.database, std::move(share)};
    const Pipeline pipeline(inner, stages, constants);
    push_all(*pipeline.run(from).whole(), found);
  };
}

}  // namespace

Stage lookup_stage(const Site& site) {
  bson::Options options = site.options();
  const storage::Namespace from(site.environment.database, options.required_string("from"));
  const query::Path as = query::field_path(options.required_string("as"));
  Join join;
  if (options.value("pipeline")) {
    join = pipeline_join(site, from, options.document("let"), options.array("pipeline"));
  } else {
    const auto fields =
        std::make_shared<FieldJoin>(site.environment, from, query::field_path(options.required_string("localField")),
                                    query::field_path(options.required_string("foreignField")));
    join = [fields](bson::View document, bson::Builder& found) { fields->join(document, found); };
  }
  options.finish(ErrorCode::FailedToParse);
  return each_document([join, as](CursorPointer input) {
    return storage::make_cursor([join, as, input = std::move(input), bytes = Buffer()](Record& record) mutable {
      if (!input->next()) return false;
      query::Draft draft(input->document().value());
      draft.set(as.parts(),
                bson::make_value(bson::array([&](bson::Builder& found) { join(input->document(), found); })).get());
      bytes.clear();
      draft.write(bytes);
      return record.value = bytes.view(), true;
    });
  });
}

Stage facet_stage(const Site& site) {
  std::vector<std::pair<std::string_view, Pipeline>> facets;
  if (site.document().empty()) fail(ErrorCode{40169}, "$facet needs at least one pipeline");
  for (const auto& [name, stages] : site.document()) {
    query::check_field_name(name);
    if (!stages.is(Type::Array))
      fail(ErrorCode{40170}, "each field of $facet must be an array of stages, and {} is not", name);
    refuse_writers(site, stages.as_document());
    facets.emplace_back(name, Pipeline(site.environment, stages.as_document(), site.constants));
  }
  return [&environment = site.environment, facets](const Stream& input) {
    // With no key, the sorter keeps the documents as they come, on disk if need be.
    const auto kept = sort_stream(environment, input, std::nullopt,
                                  [](bson::View document, std::uint64_t /*position*/, Buffer& key,
                                     Buffer& /*scratch*/) { return key.push(0), document; });
    Buffer result;
    bson::Builder document(result);
    for (const auto& facet : facets) {
      document.add(facet.first, bson::array([&](bson::Builder& out) {
                     push_all(*facet.second.run(stream_of(environment, kept->open())).whole(), out);
                   }));
    }
    document.finish();
    return stream_of(environment, read_documents(std::move(result)));
  };
}

}  // namespace docfold::mr::pipeline
