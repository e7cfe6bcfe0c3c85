#include "mr/combine/class_replay.h"

#include <cassert>
#include <cmath>

namespace docfold::mr {
namespace {

std::uint32_t size_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

}  // namespace

ClassReplay::ClassReplay(columns::SlotClasses classes, GroupTable& table, Player player)
    : classes_(std::move(classes)),
      table_(table),
      player_(std::move(player)),
      spills_seen_(table.spills()),
      recordings_(classes_.limit()),
      uses_(classes_.limit(), unrecorded) {}

void ClassReplay::take(std::span<const std::uint32_t> rows, Runner run, BatchRunner run_all) {
  follow_table();
  const columns::Code* class_of = classes_.by_slot().data();
  std::int32_t* uses = uses_.data();
  for (const std::uint32_t row : rows) {
    const columns::Code row_class = class_of[row];
    if (uses[row_class] >= 0) {
      ++uses[row_class];
      continue;
    }
    if (uses[row_class] == run_for_each_row) {
      waiting_.push_back(row);
      continue;
    }
    if (!waiting_.empty()) run_waiting(run_all);
    if (uses[row_class] == unrecorded) {
      record(row, row_class, run);
    } else if (!play_appendices(recordings_[row_class], row)) {
      waiting_.push_back(row);
    }
    if (table_.is_full()) {
      settle();
      table_.spill_if_full();
    }
    follow_table();
  }
  run_waiting(run_all);
}

void ClassReplay::run_waiting(BatchRunner run_all) {
  run_all(waiting_);
  waiting_.clear();
  follow_table();
}

void ClassReplay::record(std::uint32_t row, columns::Code row_class, Runner run) {
  Recording recording{{size_of(tape_.counted)}, {size_of(tape_.additions)}, {size_of(tape_.appendices)}};
  run(row, tape_);
  const std::size_t length = tape_.counted.size() + tape_.additions.size() + tape_.appendices.size();
  if (std::exchange(tape_.holds_for_one_row, false)) {
    uses_[row_class] = run_for_each_row;
    tape_.is_spoilt = true;
  }
  if (std::exchange(tape_.is_spoilt, false) || length > TableTape::longest) {
    tape_.counted.resize(recording.counted.begin);
    tape_.additions.resize(recording.additions.begin);
    tape_.appendices.resize(recording.appendices.begin);
    return;
  }
  recording.counted.end = size_of(tape_.counted);
  recording.additions.end = size_of(tape_.additions);
  recording.appendices.end = size_of(tape_.appendices);
  recordings_[row_class] = recording;
  uses_[row_class] = recording.appendices.begin < recording.appendices.end ? played_in_order : 0;
  recorded_.push_back(row_class);
}

inline bool ClassReplay::play_appendices(Recording& recording, std::uint32_t row) {
  const std::span<const TableTape::Appendix> appendices = recording.appendices.of(std::as_const(tape_.appendices));
  numbers_.clear();
  for (const TableTape::Appendix& appendix : appendices) {
    if (appendix.origin != 0 && std::isnan(numbers_.emplace_back(player_.read(appendix.origin, row)))) return false;
  }
  for (const double* number = numbers_.data(); const TableTape::Appendix& appendix : appendices) {
    if (appendix.origin != 0) {
      player_.pass(appendix, *number++);
    } else {
      table_.append(*appendix.group, appendix.entries);
    }
  }
  ++recording.unsettled;
  return true;
}

void ClassReplay::settle() {
  for (const columns::Code row_class : recorded_) {
    Recording& recording = recordings_[row_class];
    const std::uint32_t times = uses_[row_class] == played_in_order
                                    ? std::exchange(recording.unsettled, 0)
                                    : static_cast<std::uint32_t>(std::exchange(uses_[row_class], 0));
    if (times == 0) continue;
    for (GroupTable::Group* group : recording.counted.of(tape_.counted)) table_.count_emits(*group, times);
    for (const TableTape::Addition& addition : recording.additions.of(tape_.additions)) player_.add(addition, times);
  }
}

void ClassReplay::follow_table() {
  if (spills_seen_ == table_.spills()) return;
  spills_seen_ = table_.spills();
  for (const columns::Code row_class : recorded_) {
    assert(uses_[row_class] <= 0 && recordings_[row_class].unsettled == 0 &&
           "counted rows are settled before the table spills");
    uses_[row_class] = unrecorded;
  }
  recorded_.clear();
  tape_ = {};
}

}  // namespace docfold::mr
