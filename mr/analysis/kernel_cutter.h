#pragma once

#include <unordered_set>

#include "mr/analysis/batch_plan.h"

namespace docfold::mr {

/// Decides where a kernel ends: which parts of its code are inputs, and which variables it shares with the batch.
class KernelCutter {
 public:
  KernelCutter(const Node& root, const Effects& effects, const std::vector<const Binding*>& helpers)
      : root_(root), effects_(effects), helpers_(helpers) {}

  Kernel of_expression(const Node& expression) const;
  Kernel of_statements(Nodes statements) const;

  /// Whether the node names a variable that has a vector.
  bool is_variable(const Node& node) const;
  /// Whether it is one of those or the document, or only accesses from there.
  bool is_path(const Node& node) const;
  bool assigns_variable(const Node& code) const;

 private:
  /// What a search through a kernel's code knows at one place.
  struct UseSearch {
    Kernel& kernel;
    /// Variables that the kernel declares, or sets before it reads them.
    std::unordered_set<const Binding*> own = {};
    std::unordered_set<const Binding*> set_first = {};
    bool this_is_document = true;
  };

  bool is_worked_out_apart(const Node& part) const;
  void cut_off_inputs(const Node& node, UseSearch& search) const;
  void find_uses(const Node* node, UseSearch& search) const;
  void find_uses_in_access(const Node& access, UseSearch& search) const;
  bool is_document_here(const Node& node, const UseSearch& search) const;

  const Node& root_;
  const Effects& effects_;
  const std::vector<const Binding*>& helpers_;
};

}  // namespace docfold::mr
