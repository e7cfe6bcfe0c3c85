#include <map>

#include "mr/view/stages.h"
#include "mr/view/view.h"
#include "storage/document_writer.h"

namespace docfold::mr::view {
namespace {

/// A catch-up is one batch in memory. One that outgrows this share of the memory limit gives way to a build.
constexpr std::size_t share_of_memory = 4;

/// All the blocks of one key.
class StoredBlocks final : public Log {
 public:
  explicit StoredBlocks(const BlockList& list) : list_(list) {}

  std::uint64_t count() const override { return 0; }
  std::string_view next_block() override {
    if (!blocks_) blocks_ = list_.transaction.scan(list_.range, bson::KeyRange::with_prefix(list_.prefix));
    at_end_ = at_end_ || !blocks_->next();
    return at_end_ ? std::string_view() : blocks_->record().value;
  }
  void rewind() override {
    blocks_.reset();
    at_end_ = false;
  }

 private:
  const BlockList& list_;
  storage::CursorPointer blocks_;
  bool at_end_ = false;
};

class CatchUp {
 public:
  struct TooLarge {};

  CatchUp(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view, const Job& job,
          ScriptProgram& program)
      : upkeep_(upkeep), view_(view), job_(job), program_(program), worker_(program, job.resources) {}

  void run(const storage::Snapshot& snapshot, storage::RangeId source, std::span<const std::string> id_keys) {
    forget_old_emits(map_changed(snapshot, source, id_keys));
    EntryReducer reducer(job_, program_, worker_);
    storage::DocumentWriter writer(upkeep_, view_.name);
    for (const auto& [key, by_id] : touched_) {
      job_.resources.interrupt.check();
      std::vector<Replacement> replacements;
      for (const auto& [id_key, entries] : by_id) replacements.push_back({id_key, entries});
      const BlockList list{upkeep_, view_.view->values, key + blocks_tag, values_block_size};
      replace_values(list, key, replacements, reducer);
      write_document(key, reduce(list, key, reducer), writer);
    }
  }

 private:
  void spend(std::size_t bytes) {
    if ((spent_ += bytes + 100) > job_.resources.memory_limit / share_of_memory) throw TooLarge{};
  }

  void store(storage::RangeId range, const std::string& key, std::string_view bytes) {
    spend(bytes.size());
    if (bytes.empty()) return upkeep_.erase(range, key);
    upkeep_.put(range, key, bytes);
  }

  /// Returns the documents' new entries in `emitted`.
  std::vector<Replacement> map_changed(const storage::Snapshot& snapshot, storage::RangeId source,
                                       std::span<const std::string> id_keys) {
    EntryMapper mapper(worker_);
    std::vector<Replacement> emitted;
    std::string document;
    for (const std::string& id_key : id_keys) {
      job_.resources.interrupt.check();
      Buffer& keys = emitted.emplace_back(Replacement{id_key}).entries;
      if (!snapshot.get(source, id_key, document) || !job_.input.query.filter.matches(bson::View(document.data())))
        continue;
      mapper.map(bson::View(document.data()), keys,
                 [&](bson::ValueView /*key*/, std::string_view key, const ListEntry& entry) {
                   spend(entry.bytes.size());
                   touched_[std::string(key)][id_key].append(entry.bytes);
                 });
    }
    return emitted;
  }

  void forget_old_emits(const std::vector<Replacement>& emitted) {
    const BlockList list{upkeep_, view_.view->emitted, "", emitted_block_size};
    const auto write = [&](std::string_view bound, std::string_view block) {
      store(list.range, std::string(bound), block);
    };
    list.replace(emitted, write, [&](const ListEntry& old) {
      spend(old.bytes.size());
      for (const char* at = old.content.begin(); at != old.content.end();)
        touched_[std::string(take_sized(at))].try_emplace(std::string(old.id_key));
    });
  }

  void replace_values(const BlockList& list, const std::string& key, std::span<const Replacement> replacements,
                      EntryReducer& reducer) {
    const auto write = [&](std::string_view bound, std::string_view block) {
      store(list.range, list.prefix + std::string(bound), block);
      if (bound != open_bound)
        store(list.range, key + summaries_tag + std::string(bound), block.empty() ? "" : reducer.summarize(block));
    };
    list.replace(replacements, write, [](const ListEntry& /*old*/) {});
  }

  std::optional<bson::View> reduce(const BlockList& list, const std::string& key, EntryReducer& reducer) const {
    const bson::KeyRange rest{list.prefix + std::string(open_bound), bson::KeyRange::with_prefix(key).end};
    std::string open_block;
    for (const storage::CursorPointer cursor = upkeep_.scan(list.range, rest); cursor->next();) {
      const storage::Record& record = cursor->record();
      if (record.key == rest.begin) {
        open_block = record.value;
      } else {
        reducer.add_summary(record.value);
      }
    }
    StoredBlocks blocks(list);
    return reducer.finish_key(open_block, blocks);
  }

  void write_document(const std::string& key, std::optional<bson::View> after, storage::DocumentWriter& writer) {
    std::string before;
    const bool existed = upkeep_.get(view_.id, key, before);
    if (after ? existed && after->bytes() == before : !existed) return;
    spend(after ? after->bytes().size() : 0);
    writer.apply({existed ? std::optional(bson::View(before.data())) : std::nullopt, after});
  }

  storage::WriteTransaction& upkeep_;
  const storage::CollectionEntry& view_;
  const Job& job_;
  const ScriptProgram& program_;
  ScriptWorker worker_;
  std::size_t spent_ = 0;
  /// By key and then by `_id`: the entries that the key's list is to have.
  std::map<std::string, std::map<std::string, Buffer>> touched_;
};

}  // namespace

bool catch_up(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view,
              const storage::Snapshot& snapshot, const Job& job, ScriptProgram& program) {
  const std::optional<Basis> old = Basis::of_view(snapshot, view);
  const Basis now = Basis::of_source(snapshot, view.view->source);
  if (!old || old->source != now.source || old->surroundings != now.surroundings) return false;
  const auto changed = storage::changed_since(snapshot, *snapshot.require(view.view->source), old->position);
  if (!changed) return false;
  try {
    CatchUp(upkeep, view, job, program).run(snapshot, now.source, *changed);
  } catch (const CatchUp::TooLarge&) {
    return false;
  }
  now.record(upkeep, view);
  return true;
}

}  // namespace docfold::mr::view
