#pragma once

#include <deque>

#include "api/operations/view_changes.h"

namespace docfold::api {

/// One watcher's way through the change feed. It holds no snapshot between calls. Not thread-safe.
class FeedReader {
 public:
  /// No collection means the whole database. `given` has the options of `$changeStream`, and `stages` come after it.
  /// Throws Error if one is not supported, or the token is too old.
  FeedReader(const Context& context, std::string_view database, std::optional<std::string_view> collection,
             bson::View given, bson::View stages);

  /// The next event, which lasts until `pop`. It waits up to that long for one. Throws Error if the feed has lost it.
  std::optional<bson::View> peek(const Context& context, std::chrono::milliseconds patience = {});
  void pop();

  /// Resumes after the last event that was popped.
  bson::OwnedDocument resume_token() const;
  /// After an `invalidate` event.
  bool has_ended() const { return ready_.empty() && read_to_.phase == Phase::Invalidated; }

 private:
  /// An event that ends the stream is followed by an `invalidate`, and a token can lie between the two.
  enum class Phase : char { Open = '0', Invalidating = '1', Invalidated = '2' };
  struct ResumePoint {
    storage::FeedPosition position;
    Phase phase = Phase::Open;
  };

  static bson::OwnedDocument token_of(const ResumePoint& point);
  static ResumePoint parse_token(bson::ValueView token);

  bool concerns(bson::View name) const;
  bool is_invalidating(bson::View event) const;
  /// Returns whether it has come to the end of the feed.
  bool read_more(const Context& context);
  /// A view has no events in the feed, so these are made from its keys. Returns whether it has given them all.
  bool read_view(const Context& context, FunctionRef<void(bson::View event)> give);
  void pass_through_stages(const Context& context, std::vector<bson::OwnedDocument> events);

  std::string database_;
  std::optional<std::string> collection_;
  bson::OwnedDocument stages_;
  bool looks_up_ = false;
  /// Null unless it watches a map-reduce view.
  std::unique_ptr<ViewChanges> view_;
  std::deque<bson::OwnedValue> changed_keys_;
  bool owes_rewrite_ = false;
  ResumePoint read_to_;
  /// Events before `read_to_` that have yet to be given, and the token that lies before them.
  std::deque<bson::OwnedDocument> ready_;
  bson::OwnedDocument given_to_;
};

}  // namespace docfold::api
