#pragma once

#include <algorithm>

#include "mr/job/script_program.h"
#include "mr/runtime/machine.h"

namespace docfold::mr {

/// One thread's machine for one of a job's functions, if that is compiled. A function that mostly bails is no longer
/// tried, but for now and then, since the data may change.
class CompiledTier {
 public:
  /// `code` is null if the function is not compiled. `repeated` counts the calls that are left to Duktape.
  CompiledTier(const runtime::Executable* code, std::atomic<std::uint64_t>& repeated, const Interrupt& interrupt)
      : repeated_(repeated) {
    if (code != nullptr) machine_.emplace(*code, interrupt);
  }
  CompiledTier(const ScriptProgram& program, Role role, const Interrupt& interrupt)
      : CompiledTier(program.compiled(role), program.repeated(role), interrupt) {}

  /// Null if the function is not compiled.
  runtime::Machine* machine() { return machine_ ? &*machine_ : nullptr; }

  /// Emits are held back until there are enough for their cache misses to overlap.
  bool has_room_for_emits() const {
    return machine_ && machine_->emits.size() < most_held_emits && machine_->arena.used() < most_held_bytes;
  }
  static constexpr std::size_t most_held_emits = 32;
  static constexpr std::size_t most_held_bytes = 16 << 10;

  /// Whether `call(machine)` ran to its end. If not, it has emitted nothing, and Duktape has to make the call.
  bool try_call(const auto& call) {
    if (!machine_) return false;
    if (bail_debt_ < most_debt || ++skipped_ % retry_interval == 0) {
      const std::size_t earlier_emits = machine_->emits.size();
      try {
        call(*machine_);
        bail_debt_ = std::clamp(bail_debt_ - 1, 0, most_debt - 1);
        return true;
      } catch (const runtime::Bail&) {
        forget_call(earlier_emits);
      } catch (const Arena::Full&) {
        forget_call(earlier_emits);
      }
    }
    ++repeated_;
    return false;
  }

 private:
  /// A bail costs about as much as this many calls gain by being compiled.
  static constexpr int cost_of_bail = 3;
  static constexpr int most_debt = 1000;
  static constexpr unsigned retry_interval = 64;

  void forget_call(std::size_t earlier_emits) {
    bail_debt_ += cost_of_bail;
    machine_->emits.resize(earlier_emits);
    if (earlier_emits == 0) machine_->reset();
  }

  std::optional<runtime::Machine> machine_;
  std::atomic<std::uint64_t>& repeated_;
  /// What bails have cost, less what successes have gained since.
  int bail_debt_ = 0;
  unsigned skipped_ = 0;
};

}  // namespace docfold::mr
