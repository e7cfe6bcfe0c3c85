#pragma once

#include "mr/analysis/fold.h"

/// Whether a fold's accumulators can reach each other, or the operands that they keep.
namespace docfold::mr {

/// Whether a call, and any builtin that it calls back, does the same to an object and to its copy, and changes neither.
bool only_reads_contents(const Node& call, const Effects& effects);

/// Whether two updates might reach the same place, in ways whose order matters.
bool updates_may_interfere(std::span<const FoldUpdate> updates);

/// The properties that are accumulators, or lead to one. That answer assumes that no set is given one of these names.
std::vector<std::string> names_on_the_way(std::span<const FoldUpdate> updates);

/// Whether no other of the updates can reach this one's accumulator, or change which place that is.
bool stands_apart(const FoldUpdate& update, std::span<const FoldUpdate> updates);

/// Operands are copied one by one, so an object that the pass stores twice would become two. Only a change to it, or a
/// test of its identity, could tell. This says whether the reducer might make either.
bool may_observe_sharing(const Node& reducer, const Node& pass, std::span<const FoldUpdate> updates,
                         const Effects& effects);

}  // namespace docfold::mr
