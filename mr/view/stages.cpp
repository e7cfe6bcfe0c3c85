#include "mr/view/stages.h"

#include "mr/job/failure.h"

namespace docfold::mr::view {
namespace {

/// A summary that is not much shorter than its block would save nothing.
constexpr std::size_t least_gain = 4;

/// An entry's content is the key, tagged, as it was emitted, and then the value.
std::pair<bson::ValueView, bson::ValueView> pair_in(const ListEntry& entry) {
  const char* at = entry.content.data();
  const bson::ValueView key = bson::take_tagged(at);
  return {key, bson::load_tagged(at)};
}

void add_values(std::string_view block, ListedValues& values) {
  for_each_entry(block, [&](const ListEntry& entry) { values.add(pair_in(entry).second); });
}

bson::ValueView first_key(std::string_view block) {
  const char* at = block.data();
  return pair_in(take_entry(at)).first;
}

/// The values in a log of entries.
class BareValues final : public Log {
 public:
  BareValues(Log& blocks, std::uint64_t count) : blocks_(blocks), count_(count) { rewind(); }

  std::uint64_t count() const override { return count_; }
  std::string_view next_block() override {
    ListedValues& values = std::exchange(at_start_, false) ? first_ : later_;
    values.clear();
    add_values(blocks_.next_block(), values);
    return values.next_block();
  }
  void rewind() override {
    blocks_.rewind();
    at_start_ = true;
  }
  bool is_listed() const override { return true; }

 private:
  Log& blocks_;
  std::uint64_t count_;
  bool at_start_ = true;
  ListedValues first_;
  ListedValues later_;
};

}  // namespace

void EntryMapper::map(bson::View document, Buffer& emitted,
                      FunctionRef<void(bson::ValueView, std::string_view, const ListEntry&)> visit) {
  for (Buffer* buffer : {&pairs_, &id_key_, &keys_}) buffer->clear();
  worker_.list_emits(document, pairs_);
  if (pairs_.empty()) return;
  bson::append_key(id_key_, document.front().value);
  for (const char* at = pairs_.data(); at != pairs_.view().end();) {
    const char* pair = at;
    const bson::ValueView key = bson::take_tagged(at);
    bson::take_tagged(at);
    try {
      check_storable_key(key);
    } catch (const Error&) {
      fail_on_document("map", document);
    }
    encoded_key_.clear();
    bson::append_key(encoded_key_, key);
    keys_.append_sized(encoded_key_.view());
    entry_.clear();
    visit(key, encoded_key_.view(), append_entry(entry_, id_key_.view(), {pair, at}));
  }
  append_entry(emitted, id_key_.view(), keys_.view());
}

std::string EntryReducer::summarize(std::string_view block) {
  ListedValues values;
  add_values(block, values);
  Buffer summary;
  summary.append_varint(values.count());
  bson::append_tagged(summary, first_key(block));
  const std::size_t head = summary.size();
  if (!worker_.collector().summarize(values, summary) || summary.size() > head + block.size() / least_gain)
    summary.truncate(head);
  return std::string(summary.view());
}

void EntryReducer::add_summary(std::string_view summary) {
  const char* at = summary.data();
  const std::uint64_t count = take_varint(at);
  const bson::ValueView key = bson::take_tagged(at);
  if (joined_.count() == 0) {
    key_.clear();
    bson::append_tagged(key_, key);
  }
  all_folded_ &= at != summary.end();
  joined_.add_folded({at, summary.end()}, count);
}

std::optional<bson::View> EntryReducer::finish_key(std::string_view open_block, Log& blocks) {
  if (joined_.count() == 0 && open_block.empty()) return std::nullopt;
  const bson::ValueView key = joined_.count() == 0 ? first_key(open_block) : bson::load_tagged(key_.data());
  add_values(open_block, joined_);
  std::optional<bson::View> document;
  try {
    if (all_folded_) document = reducer_.write_document(key, joined_, document_);
  } catch (const Restart&) {
    // The values will have to do.
  }
  if (!document) {
    BareValues values(blocks, joined_.count());
    document = reducer_.write_document(key, values, document_);
  }
  joined_.clear();
  all_folded_ = true;
  return document;
}

}  // namespace docfold::mr::view
