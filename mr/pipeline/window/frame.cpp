#include "mr/pipeline/window/frame.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"
#include "lib/bson/options.h"
#include "lib/query/number.h"

namespace docfold::mr::pipeline {

using bson::OwnedValue;
using bson::Type;
using bson::ValueView;

WindowFrame::WindowFrame(bson::View specification) {
  bson::Options options("a window", specification);
  options.refuse_nulls();
  const ValueView documents = options.typed("documents", Type::Array);
  const ValueView range = options.typed("range", Type::Array);
  if (const ValueView unit = options.value("unit")) unit_.emplace(unit);
  options.finish(ErrorCode::FailedToParse);
  if ((documents && range) || (unit_ && !range))
    fail(ErrorCode::FailedToParse, "a window has either 'documents', or 'range' and perhaps 'unit'");
  if (!documents && !range) return;
  is_by_range_ = static_cast<bool>(range);
  const std::vector<ValueView> ends = one_or_many(range ? range : documents);
  if (ends.size() != 2) fail(ErrorCode::FailedToParse, "a window needs two bounds");
  first_ = read_end(ends[0]);
  last_ = read_end(ends[1]);
  if (has_start() && has_end() && bson::compare(first_.get(), last_.get()) > 0)
    fail(ErrorCode{5339900}, "a window cannot start after its end");
}

WindowFrame WindowFrame::of_documents(std::optional<std::int64_t> first, std::optional<std::int64_t> last) {
  WindowFrame frame;
  if (first) frame.first_ = bson::make_value(*first);
  if (last) frame.last_ = bson::make_value(*last);
  return frame;
}

OwnedValue WindowFrame::read_end(ValueView given) const {
  const std::string_view word = given.is(Type::String) ? given.as_string() : "";
  if (word == "unbounded") return {};
  if (word == "current") return bson::make_value(0);
  if (is_by_range_ && !unit_ && given.is_number()) return OwnedValue(given);
  const std::int64_t whole = given.exact_integer().value_or(INT64_MAX);
  if (!std::in_range<std::int32_t>(whole))
    fail(ErrorCode::FailedToParse, R"(a bound of this window must be "unbounded", "current" or a whole number, not {})",
         bson::describe(given));
  return bson::make_value(whole);
}

WindowFrame::Ends WindowFrame::around(const RowPlace& current) const {
  const ValueView value = current.sort_value;
  if (is_by_range_ && (unit_ ? !value.is(Type::Date) : !value.is_number()))
    fail(ErrorCode{5429413}, "a range needs sortBy to give dates if it has a unit, and otherwise numbers, not {}",
         bson::describe(value));
  const auto end_at = [&](ValueView offset) {
    if (!offset) return OwnedValue();
    if (!is_by_range_) return bson::make_value(current.number + offset.as_integer());
    if (unit_)
      return bson::make_value(bson::Date{unit_->add(value.as_integer(), offset.as_integer(), query::TimeZone())});
    return bson::make_value([&](Buffer& out) { return query::add(out, value, offset); });
  };
  Ends ends;
  ends.is_by_range_ = is_by_range_;
  ends.first_ = end_at(first_.get());
  ends.last_ = end_at(last_.get());
  return ends;
}

std::weak_ordering WindowFrame::Ends::order(const RowPlace& row, ValueView end) const {
  return is_by_range_ ? bson::compare(row.sort_value, end) : row.number <=> end.as_integer();
}

}  // namespace docfold::mr::pipeline
