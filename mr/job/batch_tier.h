#pragma once

#include <optional>

#include "mr/batch/batch_run.h"
#include "mr/job/script_program.h"
#include "mr/runtime/combiner.h"

namespace docfold::mr {

/// The operands of a sum, a minimum or a maximum, which may be taken in any order. Their lanes are places of emits.
struct CombinedOperands {
  std::size_t slot;
  AccumulatorKind kind;
  batch::Lanes lanes;
  /// Null if every emit gives the `constant`.
  const double* numbers;
  double constant;
  /// For a sum: that of their magnitudes.
  double magnitude;
};

/// The operands of an update that keeps only the best, in order.
struct RankedOperands {
  std::size_t slot;
  Preference preference;
  batch::Lanes lanes;
  batch::Vector values;
  const double* ranks;
};

/// What `map` emitted for a segment's rows, and what is to be done with the values.
struct MappedBatch {
  /// Its lanes are places among the rows.
  batch::Yield emits = {};
  /// Of the keys.
  columns::Classes classes = {};
  /// Whether it is known that no two of them are one key to the table.
  bool has_one_class_for_key = false;
  /// If the fold could not run as a batch, it has to take each value in turn, and there are no operands.
  bool folds_each = false;
  std::vector<CombinedOperands> combined = {};
  std::vector<RankedOperands> ranked = {};
  /// The other operands, in order; or the values, if the job collects them. Its lanes are places of emits.
  batch::Yield ordered = {};
  /// Set if those are all plain numbers that go to the log.
  const double* ordered_numbers = nullptr;
  /// Set if they all go to tallies and sets, and many repeat: their classes by key, accumulator, name and operand.
  std::optional<columns::Classes> named_classes = {};
  /// A bound on what one emit adds to a table.
  std::size_t bytes_per_emit = 0;
};

/// One thread's means of running a job's `map` and its fold in batches. It stops trying once they mostly give up.
class BatchTier {
 public:
  BatchTier(const ScriptProgram& program, const Interrupt& interrupt);

  /// Nothing if the rows have to be mapped in another way. The result lasts until the next call, and borrows the
  /// columns. `combiner` is null unless the job combines. Throws Restart if the operands do not fit it.
  std::optional<MappedBatch> map(const runtime::ColumnValues& documents, std::span<const std::uint32_t> rows,
                                 const runtime::Combiner* combiner);

 private:
  /// Whether `work` ran to its end. `credit` is how many more times it may fail to.
  static bool attempt(int& credit, FunctionRef<void()> work);
  void run_map(const runtime::ColumnValues& documents, batch::Places rows, MappedBatch& mapped);
  void run_fold(const runtime::Combiner& combiner, MappedBatch& mapped);
  CombinedOperands combined(const batch::Yield& operands, AccumulatorKind kind, std::size_t emits);
  std::optional<RankedOperands> ranked(const batch::Yield& operands);
  void put_in_order(std::span<const batch::Yield> yields, MappedBatch& mapped);
  void find_named_classes(MappedBatch& mapped);

  const ScriptProgram& program_;
  batch::Workspace space_;
  std::optional<batch::BatchRun> map_;
  std::optional<batch::BatchRun> fold_;
  int map_credit_ = 1;
  int fold_credit_ = 1;
};

}  // namespace docfold::mr
