#include "api/operations/watch.h"
#include "api/public/handle.h"

namespace docfold {

struct detail::Watch {
  std::shared_ptr<api::Instance> instance;
  api::FeedReader reader;
};

namespace {

using detail::require_handle;

std::shared_ptr<detail::Watch> start_watch(const detail::Handle& handle, std::optional<std::string_view> collection,
                                           const std::vector<Document>& pipeline, const WatchOptions& options) {
  Document stage{{"fullDocument", options.full_document ? "updateLookup" : "default"}};
  if (!options.start_after.empty()) stage.set("startAfter", options.start_after);
  const Value stages = Array(pipeline.begin(), pipeline.end());
  api::FeedReader reader(handle.context(), handle.database, collection, Access::view(stage),
                         Access::instruction(stages, "the pipeline").as_document());
  return std::make_shared<detail::Watch>(detail::Watch{handle.instance, std::move(reader)});
}

}  // namespace

ChangeStream Collection::watch(const std::vector<Document>& pipeline, const WatchOptions& options) const {
  return ChangeStream(start_watch(*target().handle, name(), pipeline, options));
}

ChangeStream Database::watch(const std::vector<Document>& pipeline, const WatchOptions& options) const {
  return ChangeStream(start_watch(require_handle(handle_), std::nullopt, pipeline, options));
}

std::optional<Document> ChangeStream::next(std::chrono::milliseconds patience) {
  const api::Context context{*require_handle(watch_).instance};
  const std::optional<bson::View> event = watch_->reader.peek(context, patience);
  if (!event) return std::nullopt;
  Document given = Access::document(*event);
  watch_->reader.pop();
  return given;
}

Document ChangeStream::resume_token() const { return Access::document(require_handle(watch_).reader.resume_token()); }

bool ChangeStream::has_ended() const { return require_handle(watch_).reader.has_ended(); }

}  // namespace docfold
