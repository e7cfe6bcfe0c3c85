#include "mr/view/blocks.h"

#include "mr/shuffle/log.h"

namespace docfold::mr::view {
namespace {

/// A slot, a type, a length and a subtype.
constexpr std::size_t header_size = 7;

}  // namespace

ListEntry append_entry(Buffer& block, std::string_view id_key, std::string_view content) {
  const std::size_t start = block.size();
  block.extend(header_size);
  block.append_sized(id_key);
  block.append(content);
  char* header = block.data() + start;
  header[0] = value_slot;
  header[1] = static_cast<char>(bson::Type::Binary);
  store(header + 2, static_cast<std::uint32_t>(block.size() - start - header_size));
  header[6] = 0;
  const char* at = header;
  return take_entry(at);
}

ListEntry take_entry(const char*& at) {
  const std::string_view bytes(at, header_size + load<std::uint32_t>(at + 2));
  at += header_size;
  const std::string_view id_key = take_sized(at);
  at = bytes.end();
  return {id_key, {id_key.end(), bytes.end()}, bytes};
}

void BlockCutter::add(const ListEntry& entry, BlockSink sink) {
  if (block_.size() >= block_size_.bytes && entries_ >= block_size_.entries && entry.id_key != last_id_key()) {
    sink(last_id_key(), block_.view());
    clear();
  }
  ++entries_;
  last_entry_ = block_.size();
  block_.append(entry.bytes);
}

void BlockCutter::clear() {
  block_.clear();
  entries_ = 0;
}

std::string_view BlockCutter::last_id_key() const {
  const char* at = block_.data() + last_entry_;
  return take_entry(at).id_key;
}

void BlockList::replace(std::span<const Replacement> replacements, BlockSink sink,
                        FunctionRef<void(const ListEntry&)> removed) const {
  Buffer merged;
  for (auto next = replacements.begin(); next != replacements.end(); merged.clear()) {
    storage::CursorPointer found =
        transaction.scan(range, {prefix + next->id_key, prefix + std::string(open_bound) + '\0'});
    const bool exists = found->next();
    const std::string bound(exists ? found->record().key.substr(prefix.size()) : open_bound);
    const auto take_up_to = [&](std::string_view id_key) {
      for (; next != replacements.end() && next->id_key <= id_key; ++next) merged.append(next->entries.view());
    };
    for_each_entry(exists ? found->record().value : "", [&](const ListEntry& entry) {
      take_up_to(entry.id_key);
      const bool is_replaced = next != replacements.begin() && std::prev(next)->id_key == entry.id_key;
      if (is_replaced) return removed(entry);
      merged.append(entry.bytes);
    });
    take_up_to(bound);
    found.reset();  // the sink writes

    // A block grows to twice its size before it is cut, or each insertion into a full one would leave a sliver.
    BlockCutter cutter(merged.size() < 2 * block_size.bytes ? BlockSize{SIZE_MAX} : block_size);
    for_each_entry(merged.view(), [&](const ListEntry& entry) { cutter.add(entry, sink); });
    sink(bound, cutter.rest());
  }
}

}  // namespace docfold::mr::view
