#include "mr/pipeline/grouping.h"

#include <algorithm>

#include "lib/columns/column_expression.h"
#include "lib/columns/rows.h"
#include "lib/columns/unwinding.h"
#include "mr/combine/class_replay.h"
#include "mr/combine/selection.h"
#include "mr/scan/dispatch.h"
#include "storage/resumable_cursor.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;
using Group = GroupTable::Group;

/// With classes this large, counting their rows is quicker than taking each.
constexpr std::size_t rows_in_large_class = 20;

/// Puts documents in a table. `operand_of` gives the one in hand's operand for a field, by its position.
class GroupWriter {
 public:
  GroupWriter(const Grouping& grouping, GroupTable& table) : grouping_(grouping), table_(table) {}

  GroupTable::FoundGroup find_group(ValueView given, const auto& operand_of) {
    const ValueView key = given.is_nullish() ? ValueView(Type::Null) : given;
    bytes_.clear();
    grouping_.collation.append_key(bytes_, key);
    return table_.find_group(bytes_.view(), table_.keys().hash(bytes_.view()), [&](Buffer& key_form, Buffer& operands) {
      bson::append_tagged(key_form, key);
      bson::write_tagged(operands, bson::document([&](bson::Builder& out) { add_first_operands(out, operand_of); }));
    });
  }

  /// For a document that is not its group's first. If there is a tape, it notes there what it does.
  void add(Group& group, const auto& operand_of, TableTape* tape) {
    table_.count_emits(group, 1);
    if (tape != nullptr) tape->counted.push_back(&group);
    bytes_.clear();
    for (std::size_t position = 0; const AccumulatedField& field : grouping_.fields) {
      const ValueView operand = operand_of(position++);
      if (combine(group, field, operand, tape)) continue;
      bytes_.append(field.entry_header.view());
      bson::append_tagged(bytes_, operand);
    }
    if (bytes_.empty()) return;
    const char* entries = table_.append(group, bytes_.view());
    if (tape != nullptr) tape->appendices.push_back({&group, {entries, bytes_.size()}});
  }

 private:
  void add_first_operands(bson::Builder& out, const auto& operand_of) {
    if (grouping_.layout.bookmarks > 0) out.add(split_name, static_cast<std::int32_t>(table_.split()));
    for (std::size_t position = 0; const AccumulatedField& field : grouping_.fields)
      out.add(field.name, operand_of(position++));
  }

  /// False if the operand has to go in the log.
  bool combine(Group& group, const AccumulatedField& field, ValueView operand, TableTape* tape) {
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
  Buffer bytes_;
};

/// Passes documents through some stages, and into a table.
class DocumentGrouper {
 public:
  DocumentGrouper(const Grouping& grouping, const Stream& input, GroupTable& table, const Interrupt& interrupt)
      : grouping_(grouping),
        writer_(grouping, table),
        table_(table),
        poll_(interrupt),
        transformed_(input.transformed(storage::make_resumable_cursor([this](Record& record) {
          record.value = std::exchange(waiting_, {});
          return !record.value.empty();
        }))) {}
  DocumentGrouper(const DocumentGrouper&) = delete;

  void add(bson::View document, TableTape* tape) {
    poll_.tick();
    waiting_ = document.bytes();
    const auto operand_of = [this](std::size_t position) {
      return grouping_.fields[position].accumulation.operand(evaluation_);
    };
    while (transformed_->next()) {
      evaluation_.start(transformed_->document());
      const auto [group, is_new] = writer_.find_group(grouping_.key(evaluation_), operand_of);
      if (!is_new) writer_.add(group, operand_of, tape);
      if (is_new && tape != nullptr) tape->is_spoilt = true;
      table_.spill_if_full();
    }
  }

 private:
  const Grouping& grouping_;
  GroupWriter writer_;
  GroupTable& table_;
  InterruptPoll poll_;
  query::Evaluation evaluation_;
  /// The stages get one document at a time, and are read to their end after each.
  std::string_view waiting_;
  CursorPointer transformed_;
};

/// Puts a segment's rows in a table without making their documents, where no stage comes between.
class ColumnGrouper {
 public:
  ColumnGrouper(const Grouping& grouping, columns::Segment& segment, GroupTable& table)
      : writer_(grouping, table), table_(table), key_(segment, grouping.key), spills_seen_(table.spills()) {
    for (const AccumulatedField& field : grouping.fields)
      operands_.push_back(std::make_unique<columns::ColumnExpression>(segment, field.accumulation.operand));
    groups_.resize(key_.classes().limit);
  }

  void add(std::uint32_t row) {
    if (std::exchange(spills_seen_, table_.spills()) != table_.spills()) std::ranges::fill(groups_, nullptr);
    const auto operand_of = [&](std::size_t position) { return (*operands_[position])(row); };
    Group* unknown = nullptr;
    Group*& group = groups_.empty() ? unknown : groups_[key_.classes().codes[row]];
    bool is_new = false;
    if (group == nullptr) {
      const GroupTable::FoundGroup found = writer_.find_group(key_(row), operand_of);
      group = &found.group;
      is_new = found.is_new;
    }
    if (!is_new) writer_.add(*group, operand_of, nullptr);
    table_.spill_if_full();
  }

 private:
  GroupWriter writer_;
  GroupTable& table_;
  columns::ColumnExpression key_;
  std::vector<std::unique_ptr<columns::ColumnExpression>> operands_;
  /// By class of the key.
  std::vector<Group*> groups_;
  std::size_t spills_seen_;
};

/// Groups one segment's rows, in the best of three ways: once for each class of rows, where the stages are pure and
/// the classes few; straight from the columns; or as documents. A leading `$unwind` is done on the columns first.
class SegmentGrouper {
 public:
  SegmentGrouper(const Grouping& grouping, Stream input, const columns::Rows& first, GroupTable& table,
                 const Interrupt& interrupt)
      : selection_(first.selection) {
    columns::Segment* segment = first.segment;
    if (const std::string_view field = input.pending.empty() ? "" : input.pending.front()->unwound_field();
        !field.empty())
      unwound_ = columns::unwind(*selection_, field);
    if (unwound_) {
      input.pending.erase(input.pending.begin());
      segment = unwound_->segment.get();
      selection_ = &unwound_selection_.emplace(segment->select(query::PathSet::everything()));
    }
    documents_.emplace(grouping, input, table, interrupt);

    if (!std::ranges::all_of(input.pending, &DocumentStage::is_pure)) return;
    std::optional<columns::SlotClasses> classes =
        input.pending.empty() ? columns::SlotClasses::of(*selection_, segment->rows() / rows_in_large_class)
                              : columns::SlotClasses::of(*selection_);
    if (classes) {
      replay_.emplace(*std::move(classes), table, &TableTape::Addition::repeat);
    } else if (input.pending.empty()) {
      from_columns_.emplace(grouping, *segment, table);
    }
  }

  void add(std::span<const std::uint32_t> rows) {
    if (unwound_) rows = items_of(rows);
    const auto add_row = [this](std::uint32_t row, TableTape* tape) {
      documents_->add(selection_->document(row, assembled_), tape);
    };
    if (replay_) return replay_->take(rows, [&](std::uint32_t row, TableTape& tape) { add_row(row, &tape); });
    for (const std::uint32_t row : rows) {
      if (from_columns_) {
        from_columns_->add(row);
      } else {
        add_row(row, nullptr);
      }
    }
  }

  void finish() {
    if (replay_) replay_->finish();
  }

 private:
  std::span<const std::uint32_t> items_of(std::span<const std::uint32_t> rows) {
    const std::vector<std::uint32_t>& first_rows = unwound_.value().first_rows;
    items_.clear();
    for (const std::uint32_t row : rows) {
      for (std::uint32_t item = first_rows[row]; item < first_rows[row + 1]; ++item) items_.push_back(item);
    }
    return items_;
  }

  const columns::Selection* selection_;
  std::optional<columns::UnwoundRows> unwound_;
  std::optional<columns::Selection> unwound_selection_;
  std::vector<std::uint32_t> items_;
  std::optional<DocumentGrouper> documents_;
  std::optional<ClassReplay> replay_;
  std::optional<ColumnGrouper> from_columns_;
  Buffer assembled_;
};

AccumulatorKind combining_of(query::Accumulation::Shortcut shortcut) {
  using Shortcut = query::Accumulation::Shortcut;
  switch (shortcut) {
    case Shortcut::Sum: return AccumulatorKind::Sum;
    case Shortcut::Minimum: return AccumulatorKind::Minimum;
    case Shortcut::Maximum: return AccumulatorKind::Maximum;
    case Shortcut::First: return AccumulatorKind::First;
    case Shortcut::Last: return AccumulatorKind::Last;
    case Shortcut::None: break;
  }
  return AccumulatorKind::Ordered;
}

query::Accumulation compile_field(const bson::Element& field, const query::Constants& constants) {
  const auto& [name, value] = field;
  if (!value.is(Type::Document) || !value.as_document().front().name.starts_with('$'))
    fail(ErrorCode{40234}, "The field '{}' must be an accumulator object", name);
  if (name.starts_with('$') || name.contains('.'))
    fail(ErrorCode{name.starts_with('$') ? 40236 : 40235}, "'{}' cannot be the name of an accumulated field", name);
  if (value.as_document().count() != 1) fail(ErrorCode{40238}, "The field '{}' must specify one accumulator", name);
  std::optional<query::Accumulation> accumulation = query::compile_accumulator(value.as_document().front(), constants);
  if (!accumulation) fail(ErrorCode{15952}, "unknown group operator '{}'", value.as_document().front().name);
  return *std::move(accumulation);
}

}  // namespace

void Grouping::add(const bson::Element& given, const query::Constants& constants) {
  AccumulatedField field{given.name, compile_field(given, constants)};
  field.combining = combining_of(field.accumulation.shortcut);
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

query::PathSet Grouping::paths() const {
  query::PathSet read = key.paths();
  for (const AccumulatedField& field : fields) read.add(field.accumulation.operand.paths());
  return read;
}

void group_split(const Grouping& grouping, const Stream& input, storage::RecordCursor& split, GroupTable& table,
                 const Interrupt& interrupt) {
  DocumentGrouper documents(grouping, input, table, interrupt);
  std::optional<SegmentGrouper> segment;
  const auto add_rows = [&](const columns::Rows& rows) {
    if (rows.opens_segment) segment.emplace(grouping, input, rows, table, interrupt);
    segment.value().add(rows.numbers);
  };
  read_all(split, add_rows, [&](bson::View document) { documents.add(document, nullptr); });
  if (segment) segment->finish();
}

}  // namespace docfold::mr::pipeline
