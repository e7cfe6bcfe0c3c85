// `$group`, on the shuffle that jobs use and the accumulators of mr/combine/.
//
// A key's first document in a table leaves its operands as one value, a document. The operands of later documents are
// combined in the table where that is exact: whole numbers for a sum or a mean, and anything for `$min`, `$max`,
// `$first` and `$last`. Every other operand goes in the log, so that it is taken in input order.
#pragma once

#include "lib/query/accumulators/accumulator.h"
#include "mr/combine/accumulator_kind.h"
#include "mr/combine/typed_sum.h"
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {

/// Followed by the field's position as a varint, and then an operand or a candidate. Lower slots belong to sums.
inline constexpr std::uint8_t field_slot = 255;
/// Among a first document's operands, the number of its split. No accumulated field can have this name.
inline constexpr std::string_view split_name = "_id";

struct AccumulatedField {
  std::string_view name;
  query::Accumulation accumulation;
  AccumulatorKind combining = AccumulatorKind::Ordered;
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
  query::Expression key = {};
  locale::Collation collation = {};
  std::vector<AccumulatedField> fields = {};
  GroupLayout layout = {};
  /// The field that each sum's slots belong to.
  std::vector<std::size_t> sums = {};

  /// Borrows such as `total: {$sum: "$price"}`. Throws Error if it is invalid.
  void add(const bson::Element& given, const query::Constants& constants);
  /// Every operand is evaluated, and may fail, whether or not its field is wanted.
  query::PathSet paths() const;
};

StagePointer make_group_stage(Environment& environment, Grouping grouping);

/// The map side: passes one split through the input's pending stages, and into the table.
void group_split(const Grouping& grouping, const Stream& input, storage::RecordCursor& split, GroupTable& table,
                 const Interrupt& interrupt);

}  // namespace docfold::mr::pipeline
