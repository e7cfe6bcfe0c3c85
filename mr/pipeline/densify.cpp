// `$densify` sorts by partition and field, and makes a document for each step that none falls on.
#include <mutex>

#include "lib/bson/json_writer.h"
#include "lib/query/dates/time_unit.h"
#include "lib/query/draft.h"
#include "lib/query/number.h"
#include "mr/pipeline/partitions.h"

namespace docfold::mr::pipeline {
namespace {

using bson::OwnedValue;
using bson::Type;
using bson::ValueView;

/// Where the steps start and end. With no `from`, each partition's own values decide.
struct DenseRange {
  OwnedValue from;
  OwnedValue to;
  bool includes_end = false;
};

struct Densifying {
  query::Path field;
  std::vector<query::Path> partition_fields = {};
  ValueView step = {};
  /// Set for dates.
  std::optional<query::TimeUnit> unit = {};
  DenseRange range = {};
  bool spans_all_partitions = false;

  void check(ValueView value) const {
    if (unit ? !value.is(Type::Date) : !value.is_number())
      fail(ErrorCode{5733201}, "$densify needs dates if it has a unit, and otherwise numbers, not {}",
           bson::describe(value));
  }

  OwnedValue after(ValueView value) const {
    OwnedValue next = unit ? bson::make_value(bson::Date{
                                 unit->add(value.as_integer(), step.exact_integer().value_or(1), query::TimeZone())})
                           : bson::make_value([&](Buffer& out) { return query::add(out, value, step); });
    if (bson::compare(next.get(), value) <= 0)
      fail(ErrorCode::BadValue, "the step of $densify cannot move on from {}", bson::describe(value));
    return next;
  }
};

class DensifyCursor final : public storage::RecordCursor {
 public:
  DensifyCursor(const Densifying& how, DenseRange range, CursorPointer rows, bool is_first_split,
                const Interrupt& interrupt)
      : how_(how), range_(std::move(range)), rows_(std::move(rows)), has_row_(rows_->next()), poll_(interrupt) {
    // Bounds that are given are filled even if there are no documents.
    if (has_row_ || (is_first_split && how_.partition_fields.empty())) start_partition();
  }

  bool next() override {
    poll_.tick();
    if (std::exchange(has_given_row_, false)) has_row_ = rows_->next();
    const bool is_in_partition = has_row_ && partition_of(rows_->record()) == partition_;
    const ValueView value = is_in_partition ? how_.field.find(rows_->document()) : ValueView();
    if (is_in_partition && value.is_nullish()) return give_row();
    if (is_in_partition && !step_.get()) step_ = OwnedValue(value);
    if (is_due(value)) return give_step();
    if (is_in_partition) {
      if (bson::equal(step_.get(), value)) step_ = how_.after(step_.get());
      return give_row();
    }
    if (!has_row_) return false;
    start_partition();
    return next();
  }

 private:
  void start_partition() {
    step_ = range_.from;
    if (!has_row_) return;
    partition_ = partition_of(rows_->record());
    query::Draft shared(bson::View().value());
    for (const query::Path& path : how_.partition_fields) {
      if (const ValueView value = path.find(rows_->document())) shared.set(path.parts(), value);
    }
    shared_fields_ = bson::OwnedDocument(shared.value().as_document());
  }

  /// Whether the next step comes before the partition's next value, which is missing at its end.
  bool is_due(ValueView value) const {
    if (!step_.get() || (value && bson::compare(step_.get(), value) >= 0)) return false;
    if (!range_.to.get()) return static_cast<bool>(value);
    const std::weak_ordering order = bson::compare(step_.get(), range_.to.get());
    return order < 0 || (order == 0 && range_.includes_end);
  }

  bool give_row() {
    record_.value = rows_->record().value;
    has_given_row_ = true;
    return true;
  }

  bool give_step() {
    made_.clear();
    record_.value = with_field(shared_fields_, how_.field, step_.get(), made_).bytes();
    step_ = how_.after(step_.get());
    return true;
  }

  const Densifying& how_;
  DenseRange range_;
  CursorPointer rows_;
  bool has_row_;
  InterruptPoll poll_;
  bool has_given_row_ = false;
  std::string partition_;
  bson::OwnedDocument shared_fields_;
  OwnedValue step_;
  Buffer made_;
};

class DensifyStage final : public Stage {
 public:
  DensifyStage(const StageSource& source, Densifying how)
      : environment_(source.environment), collation_(source.constants.collation), how_(std::move(how)) {}

  Stream run(Stream input) const override {
    DenseRange range = how_.range;
    std::mutex mutex;
    const auto write_key = [&](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& /*scratch*/) {
      for (const query::Path& path : how_.partition_fields) collation_.append_key(key, path.find(document));
      const std::size_t partition_size = key.size();
      const ValueView value = how_.field.find(document);
      bson::append_key(key, value);
      end_partitioned_key(key, partition_size);
      if (!value.is_nullish()) how_.check(value);
      if (value.is_nullish() || !how_.spans_all_partitions) return document;
      const std::lock_guard lock(mutex);
      widen(range, value);
      return document;
    };
    const auto rows = sort_stream(environment_, input, std::nullopt, write_key);
    return stream_of_partitions(environment_, rows,
                                [this, range](const storage::RunSet& all, const bson::KeyRange& stretch) {
                                  const bool is_all = stretch.begin.empty() && stretch.end.empty();
                                  return std::make_unique<DensifyCursor>(how_, range, all.open(stretch), is_all,
                                                                         environment_.resources.interrupt);
                                });
  }

  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = wanted;
    read.add(how_.field.dotted());
    for (const query::Path& path : how_.partition_fields) read.add(path.dotted());
    return read;
  }

 private:
  /// Of equal numbers it keeps the same type, whichever comes first.
  static void widen(DenseRange& range, ValueView value) {
    const std::weak_ordering order = bson::compare(value, range.from.get());
    if (!range.from.get() || order < 0 || (order == 0 && value.type() < range.from.get().type()))
      range.from = OwnedValue(value);
    if (bson::compare(value, range.to.get()) > 0) range.to = OwnedValue(value);
    range.includes_end = true;
  }

  Environment& environment_;
  locale::Collation collation_;
  Densifying how_;
};

void read_range(bson::View given, Densifying& how) {
  bson::Options options("the range of $densify", given);
  how.step = options.required("step");
  if (const ValueView unit = options.value("unit")) how.unit.emplace(unit);
  if (!how.step.is_number() || !(query::compare_number(how.step, 0) > 0) || (how.unit && !how.step.exact_integer()))
    fail(ErrorCode{5733401}, "the step of $densify must be a number above 0, and a whole one for dates");
  const ValueView bounds = options.required("bounds");
  options.finish(ErrorCode::FailedToParse);
  const std::string_view word = bounds.is(Type::String) ? bounds.as_string() : "";
  how.spans_all_partitions = word == "full";
  if (word == "full" || (word == "partition" && !how.partition_fields.empty())) return;
  const std::vector<ValueView> ends = one_or_many(bounds);
  if (ends.size() != 2 || bson::compare(ends[0], ends[1]) > 0)
    fail(ErrorCode{5733402},
         R"(the bounds of $densify must be "full", "partition" with partitionByFields, or two values in order)");
  for (const ValueView end : ends) how.check(end);
  how.range = {OwnedValue(ends[0]), OwnedValue(ends[1])};
}

}  // namespace

StagePointer densify_stage(const StageSource& source) {
  bson::Options options = source.options();
  Densifying how{query::field_path(options.required_string("field"))};
  how.partition_fields = read_field_names(source, options.array("partitionByFields"));
  for (const query::Path& path : how.partition_fields) {
    if (path.overlaps(how.field))
      fail(ErrorCode{8993000}, "$densify cannot partition by '{}', which overlaps its field", path.dotted());
  }
  options.required("range");
  read_range(options.document("range"), how);
  options.finish(ErrorCode::FailedToParse);
  return std::make_unique<DensifyStage>(source, std::move(how));
}

}  // namespace docfold::mr::pipeline
