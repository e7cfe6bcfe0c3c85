#pragma once

#include <optional>

#include "mr/analysis/fold.h"
#include "mr/analysis/node_maker.h"

namespace docfold::mr {

/// A statement of a pass that keeps the best value, or parts of it:
///
///     if (v.at > latest.at) latest = v;
///     if (v.score > top.score) { top.score = v.score; top.name = v.name; }
///     best = v.pages > best.pages ? v : best;
struct Contest {
  /// An identifier for the value.
  Node* value;
  Node* rank;
  Preference preference;
  /// The accumulators that it sets.
  std::vector<const Node*> places;
  /// The accumulator, or the part of one, that it compares with.
  const Node* holder;
};

/// `is_value` and `is_accumulator` say which identifiers hold the value, and which expressions are accumulators.
std::optional<Contest> find_contest(const Node& code, FunctionRef<bool(const Node*)> is_value,
                                    FunctionRef<bool(const Node*)> is_accumulator);

/// A copy of the code, with Intrinsic::Operand in the place of the value.
Node* on_operand(const Node* code, const Contest& contest, const NodeMaker& nodes);

}  // namespace docfold::mr
