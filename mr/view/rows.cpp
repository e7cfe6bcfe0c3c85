#include "mr/view/rows.h"

#include <algorithm>

#include "lib/bson/builder.h"
#include "mr/view/stored_rows.h"

namespace docfold::mr::view {
namespace {

using bson::Type;
using bson::ValueView;
using storage::Direction;

/// From a view's document.
std::string_view write_row(bson::View document, Buffer& row) {
  row.clear();
  return bson::Builder(row).add("key", document["_id"]).add("value", document["value"]).finish().bytes();
}

class EmittedRowCursor final : public storage::RecordCursor {
 public:
  EmittedRowCursor(const storage::Reader& reader, const RowRequest& request)
      : reader_(reader),
        request_(request),
        source_(reader.find(request.view->view->source)),
        records_(KeyChoice{request.ranges}.scan(reader, request.view->view->values, request.direction)) {}

  bool next() override {
    while (waiting_.empty()) {
      if (!records_->next()) return false;
      if (BlockPlace(records_->record()).level > 0) continue;
      for_each_entry(records_->record().value, [&](const ListEntry& entry) { waiting_.push_back(entry); });
      if (request_.direction == Direction::Forward) std::ranges::reverse(waiting_);
    }
    const EmittedRow emitted(waiting_.back());
    waiting_.pop_back();
    row_.clear();
    bson::Builder row(row_);
    row.add("key", emitted.key).add("id", emitted.id);
    row.add("value", emitted.value.is_nullish() ? ValueView(Type::Null) : emitted.value);
    if (request_.documents != RowRequest::Documents::None) row.add("doc", document_for(emitted));
    record_.value = row.finish().bytes();
    return true;
  }

 private:
  /// Null if it has gone.
  ValueView document_for(const EmittedRow& emitted) {
    const bool may_link = request_.documents == RowRequest::Documents::Linked && emitted.value.is(Type::Document);
    const ValueView link = may_link ? emitted.value.as_document()["_id"] : ValueView();
    if (!source_ || !reader_.get(source_->id, bson::key_of(link.is_nullish() ? emitted.id : link), document_))
      return ValueView(Type::Null);
    return bson::View(document_.data()).value();
  }

  const storage::Reader& reader_;
  const RowRequest& request_;
  storage::CollectionPointer source_;
  storage::CursorPointer records_;
  /// The rest of the current block, with the next entry last.
  std::vector<ListEntry> waiting_;
  Buffer row_;
  std::string document_;
};

/// The view's documents say where each run starts. It reduces that run, and seeks past it.
class RollUpCursor final : public storage::RecordCursor {
 public:
  RollUpCursor(const storage::Reader& reader, const RowRequest& request, ViewJob job, std::uint64_t level)
      : reader_(reader), request_(request), job_(std::move(job)), level_(level), unread_{request.ranges} {}

  bool next() override {
    if (!documents_) documents_ = unread_.scan(reader_, request_.view->id, request_.direction);
    if (!documents_->next()) return false;
    const ValueView key = documents_->document().front().value;
    if (level_ == 0) {
      reduce(ValueView(Type::Null), {});
      unread_.ranges = {};
    } else if (key.is(Type::Array) && key.as_document().count() >= level_) {
      reduce_from(key.as_document());
    } else {
      record_.value = write_row(documents_->document(), row_);
      return true;
    }
    documents_.reset();
    return true;
  }

 private:
  void reduce_from(bson::View first) {
    const bson::OwnedValue key = bson::make_value(bson::array([&](bson::Builder& items) {
      for (const bson::Element& item : first) {
        if (items.count() < level_) items.push(item.value);
      }
    }));
    std::string prefix = bson::key_of(key.get());
    prefix.pop_back();  // which closes the array
    const bson::KeyRange run = bson::KeyRange::with_prefix(std::move(prefix));
    reduce(key.get(), run);
    unread_.within =
        request_.direction == Direction::Forward ? bson::KeyRange{run.end, ""} : bson::KeyRange{"", run.begin};
  }

  void reduce(ValueView key, const bson::KeyRange& run) {
    const std::optional<bson::View> document = reduce_stored(
        reader_, request_.view->view->values, {request_.ranges, run}, reducer_, job_.job.resources.interrupt, key);
    record_.value = write_row(document.value(), row_);
  }

  const storage::Reader& reader_;
  const RowRequest& request_;
  ViewJob job_;
  std::uint64_t level_;
  ScriptWorker worker_{*job_.program, job_.job.resources};
  EntryReducer reducer_{job_, worker_};
  KeyChoice unread_;
  storage::CursorPointer documents_;
  Buffer row_;
};

}  // namespace

storage::CursorPointer emitted_rows(const storage::Reader& reader, const RowRequest& request) {
  return std::make_unique<EmittedRowCursor>(reader, request);
}

storage::CursorPointer reduced_rows(const storage::Reader& reader, const RowRequest& request) {
  return storage::make_cursor([documents = KeyChoice{request.ranges}.scan(reader, request.view->id, request.direction),
                               row = Buffer()](storage::Record& record) mutable {
    if (!documents->next()) return false;
    record.value = write_row(documents->document(), row);
    return true;
  });
}

storage::CursorPointer rolled_up_rows(const storage::Reader& reader, const RowRequest& request, ViewJob job,
                                      std::uint64_t level) {
  return std::make_unique<RollUpCursor>(reader, request, std::move(job), level);
}

}  // namespace docfold::mr::view
