#pragma once

#include <vector>

#include "mr/shuffle/group_table.h"

namespace docfold::mr {

/// What some emits did to groups that were in a table already, so that the same emits can be made again without running
/// the code that made them. Minima and maxima are left out, since a repeat cannot change them. It points into the
/// table, and so holds until that next spills.
struct TableTape {
  /// A tape is not counted against the memory limit, so it has at most this many entries.
  static constexpr std::size_t longest = 1 << 17;

  struct Addition {
    /// A double, at any alignment.
    char* total;
    double operand;

    void repeat(std::uint32_t times) const { store(total, load<double>(total) + operand * times); }
  };
  /// Entries that have to be appended for each row in turn.
  struct Appendix {
    GroupTable::Group* group;
    std::string_view entries;
  };

  /// One for each emit.
  std::vector<GroupTable::Group*> counted;
  std::vector<Addition> additions;
  std::vector<Appendix> appendices;
  /// Set by an emit that did what a tape cannot repeat, such as making a new group.
  bool is_spoilt = false;
};

}  // namespace docfold::mr
