#pragma once

#include <optional>

#include "mr/analysis/node_maker.h"

/// The many ways to write "add to the count of this name, which may not have one yet".
namespace docfold::mr {

struct TallyForm {
  /// The code, which is one statement or expression, or two.
  std::vector<const Node*> code;
  /// `counts[name]`
  const Node* entry;
  /// Null for `++`.
  Node* added;
  /// How the code tells whether the name has a count, if it does, and whether that test holds when it has.
  const Node* test = nullptr;
  bool test_means_present = true;
  /// For `counts[name] || 0` and `counts[name] ?? 0`.
  const Node* with_default = nullptr;
};

/// `counts[name] += x`, `counts[name] = (counts[name] || 0) + x`, or an `if` or a `?:` that either adds x or sets it.
std::optional<TallyForm> find_tally(Node& code);
/// An `if` that sets a missing count to 0, and then an addition to it.
std::optional<TallyForm> find_tally(Node& ensure, Node& next);

struct TallyCode {
  /// The count so far, which is 0 if the code takes it for missing.
  Node* current;
  /// The code itself.
  Node* apply;
};
/// Both are on Intrinsic::TallyKey and Intrinsic::Operand.
TallyCode spell_out_tally(const TallyForm& form, const NodeMaker& nodes);

}  // namespace docfold::mr
