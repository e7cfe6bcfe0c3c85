#include "mr/combine/class_replay.h"

#include <cassert>
#include <cmath>

namespace docfold::mr {
namespace {

std::uint32_t size_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

}  // namespace

ClassReplay::ClassReplay(columns::SlotClasses classes, GroupTable& table, Adder add)
    : classes_(std::move(classes)),
      table_(table),
      add_(std::move(add)),
      recordings_(classes_.limit()),
      uses_(classes_.limit(), unrecorded) {
  table_.before_spilling([this] { settle(); });
}

void ClassReplay::take(std::span<const std::uint32_t> rows, Runner run) {
  const columns::Code* class_of = classes_.by_slot().data();
  std::int32_t* uses = uses_.data();
  for (const std::uint32_t row : rows) {
    const columns::Code row_class = class_of[row];
    if (uses[row_class] >= 0) {
      ++uses[row_class];
      continue;
    }
    if (uses[row_class] == unrecorded) {
      record(row, row_class, run);
    } else {
      play_appendices(recordings_[row_class]);
    }
    table_.spill_if_full();
  }
}

void ClassReplay::record(std::uint32_t row, columns::Code row_class, Runner run) {
  Recording recording{{size_of(tape_.counted)}, {size_of(tape_.additions)}, {size_of(tape_.appendices)}};
  const std::size_t spills = table_.spills();
  run(row, tape_);
  if (table_.spills() != spills) {
    tape_ = {};
    return;
  }
  const std::size_t length = tape_.counted.size() + tape_.additions.size() + tape_.appendices.size();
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

inline void ClassReplay::play_appendices(Recording& recording) {
  for (const TableTape::Appendix& appendix : recording.appendices.of(tape_.appendices))
    table_.append(*appendix.group, appendix.entries);
  ++recording.unsettled;
}

void ClassReplay::finish() {
  settle();
  table_.before_spilling({});
}

void ClassReplay::settle() {
  for (const columns::Code row_class : recorded_) {
    const Recording& recording = recordings_[row_class];
    const std::int32_t uses = std::exchange(uses_[row_class], unrecorded);
    const std::uint32_t times = uses == played_in_order ? recording.unsettled : static_cast<std::uint32_t>(uses);
    if (times == 0) continue;
    for (GroupTable::Group* group : recording.counted.of(tape_.counted)) table_.count_emits(*group, times);
    for (const TableTape::Addition& addition : recording.additions.of(tape_.additions)) add_(addition, times);
  }
  recorded_.clear();
  tape_ = {};
}

}  // namespace docfold::mr
