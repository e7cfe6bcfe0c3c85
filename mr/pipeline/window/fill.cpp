// `$fill` is written out as a `$setWindowFields` for its methods, and an `$addFields` for its values.
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Builder;
using bson::ValueView;

class FillStage final : public Stage {
 public:
  FillStage(const StageSource& source, bson::OwnedDocument stages) : stages_(std::move(stages)) {
    for (const auto& [name, operand] : stages_.view())
      steps_.push_back((name == "$addFields" ? projection_stage : window_fields_stage)(
          {source.environment, source.constants, name, operand}));
  }

  Stream run(Stream input) const override {
    for (const StagePointer& step : steps_) input = step->run(std::move(input));
    return input;
  }

  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = wanted;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) read = (*step)->paths(read);
    return read;
  }

 private:
  bson::OwnedDocument stages_;
  std::vector<StagePointer> steps_;
};

bson::OwnedValue read_partition(const StageSource& source, bson::Options& options) {
  const std::vector<query::Path> fields = read_field_names(source, options.array("partitionByFields"));
  if (fields.empty()) return bson::OwnedValue(options.value("partitionBy"));
  if (options.value("partitionBy"))
    fail(ErrorCode{6050204}, "$fill takes partitionBy or partitionByFields, but not both");
  return bson::make_value(bson::document([&](Builder& out) {
    for (const query::Path& field : fields) out.push("$" + field.dotted());
  }));
}

void add_output(const bson::Element& output, Builder& methods, Builder& values) {
  const bson::View how = output.value.is(bson::Type::Document) ? output.value.as_document() : bson::View();
  const std::string path = fmt::format("${}", output.name);
  const std::string_view method = how["method"].is(bson::Type::String) ? how["method"].as_string() : "";
  if (how.count() != 1 || !(how["value"] || method == "locf" || method == "linear"))
    fail(ErrorCode{6050202}, R"(the output '{}' of $fill needs either a value, or the method "locf" or "linear")",
         output.name);
  if (const ValueView value = how["value"]) {
    values.add(output.name, bson::document([&](Builder& out) {
                 out.add("$ifNull", bson::array([&](Builder& both) { both.push(path).push(value); }));
               }));
  } else {
    methods.add(output.name,
                bson::document([&](Builder& out) { out.add(method == "locf" ? "$locf" : "$linearFill", path); }));
  }
}

}  // namespace

StagePointer fill_stage(const StageSource& source) {
  bson::Options options = source.options();
  const bson::OwnedValue partition = read_partition(source, options);
  const bson::View sort = options.document("sortBy");
  Buffer method_bytes;
  Buffer value_bytes;
  Builder methods(method_bytes);
  Builder values(value_bytes);
  options.required("output");
  for (const bson::Element& output : options.document("output")) add_output(output, methods, values);
  options.finish(ErrorCode::FailedToParse);
  return std::make_unique<FillStage>(
      source, bson::make_document([&](Builder& stages) {
        const auto add_windows = [&](Builder& out) {
          out.add("partitionBy", partition.get()).add("sortBy", sort).add("output", methods.finish());
        };
        if (methods.count() > 0) stages.add("$setWindowFields", bson::document(add_windows));
        if (values.count() > 0) stages.add("$addFields", values.finish());
      }));
}

}  // namespace docfold::mr::pipeline
