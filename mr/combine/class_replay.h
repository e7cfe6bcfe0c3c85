// Puts the rows of a segment in a table, running the code that emits only once for each class of rows.
//
// The first row of a class is run, and what its emits do to the table is noted on a tape. Any other row of that class
// plays the tape. Where that is only counting and adding integers, as in `emit(key, {count: 1})`, the row is merely
// counted, and the tape is later played once for them all. The code has to be pure, so that nothing can tell.
#pragma once

#include <functional>

#include "lib/columns/classes.h"
#include "mr/combine/table_tape.h"

namespace docfold::mr {

/// It borrows the table and the segment. Not thread-safe.
class ClassReplay {
 public:
  /// Makes a row's emits, and notes them on the tape. To spill the table meanwhile, it has to `settle` and spoil the
  /// tape.
  using Runner = FunctionRef<void(std::uint32_t row, TableTape& tape)>;
  /// Makes the emits of rows that no tape stands for. It too has to `settle` before it spills the table.
  using BatchRunner = FunctionRef<void(std::span<const std::uint32_t> rows)>;

  /// How the owner of the accumulators does what a tape says.
  struct Player {
    /// Makes an addition again, so many times.
    std::function<void(const TableTape::Addition& addition, std::uint32_t times)> add;
    /// These two are for tapes with origins. The first gives NaN for a row that has no number there.
    std::function<double(std::uint32_t origin, std::uint32_t row)> read = {};
    std::function<void(const TableTape::Appendix& noted, double number)> pass = {};
  };

  ClassReplay(columns::SlotClasses classes, GroupTable& table, Player player);

  /// Spills the table when that is full.
  void take(std::span<const std::uint32_t> rows, Runner run, BatchRunner run_all);
  /// Plays the rows that have only been counted. Call it at the segment's end, and before anyone else spills the table.
  void settle();

 private:
  /// A stretch of one of the tape's lists.
  struct TapePart {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    auto of(const auto& list) const { return std::span(list.data() + begin, end - begin); }
  };

  struct Recording {
    TapePart counted;
    TapePart additions;
    TapePart appendices;
    /// How many rows have had only its appendices played.
    std::uint32_t unsettled = 0;
  };

  /// In `uses_`: the class has no recording yet, has one that has to be played for each row as it comes, or can have
  /// none.
  static constexpr std::int32_t unrecorded = -1;
  static constexpr std::int32_t played_in_order = -2;
  static constexpr std::int32_t run_for_each_row = -3;

  void run_waiting(BatchRunner run_all);
  void record(std::uint32_t row, columns::Code row_class, Runner run);
  /// False, with nothing done, if the row lacks a number that it needs.
  bool play_appendices(Recording& recording, std::uint32_t row);
  /// Forgets the tape if the table has spilled.
  void follow_table();

  columns::SlotClasses classes_;
  GroupTable& table_;
  Player player_;
  std::size_t spills_seen_;
  TableTape tape_;
  /// By class.
  std::vector<Recording> recordings_;
  /// By class: how many of its rows have been counted and not yet played.
  std::vector<std::int32_t> uses_;
  /// The classes that have a recording.
  std::vector<columns::Code> recorded_;
  /// Rows that have to be run, before any later one is run or played in order.
  std::vector<std::uint32_t> waiting_;
  /// The numbers of the row that is being played.
  std::vector<double> numbers_;
};

}  // namespace docfold::mr
