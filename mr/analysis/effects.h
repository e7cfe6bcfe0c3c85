#pragma once

#include <optional>
#include <span>

#include "mr/analysis/globals.h"
#include "mr/analysis/shapes.h"

namespace docfold::mr {

/// What a job's functions may do besides computing their results. It errs towards "may", and both tiers check at
/// run time that the job does no more.
struct Effects {
  /// Why one heap has to make every call, in order. Empty if calls cannot affect each other.
  std::string sequential_because = {};
  /// Why the same calls may give other results another time. Empty if they cannot.
  std::string varies_because = {};
  /// Whether the job may change anything at all, builtins included.
  bool unbounded = false;
  /// Globals whose value or contents one call may leave for the next.
  Names carried = {};
  /// Globals that are always assigned before they are read, and so are as good as locals.
  Names scratch = {};
  /// The globals that a function in `scope` or `system.js` names.
  Names named_by_helpers = {};
  /// The given globals that the job can reach.
  Names reached = {};
  /// Those of them that hold a function.
  Names helpers = {};
  /// The globals that the job assigns.
  Names written = {};
  /// Whether these are the effects that `if_pure` gave.
  bool is_speculative = false;

  /// Those of a job about which nothing is assumed.
  static Effects anything(std::string reason, const Globals& globals);

  /// Those of the job if it never does what it may: it reads no global that the same call has not assigned, changes
  /// nothing that it was given, and does not print. Both tiers notice any of that. Nothing if the job assigns a
  /// builtin whose meaning is taken for granted.
  std::optional<Effects> if_pure() const;

  /// Whether the node is a path, such as `Math.max`, from a global that the job neither is given nor assigns.
  bool is_builtin(const Node& node) const;
  /// The traits of the builtin that a callee names.
  Traits traits_of(const Node& callee) const { return mr::traits_of(callee, !is_builtin(callee)); }
};

/// The first function gets a document as its `this`.
Effects analyze_effects(std::span<const js::Tree* const> functions, Globals& globals);

}  // namespace docfold::mr
