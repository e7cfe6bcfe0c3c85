#include "mr/compiler/folder.h"

#include "mr/compiler/bridge.h"

namespace docfold::mr::compiler {

Folder::Folder(const Program& reducer, Combining combining, unsigned threads, const Interrupt& interrupt)
    : machine_(reducer, interrupt),
      pass_(reducer.pass.value()),
      frame_(reducer.functions[0].frame_size),
      combines_(combining == Combining::Accumulators),
      allowance_(exact_allowance / threads) {
  machine_.folder = this;
}

void Folder::fold(GroupTable& table, GroupTable::Group& group, Value value) {
  if (!pass_.has_body) return;
  table_ = &table;
  group_ = &group;
  frame_[pass_.value_slot] = value;
  try {
    pass_.body(machine_, frame_.data());
  } catch (const Bail&) {
    throw Restart{Combining::None};
  } catch (const Arena::Full&) {
    throw Restart{Combining::None};
  }
}

void Folder::take_slow(std::size_t slot, Accumulator::Kind kind, Value operand, Value name) {
  using Kind = Accumulator::Kind;
  const std::optional<std::string_view> text =
      kind == Kind::Tally ? std::optional(to_text(machine_.arena, name)) : std::nullopt;
  if (!combines_ || kind == Kind::Ordered) {
    // What is not plain would come back from the log as something else.
    require(operand.is(Tag::Number) || is_plain(operand));
    log(slot, operand, text);
  } else if (text) {
    // A name's first entry keeps its place in the order of names, and later operands are added to it where it lies.
    const double number = exact(operand);
    char*& total = table_->note(*group_, static_cast<char>(slot), *text);
    total == nullptr ? void(total = log(slot, Value::number(number), text))
                     : store(total, load<double>(total) + number);
  } else {
    if (!is_plain_number(operand)) throw Restart{Combining::Operands};
    double& best = group_->accumulator(slot);
    if (!(kind == Kind::Minimum ? best <= operand.as_number() : best >= operand.as_number()))
      best = operand.as_number();
  }
}

char* Folder::log(std::size_t slot, Value operand, std::optional<std::string_view> name) {
  entry_.clear();
  entry_.push(static_cast<char>(slot));
  append_tagged(machine_.arena, operand, entry_);
  if (name) entry_.append_sized(*name);
  return table_->append(*group_, entry_.view()) + 2;
}

}  // namespace docfold::mr::compiler
