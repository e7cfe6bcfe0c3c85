// Stages that look at one document at a time.
#include "lib/query/draft.h"
#include "lib/query/projection.h"
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::Value;

struct Unwinding {
  query::Path path;
  std::optional<query::Path> index_path;
  bool keeps_empty;
};

class UnwindCursor final : public storage::Cursor {
 public:
  UnwindCursor(std::shared_ptr<const Unwinding> how, CursorPointer input)
      : how_(std::move(how)), input_(std::move(input)) {}

  bool next() override {
    while (item_ == std::default_sentinel) {
      if (!input_->next()) return false;
      Value value = input_->document().value();
      for (const std::string& part : how_->path.parts())
        value = value.is(Type::Document) ? value.as_document()[part] : Value();
      draft_ = query::Draft(input_->document().value());
      index_ = 0;
      if (value.is(Type::Array) && !value.as_document().empty()) {
        item_ = value.as_document().begin();
      } else if (how_->keeps_empty || !(value.is_nullish() || value.is(Type::Array))) {
        if (value.is(Type::Array)) draft_.unset(how_->path.parts());
        return give(Value(Type::Null));
      }
    }
    draft_.set(how_->path.parts(), item_->value);
    ++item_;
    const std::int64_t index = index_++;
    return give(Value(Type::Int64, reinterpret_cast<const char*>(&index)));
  }

 private:
  bool give(Value index) {
    if (how_->index_path) draft_.set(how_->index_path->parts(), index);
    bytes_.clear();
    draft_.write(bytes_);
    record_.value = bytes_.view();
    return true;
  }

  std::shared_ptr<const Unwinding> how_;
  CursorPointer input_;
  query::Draft draft_{Value()};
  bson::View::ElementIterator item_;
  std::int64_t index_ = 0;
  Buffer bytes_;
};

}  // namespace

Stage match_stage(const Site& site) {
  return each_document([filter = query::Filter(site.document(), {}, site.constants)](CursorPointer input) {
    return storage::make_cursor([filter, input = std::move(input)](Record& record) {
      while (input->next()) {
        if (filter.matches(input->document())) return record = input->record(), true;
      }
      return false;
    });
  });
}

Stage projection_stage(const Site& site) {
  return each_document([projection = query::Projection::for_stage({site.name, site.operand}, site.constants).value()](
                           CursorPointer input) { return storage::project(projection, std::move(input)); });
}

Stage unwind_stage(const Site& site) {
  if (!site.operand.is(Type::String) && !site.operand.is(Type::Document))
    fail(ErrorCode{15981}, "$unwind takes a path or an object");
  bson::Options options(site.name, site.operand.is(Type::Document) ? site.document() : bson::View());
  const std::string_view path =
      site.operand.is(Type::String) ? site.operand.as_string() : options.required_string("path");
  if (!path.starts_with('$'))
    fail(ErrorCode{28818}, "path option to $unwind stage should be prefixed with a '$': {}", path);
  const std::optional<std::string_view> index = options.string("includeArrayIndex");
  const auto how = std::make_shared<const Unwinding>(
      Unwinding{query::field_path(path.substr(1)), index ? std::optional(query::field_path(*index)) : std::nullopt,
                options.flag("preserveNullAndEmptyArrays")});
  options.finish(ErrorCode{28811});
  return each_document([how](CursorPointer input) { return std::make_unique<UnwindCursor>(how, std::move(input)); });
}

}  // namespace docfold::mr::pipeline
