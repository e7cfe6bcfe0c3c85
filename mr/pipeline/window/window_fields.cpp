// `$setWindowFields`. Workers turn each document into a *row*, which also has the operand of each function, and sort
// the rows by partition and `sortBy`. Stretches of whole partitions are then worked through in parallel.
//
// A function that looks ahead reads the sorted rows with a cursor of its own. So no partition has to fit in memory, but
// only the operands in a window that has a start.
#include <deque>

#include "lib/bson/json_writer.h"
#include "lib/query/accumulators/kinds.h"
#include "lib/query/draft.h"
#include "mr/pipeline/partitions.h"
#include "mr/pipeline/window/functions.h"

namespace docfold::mr::pipeline {
namespace {

using bson::OwnedValue;
using bson::Type;
using bson::ValueView;

/// The fields of a row. Each operand is under the number of its output.
constexpr std::string_view document_field = "d";
constexpr std::string_view sort_field = "s";

struct WindowOutput {
  query::Path path;
  std::string operand_field;
  WindowFunction function;
};

class PartitionReader {
 public:
  explicit PartitionReader(CursorPointer rows) : rows_(std::move(rows)), has_row_(rows_->next()) {
    if (has_row_) partition_ = partition_of(rows_->record());
  }

  bool has_row() const { return has_row_; }
  bool is_in(const PartitionReader& other) const { return has_row_ && partition_ == other.partition_; }
  bson::View row() const { return rows_->document(); }
  std::int64_t number() const { return number_; }
  RowPlace place() const { return {number_, row()[sort_field]}; }

  void advance() {
    has_row_ = rows_->next();
    ++number_;
    if (!has_row_ || partition_of(rows_->record()) == partition_) return;
    partition_ = partition_of(rows_->record());
    number_ = 0;
  }

 private:
  CursorPointer rows_;
  bool has_row_;
  std::string partition_;
  std::int64_t number_ = 0;
};

/// One function's state, as the current row moves through a stretch.
class WindowRunner {
 public:
  /// `ahead` is null if the function needs no row after the current one.
  WindowRunner(const WindowOutput& output, CursorPointer ahead) : output_(output), function_(output.function) {
    if (ahead) ahead_.emplace(std::move(ahead));
  }

  /// Call it for each row in turn. The value lasts until the next call.
  ValueView value_at(const PartitionReader& current) {
    if (current.number() == 0) start_partition(current);
    function_.interpolates ? fill_gap(current) : slide(current);
    return result_.get();
  }

 private:
  /// Adding a few values again is as quick as taking one back, and exact.
  static constexpr std::size_t most_to_add_again = 16;

  struct KeptRow {
    std::int64_t number;
    OwnedValue sort_value;
    OwnedValue operand;

    std::size_t bytes() const { return sizeof(KeptRow) + operand.get().payload().size(); }
  };

  void start_partition(const PartitionReader& current) {
    while (ahead_ && !ahead_->is_in(current)) ahead_->advance();
    kept_.clear();
    kept_bytes_ = 0;
    last_point_ = {};
    if (!function_.interpolates) start_again();
  }

  void start_again() {
    accumulator_ = function_.accumulation.start({});
    if (auto sliding = kept_.size() >= most_to_add_again ? accumulator_->for_sliding() : nullptr)
      accumulator_ = std::move(sliding);
    removed_ = 0;
    has_changed_ = true;
    for (const KeptRow& row : kept_) {
      accumulator_->add(row.operand.get());
      if (function_.accumulation.shortcut == query::Accumulation::Shortcut::First) return;
    }
  }

  void slide(const PartitionReader& current) {
    const WindowFrame::Ends ends = function_.frame.around(current.place());
    if (!ahead_) enter(current);
    for (; ahead_ && ahead_->is_in(current) && !ends.ends_before(ahead_->place()); ahead_->advance()) enter(*ahead_);
    bool is_spoilt = false;
    while (!kept_.empty() && ends.starts_after({kept_.front().number, kept_.front().sort_value.get()})) {
      // Starting again now and then also keeps rounding errors from adding up.
      is_spoilt = is_spoilt || kept_.size() <= most_to_add_again || ++removed_ > kept_.size() ||
                  !accumulator_->remove(kept_.front().operand.get());
      kept_bytes_ -= kept_.front().bytes();
      kept_.pop_front();
      has_changed_ = true;
    }
    if (is_spoilt) start_again();
    if (!std::exchange(has_changed_, false)) return;
    result_ = function_.if_empty && kept_.empty()
                  ? *function_.if_empty
                  : bson::make_value([this](Buffer& out) { return accumulator_->write(out); });
  }

  void enter(const PartitionReader& reader) {
    const ValueView operand = reader.row()[output_.operand_field];
    accumulator_->add(operand);
    has_changed_ = true;
    if (!function_.frame.has_start()) return;
    kept_.push_back({reader.number(),
                     OwnedValue(function_.frame.is_by_range() ? reader.place().sort_value : ValueView()),
                     OwnedValue(operand)});
    query::check_kept(kept_bytes_ += kept_.back().bytes());
  }

  /// Throws Error unless a line can go through the row's point. Its second item is null in a gap.
  bson::View point_of(const PartitionReader& reader) const {
    const bson::View point = reader.row()[output_.operand_field].as_document();
    if (!(point["0"].is_number() || point["0"].is(Type::Date)) || !(point["1"].is_number() || point["1"].is_nullish()))
      fail(ErrorCode::TypeMismatch, "$linearFill needs numbers, sorted by numbers or dates, not {}",
           bson::describe(reader.row()[output_.operand_field]));
    return point;
  }

  void fill_gap(const PartitionReader& current) {
    const bson::View point = point_of(current);
    if (last_point_ && bson::equal((*last_point_)["0"], point["0"]))
      fail(ErrorCode{6050106}, "$linearFill cannot have two documents at {}", bson::describe(point["0"]));
    result_ = OwnedValue(point["1"]);
    if (!point["1"].is_nullish()) last_point_.emplace(point);
    if (!point["1"].is_nullish() || !last_point_) return;
    PartitionReader& ahead = ahead_.value();
    while (ahead.is_in(current) && (ahead.number() <= current.number() || point_of(ahead)["1"].is_nullish()))
      ahead.advance();
    if (ahead.is_in(current)) result_ = interpolate(*last_point_, point_of(ahead), point["0"]);
  }

  const WindowOutput& output_;
  const WindowFunction& function_;
  std::optional<PartitionReader> ahead_;
  query::AccumulatorPointer accumulator_;
  std::deque<KeptRow> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t removed_ = 0;
  bool has_changed_ = true;
  std::optional<bson::OwnedDocument> last_point_;
  OwnedValue result_;
};

class WindowCursor final : public storage::RecordCursor {
 public:
  WindowCursor(std::span<const WindowOutput> outputs, const storage::RunSet& rows, const bson::KeyRange& stretch,
               const Interrupt& interrupt)
      : outputs_(outputs), current_(rows.open(stretch)), poll_(interrupt) {
    for (const WindowOutput& output : outputs)
      runners_.emplace_back(output, output.function.frame.ends_at_current() ? nullptr : rows.open(stretch));
  }

  bool next() override {
    if (!current_.has_row()) return false;
    poll_.tick();
    query::Draft draft(current_.row()[document_field]);
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      set_field(draft, outputs_[i].path, runners_[i].value_at(current_));
    bytes_.clear();
    draft.write(bytes_);
    record_.value = bytes_.view();
    current_.advance();
    return true;
  }

 private:
  std::span<const WindowOutput> outputs_;
  PartitionReader current_;
  std::deque<WindowRunner> runners_;
  InterruptPoll poll_;
  Buffer bytes_;
};

class WindowFieldsStage final : public Stage {
 public:
  explicit WindowFieldsStage(const StageSource& source)
      : environment_(source.environment), collation_(source.constants.collation) {
    bson::Options options = source.options();
    if (const ValueView given = options.value("partitionBy"))
      partition_ = query::compile_expression(given, source.constants);
    sort_ = query::KeyPattern::for_sort(options.document("sortBy"), source.constants);
    options.required("output");
    for (const auto& [name, function] : options.document("output")) {
      const query::Path path = query::field_path(name);
      for (const WindowOutput& earlier : outputs_) {
        if (path.overlaps(earlier.path))
          fail(ErrorCode{6307900}, "the outputs '{}' and '{}' overlap", earlier.path.dotted(), name);
      }
      outputs_.push_back(
          {path, std::to_string(outputs_.size()), compile_window_function(function, sort_, source.constants)});
    }
    options.finish(ErrorCode::FailedToParse, bson::Options::Nulls::Count);
  }

  Stream run(Stream input) const override {
    const auto write = [this](bson::View document, std::uint64_t /*position*/, Buffer& key, Buffer& scratch) {
      return write_row(document, key, scratch);
    };
    return stream_of_partitions(environment_, sort_stream(environment_, input, std::nullopt, write),
                                [this](const storage::RunSet& rows, const bson::KeyRange& stretch) {
                                  return std::make_unique<WindowCursor>(outputs_, rows, stretch,
                                                                        environment_.resources.interrupt);
                                });
  }

  query::PathSet paths(const query::PathSet& wanted) const override {
    query::PathSet read = wanted;
    read.add(partition_.paths());
    read.add(sort_.paths());
    for (const WindowOutput& output : outputs_) {
      query::parts_at(read, output.path.parts());
      read.add(output.function.accumulation.operand.paths());
    }
    return read;
  }

 private:
  bson::View write_row(bson::View document, Buffer& key, Buffer& scratch) const {
    thread_local query::Evaluation evaluation;
    evaluation.start(document);
    const ValueView partition = partition_ ? partition_(evaluation) : ValueView();
    if (partition.is(Type::Array)) fail(ErrorCode::TypeMismatch, "partitionBy cannot give an array");
    collation_.append_key(key, partition.is_nullish() ? ValueView(Type::Null) : partition);
    const std::size_t partition_size = key.size();
    if (!sort_.empty()) sort_.append_sort_key(key, document);
    end_partitioned_key(key, partition_size);

    scratch.clear();
    bson::Builder row(scratch);
    if (!sort_.empty()) row.add(sort_field, sort_.fields()[0].path.find(document));
    for (const WindowOutput& output : outputs_)
      row.add(output.operand_field, output.function.accumulation.operand(evaluation));
    return row.add(document_field, document).finish();
  }

  Environment& environment_;
  locale::Collation collation_;
  query::Expression partition_;
  query::KeyPattern sort_;
  std::vector<WindowOutput> outputs_;
};

}  // namespace

StagePointer window_fields_stage(const StageSource& source) { return std::make_unique<WindowFieldsStage>(source); }

}  // namespace docfold::mr::pipeline
