#pragma once

#include "mr/compiler/folder.h"
#include "mr/script/script_program.h"

namespace docfold::mr {

/// One thread's two tiers. The Duktape heap is made only if some call needs it.
class ScriptWorker final : public Worker {
 public:
  ScriptWorker(ScriptProgram& program, const storage::Resources& resources);

  void map(bson::View document, GroupTable& table) override;
  void flush(GroupTable& table) override;
  void reduce(bson::Value key, Log& values, Buffer& result) override;
  void finalize(bson::Value key, bson::Value value, Buffer& result) override;

  /// Maps a document, and appends a tagged key and a tagged value for each emit.
  void list_emits(bson::View document, Buffer& pairs);
  /// Appends the log that a table would hold after these values of one key. False unless a fold combines them.
  bool accumulate(Log& values, Buffer& log);

 private:
  /// One function on both tiers.
  struct Tiers {
    ScriptProgram::Function* function = nullptr;
    std::optional<compiler::Machine> machine;
    js::Heap::Function on_heap{};
    /// Rises with each bail and falls with each success. A function that mostly bails is no longer tried.
    int trouble = 0;
    unsigned skipped = 0;
  };

  /// Whether `call(machine)` ran to its end. If not, it has emitted nothing.
  bool try_compiled(Tiers& tiers, const auto& call);
  js::Heap& heap();
  /// If the call could affect another, this throws Restart, or Error where the job cannot start again.
  void on_duktape(FunctionRef<void(js::Heap&)> call);
  std::span<compiler::Machine::Emit> map_on_duktape(bson::View document);
  void take_all(std::span<compiler::Machine::Emit> emits, GroupTable& table);
  void take(const compiler::Machine::Emit& emit, std::string_view encoded_key, GroupTable& table);

  ScriptProgram& program_;
  Interrupt interrupt_;
  Tiers map_;
  Tiers reduce_;
  Tiers finalize_;
  std::optional<compiler::Folder> folder_;
  std::optional<js::Heap> heap_;
  /// For the parts of an emitted value that are unpacked only to be written.
  Arena unpacked_;
  Buffer emitted_;
  std::vector<compiler::Machine::Emit> emits_;
  Buffer keys_;
  Buffer bytes_;
};

}  // namespace docfold::mr
