// Running a function for many inputs at once.
//
// mr/batch/ walks the function's statements once for a whole segment, with a vector in each variable. It knows control
// flow, and how to find its way through columns. It knows nothing else of JavaScript: every operator and every call is
// a *kernel*, which is compiled like any other code, and is run once for each distinct combination of its inputs.
//
//     if (this.kind === "sale") emit(this.shop.name.trim().toLowerCase(), this.price * 1.2);
//         ~~~~~~~~~~~~~~~~~~~~       ~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~  ~~~~~~~~~~~~~~~~
//         once for each kind         once for each name                   a loop over numbers
//
// Rows that share a value share one copy of it, which is frozen. So the statements that build an object step by step
// have to be one kernel. The plan guesses which those are; if it is wrong, a change meets a frozen object, and bails.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "lib/js/syntax/tree.h"
#include "mr/analysis/effects.h"

namespace docfold::mr {

/// How much of an input a kernel looks at. Inputs that agree in that much count as one.
struct Glance {
  /// Only a value's type and, for an object or an array, which names it has.
  bool at_surface = false;
  /// Unless it is 0: of a date or its number, only which stretch of so many milliseconds it lies in.
  std::int64_t period = 0;
  bool in_local_time = false;
};

struct KernelInput {
  /// The expression, which is worked out before the kernel runs, and any others that are sure to be the same value.
  std::vector<const Node*> mentions;
  Glance glance = {};
};

struct Kernel {
  /// It has one or the other.
  const Node* expression = nullptr;
  Nodes statements = {};
  std::vector<KernelInput> inputs = {};
  /// An identifier for each of the batch's variables that it uses besides.
  std::vector<const Node*> read = {};
  std::vector<const Node*> written = {};
};

struct BatchPlan {
  /// A map function, or the passes of a fold.
  std::vector<const Node*> roots;
  std::vector<Kernel> kernels = {};
  /// By expression, or by first statement: the number of its kernel. The batch runs all other nodes itself.
  std::unordered_map<const Node*, std::size_t> kernel_of = {};
  /// For `x += y` and `x++`, the new value. For a Case, its comparison.
  std::unordered_map<const Node*, const Node*> spelt_out = {};
  /// Variables that hold one function, which needs nothing of the row. They are no vectors.
  std::vector<const Binding*> helpers = {};
};

/// Nothing if an emit or an update is where a batch cannot reach it. It adds nodes to the tree, and changes none.
std::optional<BatchPlan> plan_batches(js::Tree& tree, Nodes roots, const Effects& effects);

}  // namespace docfold::mr
