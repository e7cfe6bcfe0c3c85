#pragma once

#include <unordered_map>

#include "mr/batch/kernels.h"
#include "mr/batch/lanes.h"

namespace docfold::mr::batch {

/// Runs `map`, or the body of a fold's pass, on many inputs at once. It borrows its arguments. Not thread-safe.
class BatchRun {
 public:
  BatchRun(const BatchPlan& plan, const runtime::Executable& kernels, Workspace& space, const Interrupt& interrupt)
      : plan_(plan), kernels_(plan, kernels, space, interrupt), space_(space) {}

  /// The inputs are documents, or emitted values. Returns the emits or the operands, none of them empty, which last
  /// until the next call. It has no other effect, and throws Bail or Arena::Full if it gives up.
  std::vector<Yield> run(const Vector& inputs);

 private:
  /// The lanes that have left for each loop, switch or label, and have yet to get there.
  using Jumps = std::unordered_map<const Node*, Lanes>;

  // A statement returns the lanes that go on to the next.
  Lanes statements(Nodes list, Lanes lanes);
  Lanes statement(const Node& node, Lanes lanes);
  Lanes declaration(const Node& node, Lanes lanes);
  Lanes if_statement(const Node& node, Lanes lanes);
  Lanes loop(const Node& node, Lanes lanes);
  Lanes iteration(const Node& node, Lanes lanes);
  Lanes switch_statement(const Node& node, Lanes lanes);
  Lanes body(const Node& owner, Lanes lanes);
  Lanes jump(Jumps& jumps, const Node* target, Lanes lanes);
  Lanes land(Jumps& jumps, const Node& target, Lanes others);
  /// All the parts, which are those lanes of `before` that are still running.
  Lanes rejoin(Lanes before, std::span<const Lanes> parts);

  Vector expression(const Node& node, Lanes lanes);
  Vector assignment(const Node& node, Lanes lanes);
  Vector choice(const Node& node, Lanes lanes);
  Vector logical(const Node& node, Lanes lanes);
  Vector literal(const Node& node, Lanes lanes);
  Vector call(const Node& node, Lanes lanes);
  Vector yield(const Node* key, const Node& value, double slot, Lanes lanes);
  Vector kernel(std::size_t number, Lanes lanes);
  /// The lanes in which the condition's truth is the wanted one.
  Lanes where(const Node& condition, bool wanted, Lanes lanes);
  Lanes where(const Piece& values, const auto& holds);

  Pieces items(const Node& subject, Lanes lanes);
  Pieces call_back(const Node& callback, std::initializer_list<Vector> arguments, Lanes lanes);

  void enter(const Node& scope);
  Vector read(const Binding& variable, Lanes lanes);
  void assign(const Node& identifier, Piece piece);

  const BatchPlan& plan_;
  KernelRunner kernels_;
  Workspace& space_;
  Piece inputs_;
  std::unordered_map<const Binding*, Pieces> variables_;
  Jumps breaks_;
  Jumps continues_;
  /// What the innermost function has returned.
  Pieces results_;
  std::vector<Yield> yields_;
  std::size_t rounds_ = 0;
};

}  // namespace docfold::mr::batch
