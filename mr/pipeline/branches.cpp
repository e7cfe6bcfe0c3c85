// Stages at which the stream forks, or takes in documents from elsewhere.
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;

class FacetStage final : public Stage {
 public:
  explicit FacetStage(const StageSource& source) : environment_(source.environment) {
    if (source.document().empty()) fail(ErrorCode{40169}, "$facet needs at least one pipeline");
    query::Constants constants = source.constants;
    constants.text_fields = nullptr;
    for (const auto& [name, stages] : source.document()) {
      query::check_field_name(name);
      if (!stages.is(Type::Array))
        fail(ErrorCode{40170}, "each field of $facet must be an array of stages, and {} is not", name);
      refuse_writers(source, stages.as_document());
      facets_.push_back({name, Pipeline(environment_, stages.as_document(), constants)});
      for (const bson::Element& stage : stages.as_document()) {
        if (const std::string_view kind = stage.value.as_document().front().name;
            kind == "$facet" || kind == "$documents")
          fail(ErrorCode{40600}, "{} cannot be used within $facet", kind);
      }
    }
  }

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
  struct Facet {
    std::string_view name;
    Pipeline pipeline;
  };

  Environment& environment_;
  std::vector<Facet> facets_;
};

class UnionStage final : public Stage {
 public:
  UnionStage(Environment& environment, const Request& other) : environment_(environment), other_(environment, other) {}

  /// The splits of both stay as they are, but one cursor that was to be cut into batches becomes a single split.
  Stream run(Stream input) const override {
    const Stream second = other_.run(input.wanted);
    const auto count = [](const Stream& stream) { return stream.splits->count().value_or(1); };
    const auto open = [first = input, second, in_first = count(input)](std::size_t number) {
      const Stream& stream = number < in_first ? first : second;
      return stream.transformed(stream.splits->count()
                                    ? stream.splits->open({number < in_first ? number : number - in_first})
                                    : stream.splits->whole());
    };
    return {std::make_shared<Splits>(count(input) + count(second), open, environment_.resources)};
  }

  query::PathSet paths(const query::PathSet& wanted) const override { return wanted; }

 private:
  Environment& environment_;
  SourcedPipeline other_;
};

class DocumentsStage final : public Stage {
 public:
  explicit DocumentsStage(const StageSource& source)
      : environment_(source.environment), list_(query::compile_expression(source.operand, source.constants)) {}

  Stream run(Stream /*input*/) const override {
    const bson::OwnedValue list = query::evaluate_alone(list_);
    if (!list.get().is(Type::Array))
      fail(ErrorCode{5858203}, "$documents needs an array, not {}", type_name(list.get().type()));
    Buffer documents;
    for (const bson::Element& item : list.get().as_document()) {
      if (!item.value.is(Type::Document))
        fail(ErrorCode{40228}, "$documents needs objects, not {}", type_name(item.value.type()));
      documents.append(item.value.payload());
    }
    return stream_of(environment_, read_documents(std::move(documents)));
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return {}; }

 private:
  Environment& environment_;
  query::Expression list_;
};

}  // namespace

void refuse_writers(const StageSource& source, bson::View stages) {
  if (writes(stages))
    fail(ErrorCode{source.name == "$facet" ? 40600 : 51047}, "$out and $merge cannot be used within {}", source.name);
}

StagePointer facet_stage(const StageSource& source) { return std::make_unique<FacetStage>(source); }
StagePointer documents_stage(const StageSource& source) { return std::make_unique<DocumentsStage>(source); }

StagePointer union_stage(const StageSource& source) {
  const bool is_name = source.operand.is(Type::String);
  bson::Options options(source.name, is_name ? bson::View() : source.document());
  Request other{.stages = options.array("pipeline"), .constants = source.inner_constants()};
  if (const auto name = is_name ? source.operand.as_string() : options.string("coll"))
    other.source.emplace(source.environment.database, *name);
  options.finish(ErrorCode::FailedToParse);
  refuse_writers(source, other.stages);
  return std::make_unique<UnionStage>(source.environment, other);
}

}  // namespace docfold::mr::pipeline
