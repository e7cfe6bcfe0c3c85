// A key's records arrive as all of its heads, and then all of its chunks, each in input order. The heads are copied,
// and then merged with the chunks as those are read: a head's entries go before the chunks of the same split and table.
#include "mr/shuffle/group_reader.h"

#include "mr/shuffle/group_table.h"

namespace docfold::mr {
namespace {

/// A log up to this size is joined into one block, and can be read again without going back to the runs.
constexpr std::size_t first_block_size = 256 << 10;

}  // namespace

GroupReader::GroupReader(const storage::RunSet& runs, bson::KeyRange range) : runs_(runs), range_(std::move(range)) {
  open();
}

void GroupReader::open() {
  records_ = runs_.open(range_);
  more_ = records_->next();
  on_key_ = given_ = false;
}

void GroupReader::advance() {
  more_ = records_->next();
  on_key_ = more_ && same_bytes(records_->record().key, key_.view());
  given_ = false;
}

bool GroupReader::next_key() {
  while (on_key_) advance();
  if (!more_) return false;
  load_key();
  return true;
}

void GroupReader::load_key() {
  const storage::Record& record = records_->record();
  key_.assign(record.key);
  count_ = 0;
  heads_.clear();
  head_list_.clear();
  do {
    const char* at = record.value.data();
    count_ += take_varint(at);
    const bson::ValueView form = bson::take_tagged(at);
    if (head_list_.empty()) bson::append_tagged(heads_, form);
    const std::size_t begin = heads_.size();
    heads_.append({at, record.value.end()});
    head_list_.push_back({record.order, begin, heads_.size()});
    advance();
  } while (on_key_ && (record.order & chunk_order_bit) == 0);

  first_block_read_ = read_further_ = false;
  if (!on_key_) {
    next_head_ = head_list_.size();
    first_block_ = heads_.view(head_list_.front().begin);
    return;
  }
  next_head_ = 0;
  joined_.clear();
  while (joined_.size() < first_block_size) {
    const std::string_view piece = next_piece();
    if (piece.empty()) break;
    joined_.append(piece);
  }
  first_block_ = joined_.view();
}

std::string_view GroupReader::next_piece() {
  if (given_) advance();
  if (next_head_ < head_list_.size()) {
    const Head& head = head_list_[next_head_];
    if (!on_key_ || (head.order | chunk_order_bit) <= records_->record().order) {
      ++next_head_;
      return {heads_.data() + head.begin, head.end - head.begin};
    }
  }
  given_ = on_key_;
  return on_key_ ? records_->record().value : std::string_view();
}

std::string_view GroupReader::next_block() {
  if (!std::exchange(first_block_read_, true)) return first_block_;
  const std::string_view piece = next_piece();
  read_further_ |= !piece.empty();
  return piece;
}

void GroupReader::rewind() {
  first_block_read_ = false;
  if (!read_further_) return;
  range_.begin = key_.view();
  open();
  load_key();
}

}  // namespace docfold::mr
