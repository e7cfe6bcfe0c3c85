#include "mr/view/stages.h"

#include "lib/bson/builder.h"
#include "mr/job/failure.h"

namespace docfold::mr::view {
namespace {

/// A summary that is not much shorter than its block would save nothing.
constexpr std::size_t least_gain = 4;

/// A group's values are joined in at most this share of the memory limit. Beyond that, they are read a second time.
constexpr std::size_t share_for_joining = 16;

void add_values(std::string_view block, ViewJob::Reducer reducer, ListedValues& values) {
  for_each_entry(block, [&](const ListEntry& entry) {
    const EmittedRow row(entry);
    if (reducer != ViewJob::Reducer::OfRows) return values.add(row.value);
    const auto push_all = [&](bson::Builder& items) { items.push(row.key).push(row.id).push(row.value); };
    values.add(bson::make_value(bson::array(push_all)).get());
  });
}

bson::Type write_defined(Buffer& out, bson::ValueView value) {
  if (!value.is_container()) return value.is_nullish() ? bson::Type::Null : bson::write(out, value);
  bson::Builder container(out);
  for (const bson::Element& element : value.as_document()) {
    if (value.is(bson::Type::Array) || !element.value.is(bson::Type::Undefined))
      container.add(element.name, [&](Buffer& to) { return write_defined(to, element.value); });
  }
  container.finish();
  return value.type();
}

void append_emitted(Buffer& out, bson::ValueView value, bool drops_undefined) {
  if (!drops_undefined) return bson::append_tagged(out, value);
  const std::size_t tag = out.size();
  out.push(0);
  const bson::Type type = write_defined(out, value);
  out.data()[tag] = static_cast<char>(type);
}

/// The values in a log of entries.
class BareValues final : public Log {
 public:
  BareValues(Log& blocks, ViewJob::Reducer reducer, std::uint64_t count)
      : blocks_(blocks), reducer_(reducer), count_(count) {
    rewind();
  }

  std::uint64_t count() const override { return count_; }
  std::string_view next_block() override {
    ListedValues& values = std::exchange(at_start_, false) ? first_ : later_;
    values.clear();
    add_values(blocks_.next_block(), reducer_, values);
    return values.next_block();
  }
  void rewind() override {
    blocks_.rewind();
    at_start_ = true;
  }
  bool is_listed() const override { return true; }

 private:
  Log& blocks_;
  ViewJob::Reducer reducer_;
  std::uint64_t count_;
  bool at_start_ = true;
  ListedValues first_;
  ListedValues later_;
};

}  // namespace

EmittedRow::EmittedRow(const ListEntry& entry) {
  const char* at = entry.content.data();
  key = bson::take_tagged(at);
  value = bson::take_tagged(at);
  id = bson::load_tagged(at);
}

Summary::Summary(const ListEntry& entry) {
  const char* at = entry.content.data();
  key = bson::take_tagged(at);
  count = take_varint(at);
  log = {at, entry.content.end()};
}

bson::ValueView first_key(std::string_view block) {
  const char* at = block.data();
  return bson::load_tagged(take_entry(at).content.data());
}

BlockPlace::BlockPlace(const storage::Record& record)
    : encoded_key(record.key.substr(0, bson::key_of(first_key(record.value)).size())),
      level(static_cast<unsigned char>(record.key[encoded_key.size()])),
      is_open(record.key.substr(encoded_key.size() + 1) == open_bound) {}

void EntryMapper::map(bson::View document, Buffer& emitted,
                      FunctionRef<void(bson::ValueView, std::string_view, const ListEntry&)> visit) {
  const std::span pairs = worker_.list_emits(document);
  if (pairs.empty()) return;
  id_key_.clear();
  keys_.clear();
  bson::append_key(id_key_, document.front().value);
  for (const ScriptWorker::Pair& pair : pairs) {
    content_.clear();
    append_emitted(content_, pair.key, job_.drops_undefined);
    append_emitted(content_, pair.value, job_.drops_undefined);
    bson::append_tagged(content_, document.front().value);
    const bson::ValueView key = bson::load_tagged(content_.data());
    try {
      if (!key.is(bson::Type::Array)) check_storable_key(key);
    } catch (const Error&) {
      fail_on_document("map", document);
    }
    encoded_key_.clear();
    bson::append_key(encoded_key_, key);
    keys_.append_sized(encoded_key_.view());
    entry_.clear();
    visit(key, encoded_key_.view(), append_entry(entry_, id_key_.view(), content_.view()));
  }
  append_entry(emitted, id_key_.view(), keys_.view());
}

void EntryReducer::summarize(unsigned level, std::string_view bound, std::string_view block, Buffer& summaries) {
  ListedValues values;
  bool may_fold = level < EmitCollector::most_summary_levels;
  if (level == 0) {
    add_values(block, job_.reducer, values);
  } else {
    for_each_entry(block, [&](const ListEntry& entry) {
      const Summary part(entry);
      values.add_folded(part.log, part.count);
      may_fold &= !part.log.empty();
    });
  }
  Buffer summary;
  bson::append_tagged(summary, first_key(block));
  summary.append_varint(values.count());
  const std::size_t head = summary.size();
  if (may_fold &&
      (!worker_.collector().summarize(values, summary) || summary.size() > head + block.size() / least_gain))
    summary.truncate(head);
  append_entry(summaries, bound, summary.view());
}

void EntryReducer::count(bson::ValueView key, std::uint64_t values) {
  if (count_ == 0) {
    key_.clear();
    bson::append_tagged(key_, key);
  }
  count_ += values;
  is_joined_ &= joined_.bytes() <= job_.job.resources.memory_limit / share_for_joining;
}

void EntryReducer::add_summary(const Summary& summary) {
  count(summary.key, summary.count);
  is_joined_ &= !summary.log.empty();
  if (is_joined_) joined_.add_folded(summary.log, summary.count);
}

void EntryReducer::add_block(std::string_view block) {
  if (block.empty()) return;
  std::uint64_t values = 0;
  for_each_entry(block, [&](const ListEntry& /*entry*/) { ++values; });
  count(first_key(block), values);
  if (is_joined_) add_values(block, job_.reducer, joined_);
}

bson::View EntryReducer::reduce(bson::ValueView key, Log& blocks) {
  if (job_.reducer == ViewJob::Reducer::None) {
    document_.clear();
    return bson::Builder(document_).add("_id", key).add("count", static_cast<double>(count_)).finish();
  }
  try {
    if (is_joined_) return reducer_.write_document(key, joined_, document_);
  } catch (const Restart&) {
    // The values will have to do.
  }
  BareValues values(blocks, job_.reducer, count_);
  return reducer_.write_document(key, values, document_);
}

std::optional<bson::View> EntryReducer::finish(Log& blocks, bson::ValueView key) {
  if (count_ == 0) return std::nullopt;
  const bson::View document = reduce(key ? key : bson::load_tagged(key_.data()), blocks);
  count_ = 0;
  joined_.clear();
  is_joined_ = true;
  return document;
}

}  // namespace docfold::mr::view
