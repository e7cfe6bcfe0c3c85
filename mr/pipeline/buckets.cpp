// Histograms. `$bucket` is a `$group`, and `$bucketAuto` a sort and one pass.
#include <algorithm>
#include <cmath>

#include "mr/pipeline/granularity.h"
#include "mr/pipeline/grouping.h"

namespace docfold::mr::pipeline {
namespace {

using bson::OwnedValue;
using bson::Type;
using bson::ValueView;

query::Expression read_group_by(const StageSource& source, bson::Options& options) {
  const ValueView given = options.required("groupBy");
  const std::string_view start = given.is(Type::String)     ? given.as_string()
                                 : given.is(Type::Document) ? given.as_document().front().name
                                                            : "";
  if (!start.starts_with('$'))
    fail(ErrorCode{40202}, "the groupBy of {} must be a $-prefixed path or an expression", source.name);
  return query::compile_expression(given, source.constants);
}

/// The key is left for the caller.
Grouping read_output(const StageSource& source, bson::Options& options) {
  static const bson::OwnedDocument counting = bson::make_document(
      [](bson::Builder& out) { out.add("count", bson::document([](bson::Builder& sum) { sum.add("$sum", 1); })); });
  Grouping grouping{.collation = source.constants.collation};
  // An empty output counts in `$bucketAuto`, and gives nothing in `$bucket`.
  const bool counts = !options.value("output") || (source.name == "$bucketAuto" && options.document("output").empty());
  for (const bson::Element& field : counts ? counting.view() : options.document("output")) {
    if (field.name == "_id") fail(ErrorCode{15948}, "the output of {} cannot have an _id", source.name);
    grouping.add(field, source.constants);
  }
  return grouping;
}

/// Gives the boundary at which a value's bucket starts.
class BucketNode final : public query::ExpressionNode {
 public:
  BucketNode(const StageSource& source, bson::Options& options)
      : ExpressionNode({read_group_by(source, options)}), collation_(source.constants.collation) {
    const auto constant = [&](ValueView given) {
      const query::Expression expression = query::compile_expression(given, source.constants);
      if (!expression.constant()) fail(ErrorCode{40191}, "the boundaries and the default of $bucket must be constants");
      return OwnedValue(*expression.constant());
    };
    for (const bson::Element& given : options.array("boundaries")) {
      boundaries_.push_back(constant(given.value));
      if (bson::rank_of(boundaries_.back().get().type()) != bson::rank_of(boundaries_.front().get().type()))
        fail(ErrorCode{40193}, "the boundaries of $bucket must be of one type");
      keys_.push_back(collation_.key_of(boundaries_.back().get()));
    }
    if (keys_.size() < 2 || std::ranges::adjacent_find(keys_, std::greater_equal()) != keys_.end())
      fail(ErrorCode{40194}, "$bucket needs at least two boundaries, in ascending order");
    if (const ValueView given = options.exact("default")) otherwise_ = constant(given);
    if (otherwise_.get() && bucket_of(otherwise_.get()))
      fail(ErrorCode{40199}, "the default of $bucket must lie outside its boundaries");
  }

  ValueView evaluate(query::Evaluation& evaluation) const override {
    if (const ValueView bucket = bucket_of(operands()[0](evaluation))) return bucket;
    if (!otherwise_.get()) fail(ErrorCode{40066}, "$bucket met a value outside its boundaries, and has no default");
    return otherwise_.get();
  }

 private:
  ValueView bucket_of(ValueView value) const {
    thread_local Buffer key;
    key.clear();
    collation_.append_key(key, value);
    const auto after = std::ranges::upper_bound(keys_, key.view());
    return after == keys_.begin() || after == keys_.end()
               ? ValueView()
               : boundaries_[static_cast<std::size_t>(after - keys_.begin()) - 1].get();
  }

  locale::Collation collation_;
  std::vector<OwnedValue> boundaries_;
  std::vector<std::string> keys_;
  OwnedValue otherwise_;
};

struct AutoBucketing {
  Grouping grouping;
  std::uint64_t buckets;
  std::optional<Granularity> granularity;
};

/// Fills each bucket with its share of the sorted rows, and then with those that must not be parted from its last. A
/// row has the value of `groupBy` as its `_id`, and then the operands.
class AutoBucketCursor final : public storage::RecordCursor {
 public:
  AutoBucketCursor(const AutoBucketing& how, CursorPointer rows, std::uint64_t count)
      : how_(how),
        rows_(std::move(rows)),
        has_row_(rows_->next()),
        left_(how.buckets),
        share_(std::max<std::uint64_t>(1, static_cast<std::uint64_t>(std::llround(static_cast<double>(count) /
                                                                                  static_cast<double>(how.buckets))))) {
    if (has_row_) least_ = how_.granularity ? how_.granularity->round(value(), false) : OwnedValue(value());
  }

  bool next() override {
    if (!has_row_) return false;
    accumulators_.clear();
    for (const AccumulatedField& field : how_.grouping.fields) accumulators_.push_back(field.accumulation.start({}));
    const std::uint64_t share = --left_ == 0 ? UINT64_MAX : share_;
    for (std::uint64_t taken = 0; has_row_ && taken < share; ++taken) take();
    OwnedValue bound = how_.granularity ? take_up_to_round_number() : take_equals();
    document_ = bson::make_document([&](bson::Builder& out) {
      out.add("_id", bson::document([&](bson::Builder& id) { id.add("min", least_.get()).add("max", bound.get()); }));
      for (std::size_t i = 0; i < accumulators_.size(); ++i)
        out.add(how_.grouping.fields[i].name, [&](Buffer& to) { return accumulators_[i]->write(to); });
    });
    least_ = std::move(bound);
    record_.value = document_.view().bytes();
    return true;
  }

 private:
  ValueView value() const { return rows_->document().front().value; }

  void take() {
    last_ = OwnedValue(value());
    for (std::size_t i = 0; i < accumulators_.size(); ++i)
      accumulators_[i]->add(rows_->document()[how_.grouping.fields[i].name]);
    has_row_ = rows_->next();
  }

  OwnedValue take_equals() {
    while (has_row_ && how_.grouping.collation.equal(value(), last_.get())) take();
    return has_row_ ? OwnedValue(value()) : last_;
  }

  OwnedValue take_up_to_round_number() {
    take_equals();
    OwnedValue bound = how_.granularity->round(last_.get(), true);
    while (has_row_ && bson::compare(value(), bound.get()) < 0) take();
    // No round number is the next after zero.
    return has_row_ && !bound.get().is_truthy() ? how_.granularity->round(value(), false) : bound;
  }

  const AutoBucketing& how_;
  CursorPointer rows_;
  bool has_row_;
  std::uint64_t left_;
  std::uint64_t share_;
  OwnedValue least_;
  OwnedValue last_;
  std::vector<query::AccumulatorPointer> accumulators_;
  bson::OwnedDocument document_;
};

class AutoBucketStage final : public Stage {
 public:
  AutoBucketStage(Environment& environment, AutoBucketing how) : environment_(environment), how_(std::move(how)) {}

  Stream run(Stream input) const override {
    std::atomic<std::uint64_t> count = 0;
    const auto write_row = [&](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& scratch) {
      thread_local query::Evaluation evaluation;
      evaluation.start(document);
      const ValueView given = how_.grouping.key(evaluation);
      const ValueView value = given ? given : ValueView(Type::Null);
      how_.grouping.collation.append_key(key, value);
      count.fetch_add(1, std::memory_order_relaxed);
      scratch.clear();
      bson::Builder row(scratch);
      row.add("_id", value);
      for (const AccumulatedField& field : how_.grouping.fields)
        row.add(field.name, field.accumulation.operand(evaluation));
      return row.finish();
    };
    const auto rows = sort_stream(environment_, input, std::nullopt, write_row);
    return stream_of(environment_,
                     storage::owning(rows, std::make_unique<AutoBucketCursor>(how_, rows->open(), count)));
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return how_.grouping.paths(); }

 private:
  Environment& environment_;
  AutoBucketing how_;
};

}  // namespace

StagePointer bucket_stage(const StageSource& source) {
  bson::Options options = source.options();
  if (options.exact("output").is(Type::Null)) options.refuse_nulls();
  Grouping grouping = read_output(source, options);
  grouping.key = query::Expression::of<BucketNode>(source, options);
  options.finish(ErrorCode{40197}, bson::Options::Nulls::Count);
  return make_group_stage(source.environment, std::move(grouping));
}

StagePointer auto_bucket_stage(const StageSource& source) {
  bson::Options options = source.options();
  options.refuse_nulls();
  AutoBucketing how{read_output(source, options), options.count("buckets").value_or(0)};
  how.grouping.key = read_group_by(source, options);
  if (how.buckets == 0 || how.buckets > INT32_MAX)
    fail(ErrorCode{40243}, "the 'buckets' of $bucketAuto must be from 1 to {}", INT32_MAX);
  if (const auto name = options.string("granularity")) how.granularity.emplace(*name);
  options.finish(ErrorCode{40245});
  return std::make_unique<AutoBucketStage>(source.environment, std::move(how));
}

}  // namespace docfold::mr::pipeline
