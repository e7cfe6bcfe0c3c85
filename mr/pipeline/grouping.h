// `$group`, on the shuffle that jobs use and the accumulators of mr/combine/.
//
// A key's first document in a table leaves its operands as one value, a document. The operands of later documents are
// combined in the table where that is exact: whole numbers for a sum or a mean, and anything for `$min`, `$max`,
// `$first` and `$last`. Every other operand goes in the log, so that it is taken in input order.
#pragma once

#include "lib/query/accumulator.h"
#include "mr/combine/accumulator_kind.h"
#include "mr/combine/typed_sum.h"
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {

/// Followed by the field's position as a varint, and then an operand or a candidate. Lower slots belong to sums.
inline constexpr std::uint8_t field_slot = 255;
/// Among a first document's operands, the number of its split. No accumulated field can have this name.
inline constexpr std::string_view split_name = "_id";

inline AccumulatorKind combining_of(query::Accumulator::Kind kind) {
  using Kind = query::Accumulator::Kind;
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
  query::Accumulator::Kind kind;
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

  void add(std::string_view name, query::Accumulator::Kind kind, query::Expression operand) {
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

/// The map side: passes one split through the input's pending stages, and into the table.
void group_split(const Grouping& grouping, const Stream& input, storage::RecordCursor& split, GroupTable& table,
                 const Interrupt& interrupt);

}  // namespace docfold::mr::pipeline
