// Stages that look at one document at a time.
#include <array>

#include "lib/query/draft.h"
#include "lib/query/operators/operators.h"
#include "lib/query/projection.h"
#include "mr/pipeline/stage.h"
#include "storage/resumable_cursor.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;

struct Unwinding {
  query::Path path;
  std::optional<query::Path> index_path;
  bool keeps_empty;
};

class UnwindCursor final : public storage::RecordCursor {
 public:
  UnwindCursor(const Unwinding& how, CursorPointer input) : how_(how), input_(std::move(input)) {}

  bool next() override {
    while (item_ == std::default_sentinel) {
      if (!input_->next()) return false;
      const query::Descent reached = query::descend(input_->document().value(), how_.path.parts());
      const ValueView value = reached.rest.empty() ? reached.value : ValueView();
      draft_ = query::Draft(input_->document().value());
      index_ = 0;
      if (value.is(Type::Array) && !value.as_document().empty()) {
        item_ = value.as_document().begin();
      } else if (how_.keeps_empty || !(value.is_nullish() || value.is(Type::Array))) {
        if (value.is(Type::Array)) draft_.unset(how_.path.parts());
        return give(ValueView(Type::Null));
      }
    }
    draft_.set(how_.path.parts(), item_->value);
    ++item_;
    const std::int64_t index = index_++;
    return give(ValueView(Type::Int64, reinterpret_cast<const char*>(&index)));
  }

 private:
  bool give(ValueView index) {
    if (how_.index_path) set_field(draft_, *how_.index_path, index);
    bytes_.clear();
    draft_.write(bytes_);
    record_.value = bytes_.view();
    return true;
  }

  const Unwinding& how_;
  CursorPointer input_;
  query::Draft draft_{ValueView()};
  bson::View::ElementIterator item_;
  std::int64_t index_ = 0;
  Buffer bytes_;
};

class UnwindStage final : public DocumentStage {
 public:
  explicit UnwindStage(Unwinding how) : how_(std::move(how)) {}

  CursorPointer apply(CursorPointer documents) const override {
    return std::make_unique<UnwindCursor>(how_, std::move(documents));
  }

  std::string_view unwound_field() const override {
    const bool is_plain = how_.path.parts().size() == 1 && !how_.index_path && !how_.keeps_empty;
    return is_plain ? std::string_view(how_.path.dotted()) : std::string_view();
  }

  /// On an array a set already stands for the parts of each item, so what is wanted carries over.
  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = wanted;
    query::parts_at(read, how_.path.parts());
    if (how_.index_path) query::parts_at(read, how_.index_path->parts());
    return read;
  }

 private:
  Unwinding how_;
};

class MatchStage final : public DocumentStage {
 public:
  explicit MatchStage(query::Filter filter) : filter_(std::move(filter)) {}

  CursorPointer apply(CursorPointer documents) const override {
    return storage::matching(std::move(documents), filter_, {});
  }

  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = filter_.paths();
    read.add(wanted);
    return read;
  }

 private:
  query::Filter filter_;
};

class ProjectionStage final : public DocumentStage {
 public:
  explicit ProjectionStage(query::Projection projection) : projection_(std::move(projection)) {}

  CursorPointer apply(CursorPointer documents) const override {
    return storage::project(projection_, std::move(documents));
  }
  query::PathSet paths(const query::PathSet& wanted) const override { return projection_.paths(wanted); }

 private:
  query::Projection projection_;
};

/// Its expression sees each document and sub-document as `$$CURRENT`, and says what becomes of that.
class RedactStage final : public DocumentStage {
 public:
  explicit RedactStage(const StageSource& source) {
    query::Constants constants = source.constants;
    for (const auto& [name, word] : {std::pair("KEEP", keep), std::pair("PRUNE", prune), std::pair("DESCEND", descend)})
      constants.named[name] = std::make_shared<const bson::OwnedValue>(bson::make_value(word));
    verdict_ =
        query::ExpressionCompiler(constants).with_variables(std::array<std::string_view, 1>{"CURRENT"}, source.operand);
  }

  CursorPointer apply(CursorPointer documents) const override {
    return storage::make_resumable_cursor([this, input = std::move(documents), evaluation = query::Evaluation(),
                                           bytes = Buffer()](Record& record) mutable {
      do {
        if (!input->next()) return false;
        evaluation.start(input->document());
        bytes.clear();
      } while (write(bytes, input->document().value(), evaluation) == Type::Missing);
      record.value = bytes.view();
      return true;
    });
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return query::PathSet::everything(); }

 private:
  static constexpr std::string_view keep = "keep";
  static constexpr std::string_view prune = "prune";
  static constexpr std::string_view descend = "descend";

  Type write(Buffer& out, ValueView value, query::Evaluation& evaluation) const {
    if (!value.is_container()) return bson::write(out, value);
    if (value.is(Type::Document)) {
      const ValueView verdict = query::evaluate_with(evaluation, {&value, 1}, verdict_);
      const std::string_view word = verdict.is(Type::String) ? verdict.as_string() : "";
      if (word == keep) return bson::write(out, value);
      if (word == prune) return Type::Missing;
      if (word != descend) fail(ErrorCode{17053}, "the expression of $redact must give $$KEEP, $$PRUNE or $$DESCEND");
    }
    bson::Builder kept(out);
    for (const bson::Element& element : value.as_document()) {
      const auto content = [&](Buffer& to) { return write(to, element.value, evaluation); };
      value.is(Type::Array) ? kept.push(content) : kept.add(element.name, content);
    }
    kept.finish();
    return value.type();
  }

  query::Expression verdict_;
};

class ScoreDroppingStage final : public DocumentStage {
 public:
  CursorPointer apply(CursorPointer documents) const override { return storage::without_scores(std::move(documents)); }
  query::PathSet paths(const query::PathSet& wanted) const override { return wanted; }
};

}  // namespace

StagePointer redact_stage(const StageSource& source) { return std::make_unique<RedactStage>(source); }
StagePointer score_dropping_stage() { return std::make_unique<ScoreDroppingStage>(); }

StagePointer match_stage(const StageSource& source) {
  return std::make_unique<MatchStage>(query::Filter(source.document(), {}, source.constants));
}

StagePointer projection_stage(const StageSource& source) {
  return std::make_unique<ProjectionStage>(
      query::Projection::for_stage({source.name, source.operand}, source.constants).value());
}

StagePointer unwind_stage(const StageSource& source) {
  if (!source.operand.is(Type::String) && !source.operand.is(Type::Document))
    fail(ErrorCode{15981}, "$unwind takes a path or an object");
  bson::Options options(source.name, source.operand.is(Type::Document) ? source.document() : bson::View());
  options.refuse_nulls();
  const std::string_view path =
      source.operand.is(Type::String) ? source.operand.as_string() : options.required_string("path");
  if (!path.starts_with('$'))
    fail(ErrorCode{28818}, "path option to $unwind stage should be prefixed with a '$': {}", path);
  const std::optional<std::string_view> index = options.string("includeArrayIndex");
  Unwinding how{query::field_path(path.substr(1)), index ? std::optional(query::field_path(*index)) : std::nullopt,
                options.boolean("preserveNullAndEmptyArrays")};
  options.finish(ErrorCode{28811});
  return std::make_unique<UnwindStage>(std::move(how));
}

}  // namespace docfold::mr::pipeline
