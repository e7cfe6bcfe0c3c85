// `$group`, on the shuffle that jobs use and the accumulators of mr/combine/.
//
// A key's first document in a table leaves its operands as one value, a document. The operands of later documents are
// combined in the table where that is exact: whole numbers for a sum or a mean, and anything for `$min`, `$max`,
// `$first` and `$last`. Every other operand goes in the log, so that it is taken in input order.
#include <algorithm>
#include <cassert>

#include "lib/columns/rows.h"
#include "lib/query/accumulator.h"
#include "lib/query/expression_nodes.h"
#include "mr/combine/class_replay.h"
#include "mr/combine/selection.h"
#include "mr/combine/typed_sum.h"
#include "mr/pipeline/stage.h"
#include "mr/scan/dispatch.h"
#include "mr/shuffle/group_reader.h"
#include "mr/shuffle/grouping.h"
#include "storage/resumable_cursor.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;
using Kind = query::Accumulator::Kind;

/// Followed by the field's position as a varint, and then an operand or a candidate. Lower slots belong to sums.
constexpr std::uint8_t field_slot = 255;
/// Among a first document's operands, the number of its split. No accumulated field can have this name.
constexpr std::string_view split_name = "_id";

AccumulatorKind combining_of(Kind kind) {
  switch (kind) {
    case Kind::Sum:
    case Kind::Mean: return AccumulatorKind::Sum;
    case Kind::Minimum: return AccumulatorKind::Minimum;
    case Kind::Maximum: return AccumulatorKind::Maximum;
    case Kind::First: return AccumulatorKind::First;
    case Kind::Last: return AccumulatorKind::Last;
    default: return AccumulatorKind::Ordered;
  }
}

struct AccumulatedField {
  std::string_view name;
  Kind kind;
  query::Expression operand;
  AccumulatorKind combining;
  /// A sum's first slot in the group, or a selection's bookmark.
  std::size_t place = 0;
  /// What its entries in the log start with.
  Buffer entry_header = {};

  bool selects() const {
    return combining == AccumulatorKind::Minimum || combining == AccumulatorKind::Maximum ||
           combining == AccumulatorKind::Last;
  }
};

struct Grouping {
  query::Expression key;
  std::vector<AccumulatedField> fields = {};
  GroupLayout layout = {};
  /// The field that each sum's slots belong to.
  std::vector<std::size_t> sums = {};

  void add(std::string_view name, Kind kind, query::Expression operand) {
    AccumulatedField field{name, kind, std::move(operand), combining_of(kind)};
    field.entry_header.append_number(field_slot);
    field.entry_header.append_varint(fields.size());
    if (field.selects()) field.place = layout.bookmarks++;
    if (field.combining == AccumulatorKind::Sum && layout.accumulators + TypedSum::slots >= field_slot)
      field.combining = AccumulatorKind::Ordered;
    if (field.combining == AccumulatorKind::Sum) {
      field.place = layout.accumulators + 1;
      layout.accumulators += TypedSum::slots;
      sums.push_back(fields.size());
    }
    fields.push_back(std::move(field));
  }
};

/// Puts one split's documents in a table.
class GroupWriter {
 public:
  GroupWriter(const Grouping& grouping, GroupTable& table) : grouping_(grouping), table_(table) {}

  /// If there is a tape, it notes there what it does.
  void add(bson::View document, TableTape* tape) {
    evaluation_.start(document);
    const ValueView given = grouping_.key(evaluation_);
    const ValueView key = given.is_nullish() ? ValueView(Type::Null) : given;
    bytes_.clear();
    bson::append_key(bytes_, key);
    const auto [group, is_new] =
        table_.find_group(bytes_.view(), table_.keys().hash(bytes_.view()), [&](Buffer& key_form, Buffer& operands) {
          bson::append_tagged(key_form, key);
          bson::write_tagged(operands, bson::document([this](bson::Builder& out) { add_first_operands(out); }));
        });
    if (is_new) {
      if (tape != nullptr) tape->is_spoilt = true;
      return;
    }
    table_.count_emits(group, 1);
    if (tape != nullptr) tape->counted.push_back(&group);
    bytes_.clear();
    for (const AccumulatedField& field : grouping_.fields) {
      const ValueView operand = field.operand(evaluation_);
      if (combine(group, field, operand, tape)) continue;
      bytes_.append(field.entry_header.view());
      bson::append_tagged(bytes_, operand);
    }
    if (bytes_.empty()) return;
    const char* entries = table_.append(group, bytes_.view());
    if (tape != nullptr) tape->appendices.push_back({&group, {entries, bytes_.size()}});
  }

 private:
  void add_first_operands(bson::Builder& out) {
    if (grouping_.layout.bookmarks > 0) out.add(split_name, static_cast<std::int32_t>(table_.split()));
    for (const AccumulatedField& field : grouping_.fields) out.add(field.name, field.operand(evaluation_));
  }

  /// False if the operand has to go in the log.
  bool combine(GroupTable::Group& group, const AccumulatedField& field, ValueView operand, TableTape* tape) {
    if (field.combining == AccumulatorKind::Sum) return TypedSum::add(group, field.place, operand, tape);
    if (field.combining == AccumulatorKind::First) return true;  // the group's first document has given it
    if (!field.selects()) return false;
    if (tape != nullptr && field.combining == AccumulatorKind::Last) tape->is_spoilt = true;
    offer_candidate(field.combining, operand, table_.bookmark(group, field.place), table_, group,
                    field.entry_header.view());
    return true;
  }

  const Grouping& grouping_;
  GroupTable& table_;
  query::Evaluation evaluation_;
  Buffer bytes_;
};

/// Passes one split through the stages before `$group`, and into a table. Where those stages are pure, and the
/// rows of a segment fall into few classes, they run only once for each.
class SplitGrouper {
 public:
  SplitGrouper(const Grouping& grouping, const Stream& input, GroupTable& table, const Interrupt& interrupt)
      : writer_(grouping, table),
        table_(table),
        is_pure_(std::ranges::all_of(input.pending, &DocumentStage::is_pure)),
        poll_(interrupt),
        transformed_(input.transformed(storage::make_resumable_cursor([this](Record& record) {
          record.value = std::exchange(waiting_, {});
          return !record.value.empty();
        }))) {}
  SplitGrouper(const SplitGrouper&) = delete;

  void add_all(storage::RecordCursor& split) {
    const auto add_document = [this](bson::View document) { add(document, nullptr); };
    read_all(
        split, [this](const columns::Rows& rows) { add_rows(rows); }, add_document);
    if (replay_) replay_->finish();
  }

 private:
  void add_rows(const columns::Rows& rows) {
    if (rows.opens_segment && is_pure_) {
      if (std::optional<columns::SlotClasses> classes = columns::SlotClasses::of(*rows.selection))
        replay_.emplace(*std::move(classes), table_, &TableTape::Addition::repeat);
    }
    const auto add_row = [&](std::uint32_t row, TableTape* tape) {
      add(rows.selection->document(row, assembled_), tape);
    };
    if (replay_) return replay_->take(rows.numbers, [&](std::uint32_t row, TableTape& tape) { add_row(row, &tape); });
    for (const std::uint32_t row : rows.numbers) add_row(row, nullptr);
  }

  void add(bson::View document, TableTape* tape) {
    poll_.tick();
    waiting_ = document.bytes();
    while (transformed_->next()) {
      writer_.add(transformed_->document(), tape);
      table_.spill_if_full();
    }
  }

  GroupWriter writer_;
  GroupTable& table_;
  bool is_pure_;
  InterruptPoll poll_;
  /// The stages get one document at a time, and are read to their end after each.
  std::string_view waiting_;
  CursorPointer transformed_;
  std::optional<ClassReplay> replay_;
  Buffer assembled_;
};

/// Gives the documents for one range of keys.
class GroupCursor final : public storage::RecordCursor {
 public:
  GroupCursor(const Grouping& grouping, const storage::RunSet& shuffle, const bson::KeyRange& range)
      : grouping_(grouping), groups_(shuffle, range) {
    for (const AccumulatedField& field : grouping_.fields) {
      accumulators_.emplace_back(field.kind);
      if (field.selects()) selections_.emplace_back(field.combining);
    }
  }

  bool next() override {
    if (!groups_.next_key()) return false;
    for (std::string_view block = groups_.next_block(); !block.empty(); block = groups_.next_block()) {
      for (const char* at = block.begin(); at != block.end();) take_entry(at);
    }
    bytes_.clear();
    bson::Builder document(bytes_);
    document.add("_id", groups_.key());
    for (std::size_t i = 0; i < accumulators_.size(); ++i)
      document.add(grouping_.fields[i].name, [&](Buffer& out) { return finish(i, out); });
    record_.value = document.finish().bytes();
    return true;
  }

 private:
  void take_entry(const char*& at) {
    const std::size_t slot = static_cast<std::uint8_t>(*at++);
    if (slot == value_slot) {
      take_first_operands(bson::take_tagged(at).as_document());
    } else if (slot == field_slot) {
      take_operand(at);
    } else {
      query::Sum& sum = accumulators_[grouping_.sums[(slot - 1) / TypedSum::slots]].sum();
      TypedSum::merge(sum, (slot - 1) % TypedSum::slots, bson::take_tagged(at).as_double());
    }
  }

  void take_first_operands(bson::View operands) {
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      const AccumulatedField& field = grouping_.fields[i];
      if (field.selects()) {
        selections_[field.place].offer(operands[field.name],
                                       static_cast<std::uint32_t>(operands[split_name].as_integer()));
      } else {
        accumulators_[i].add(operands[field.name]);
      }
    }
  }

  void take_operand(const char*& at) {
    const std::size_t position = take_varint(at);
    assert(position < accumulators_.size());
    if (const AccumulatedField& field = grouping_.fields[position]; field.selects()) {
      selections_[field.place].take_candidate(at);
    } else {
      accumulators_[position].add(bson::take_tagged(at));
    }
  }

  Type finish(std::size_t position, Buffer& out) {
    if (const AccumulatedField& field = grouping_.fields[position]; field.selects()) {
      accumulators_[position].add(selections_[field.place].selected());
      selections_[field.place].clear();
    }
    return accumulators_[position].finish(out);
  }

  const Grouping& grouping_;
  GroupReader groups_;
  std::vector<query::Accumulator> accumulators_;
  std::vector<BestOperand> selections_;
  Buffer bytes_;
};

class GroupStage final : public Stage {
 public:
  GroupStage(Environment& environment, Grouping grouping) : environment_(environment), grouping_(std::move(grouping)) {}

  Stream run(Stream input) const override {
    const auto group_split = [&](unsigned /*worker*/, CursorPointer split, GroupTable& table) {
      SplitGrouper(grouping_, input, table, environment_.resources.interrupt).add_all(*split);
    };
    const auto shuffle = std::make_shared<storage::RunSet>(
        group_splits(*input.splits, grouping_.layout, environment_.spill, environment_.resources, group_split));
    const std::vector<bson::KeyRange> ranges = shuffle->partition(environment_.resources);
    const auto open = [this, shuffle, ranges](std::size_t number) {
      return std::make_unique<GroupCursor>(grouping_, *shuffle, ranges[number]);
    };
    return {std::make_shared<Splits>(ranges.size(), open, environment_.resources)};
  }

  /// Every operand is evaluated, and may fail, whether or not its field is wanted.
  query::PathSet paths(const query::PathSet& /*wanted*/) const override {
    query::PathSet read = grouping_.key.paths();
    for (const AccumulatedField& field : grouping_.fields) read.add(field.operand.paths());
    return read;
  }

 private:
  Environment& environment_;
  Grouping grouping_;
};

/// Counts each key's documents, and passes the counts to one more stage.
class CountingStage final : public Stage {
 public:
  /// The other stage is written as `{<then>: {<field>: <setting>}}`.
  struct Sequel {
    StageCompiler compile;
    std::string_view then;
    std::string_view field;
    std::int32_t setting;
  };

  CountingStage(const StageSource& source, query::Expression key, std::string_view count_name, const Sequel& sequel)
      : counts_(source.environment, counting(std::move(key), count_name)),
        operand_(bson::make_document([&](bson::Builder& out) { out.add(sequel.field, sequel.setting); })),
        sequel_(sequel.compile(
            {source.environment, source.constants, sequel.then, operand_.view().value(), source.wanted})) {}

  Stream run(Stream input) const override { return sequel_->run(counts_.run(std::move(input))); }
  query::PathSet paths(const query::PathSet& wanted) const override { return counts_.paths(sequel_->paths(wanted)); }

 private:
  static Grouping counting(query::Expression key, std::string_view name) {
    static constexpr std::int32_t one = 1;
    Grouping grouping{std::move(key)};
    grouping.add(
        name, Kind::Sum,
        query::Expression::of<query::ConstantNode>(ValueView(Type::Int32, reinterpret_cast<const char*>(&one))));
    return grouping;
  }

  GroupStage counts_;
  bson::OwnedDocument operand_;
  StagePointer sequel_;
};

}  // namespace

StagePointer group_stage(const StageSource& source) {
  const ValueView key = source.document()["_id"];
  if (!key) fail(ErrorCode{15955}, "a group specification must include an _id");
  Grouping grouping{query::compile_expression(key, source.constants)};
  for (const auto& [name, value] : source.document()) {
    if (name == "_id") continue;
    if (!value.is(Type::Document) || !value.as_document().front().name.starts_with('$'))
      fail(ErrorCode{40234}, "The field '{}' must be an accumulator object", name);
    if (name.starts_with('$') || name.find('.') != std::string_view::npos)
      fail(ErrorCode{name.starts_with('$') ? 40236 : 40235}, "'{}' cannot be the name of a field of $group", name);
    if (value.as_document().count() != 1) fail(ErrorCode{40238}, "The field '{}' must specify one accumulator", name);
    const auto [operation, operand] = value.as_document().front();
    const std::optional<Kind> kind = query::Accumulator::named(operation);
    if (!kind) fail(ErrorCode{15952}, "unknown group operator '{}'", operation);
    if (operand.is(Type::Array)) fail(ErrorCode{40237}, "The {} accumulator is a unary operator", operation);
    grouping.add(name, *kind, query::compile_expression(operand, source.constants));
  }
  return std::make_unique<GroupStage>(source.environment, std::move(grouping));
}

StagePointer count_stage(const StageSource& source) {
  const std::string_view name = source.operand.is(Type::String) ? source.operand.as_string() : "";
  if (name.empty() || name == "_id" || name.starts_with('$') ||
      name.find_first_of(std::string_view(".\0", 2)) != std::string_view::npos) {
    fail(ErrorCode{40156}, "$count takes a plain name for its field");
  }
  return std::make_unique<CountingStage>(source, query::Expression::of<query::ConstantNode>(ValueView()), name,
                                         CountingStage::Sequel{projection_stage, "$project", "_id", 0});
}

StagePointer sort_by_count_stage(const StageSource& source) {
  const ValueView operand = source.operand;
  const bool is_path = operand.is(Type::String) && operand.as_string().starts_with('$');
  const bool is_operator = operand.is(Type::Document) && operand.as_document().front().name.starts_with('$');
  if (!is_path && !is_operator) {
    fail(ErrorCode{operand.is(Type::Document) ? 40147 : 40148},
         "$sortByCount takes a $-prefixed path or an expression");
  }
  return std::make_unique<CountingStage>(source, query::compile_expression(operand, source.constants), "count",
                                         CountingStage::Sequel{sort_stage, "$sort", "count", -1});
}

}  // namespace docfold::mr::pipeline
