// Some splits are open at a time, each with a buffer. The reader takes documents from the first one's. When that runs
// dry, all of them fill their buffers at once. A split that ends makes way for the next.
#include "mr/scan/read_ahead.h"

#include <deque>

#include "lib/base/parallel.h"

namespace docfold::mr {
namespace {

using storage::CursorPointer;
using Transformer = std::function<CursorPointer(CursorPointer)>;

constexpr std::size_t buffer_size = 1 << 20;
/// With several splits a thread, a round of filling outlasts the starting of its threads.
constexpr unsigned open_splits_per_thread = 4;

struct OpenSplit {
  std::optional<Splits::Claim> claim;
  CursorPointer documents = nullptr;
  Buffer buffer = {};
  bool has_ended = false;
  /// It is thrown once the documents before it have been read.
  std::exception_ptr error = nullptr;
};

class ReadAheadCursor final : public storage::RecordCursor {
 public:
  ReadAheadCursor(Splits splits, Transformer transform)
      : splits_(std::move(splits)), transform_(std::move(transform)) {}

  bool next() override {
    while (open_.empty() || read_ == open_.front().buffer.size()) {
      if (!advance()) return false;
    }
    record_.value = bson::View(open_.front().buffer.data() + read_).bytes();
    read_ += record_.value.size();
    return true;
  }

 private:
  /// False at the end.
  bool advance() {
    read_ = 0;
    if (!open_.empty()) {
      OpenSplit& first = open_.front();
      first.buffer.clear();
      if (first.error) std::rethrow_exception(first.error);
      if (first.has_ended) open_.pop_front();
      if (!open_.empty() && (open_.front().has_ended || !open_.front().buffer.empty())) return true;
    }
    while (open_.size() < splits_.threads() * (is_first_round_ ? 1 : open_splits_per_thread)) {
      std::optional<Splits::Claim> claim = splits_.take();
      if (!claim) break;
      open_.push_back({std::move(claim)});
    }
    is_first_round_ = false;
    run_tasks(splits_.threads(), open_.size(),
              [this](std::size_t number, unsigned /*worker*/) { fill(open_[number]); });
    return !open_.empty();
  }

  void fill(OpenSplit& split) const {
    try {
      if (split.claim) split.documents = transform_(splits_.open(*std::exchange(split.claim, {})));
      while (!split.has_ended && split.buffer.size() < buffer_size) {
        split.has_ended = !split.documents->next();
        if (!split.has_ended) split.buffer.append(split.documents->record().value);
      }
    } catch (...) {
      split.error = std::current_exception();
      split.has_ended = true;
    }
    if (split.has_ended) split.documents.reset();
  }

  Splits splits_;
  Transformer transform_;
  std::deque<OpenSplit> open_;
  /// How much of the first one's buffer has been given.
  std::size_t read_ = 0;
  /// Many a reader wants only the first few documents.
  bool is_first_round_ = true;
};

}  // namespace

CursorPointer read_ahead(Splits splits, Transformer transform) {
  return std::make_unique<ReadAheadCursor>(std::move(splits), std::move(transform));
}

}  // namespace docfold::mr
