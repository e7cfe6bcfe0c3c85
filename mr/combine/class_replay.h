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
  /// Makes a row's emits, and notes them on the tape. It may spill the table.
  using Runner = FunctionRef<void(std::uint32_t row, TableTape& tape)>;
  /// How the owner of the accumulators makes an addition again, so many times.
  using Adder = std::function<void(const TableTape::Addition& addition, std::uint32_t times)>;

  ClassReplay(columns::SlotClasses classes, GroupTable& table, Adder add);
  ClassReplay(const ClassReplay&) = delete;

  /// Spills the table when that is full.
  void take(std::span<const std::uint32_t> rows, Runner run);
  /// Call it at the segment's end.
  void finish();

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

  /// In `uses_`: the class has no recording yet, or has one that has to be played for each row as it comes.
  static constexpr std::int32_t unrecorded = -1;
  static constexpr std::int32_t played_in_order = -2;

  void record(std::uint32_t row, columns::Code row_class, Runner run);
  void play_appendices(Recording& recording);
  /// Plays the rows that have only been counted, and forgets the tape.
  void settle();

  columns::SlotClasses classes_;
  GroupTable& table_;
  Adder add_;
  TableTape tape_;
  /// By class.
  std::vector<Recording> recordings_;
  /// By class: how many of its rows have been counted and not yet played.
  std::vector<std::int32_t> uses_;
  /// The classes that have a recording.
  std::vector<columns::Code> recorded_;
};

}  // namespace docfold::mr
