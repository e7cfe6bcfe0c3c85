#include "api/operations/watch.h"

#include <algorithm>
#include <charconv>

#include "api/operations/collections.h"
#include "api/operations/reads.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "mr/pipeline/pipeline.h"
#include "storage/change_events.h"

namespace docfold::api {
namespace {

using bson::Builder;
using bson::Type;

constexpr std::size_t bytes_read_at_once = 1 << 20;
constexpr std::size_t hex_digits = 16;

void check_stages(bson::View stages) {
  constexpr std::string_view allowed[] = {"$match", "$project",     "$addFields",  "$set",
                                          "$unset", "$replaceRoot", "$replaceWith"};
  for (const bson::Element& stage : stages) {
    const std::string_view name = stage.value.is(Type::Document) ? stage.value.as_document().front().name : "this";
    if (!std::ranges::contains(allowed, name))
      fail(ErrorCode::IllegalOperation, "{} is not permitted in a $changeStream pipeline", name);
  }
}

/// Empty unless it is a token.
std::string_view text_of_token(bson::ValueView token) {
  const bson::ValueView data = token.is(Type::Document) ? token.as_document()["_data"] : bson::ValueView();
  return data.is(Type::String) && data.as_string().size() == 2 * hex_digits + 1 ? data.as_string() : "";
}

/// As in MongoDB, it is the document as it is now, or null.
void add_current_document(const Context& context, bson::View event, Builder& out) {
  const bson::View name = event["ns"].as_document();
  const std::string id_key = bson::key_of(event["documentKey"].as_document().front().value);
  std::string document;
  const bool exists =
      context.store().get_document({name["db"].as_string(), name["coll"].as_string()}, id_key, document);
  out.add("fullDocument", exists ? bson::View(document.data()).value() : bson::ValueView(Type::Null));
}

}  // namespace

FeedReader::FeedReader(const Context& context, std::string_view database, std::optional<std::string_view> collection,
                       bson::View given, bson::View stages)
    : database_(database), collection_(collection), stages_(stages) {
  context.refuse_in_transaction("watch");
  if (context.store().is_read_only()) fail(ErrorCode::IllegalOperation, "a store that is only read never changes");
  bson::Options options("$changeStream", given);
  const std::string_view full_document = options.string("fullDocument").value_or("default");
  const bson::ValueView resume_after = options.value("resumeAfter");
  const bson::ValueView start_after = options.value("startAfter");
  options.finish();
  looks_up_ = full_document == "updateLookup";
  if (!looks_up_ && full_document != "default")
    fail(ErrorCode::BadValue, "fullDocument takes \"default\" or \"updateLookup\"; '{}' is not supported",
         full_document);
  if (resume_after && start_after) fail(ErrorCode::BadValue, "give resumeAfter or startAfter, but not both");
  if (collection) refuse_pipeline_view(*context.reader(), {database, *collection}, "watch");
  check_stages(stages);
  pass_through_stages(context, {});

  if (resume_after || start_after) {
    read_to_ = parse_token(resume_after ? resume_after : start_after);
    if (read_to_.phase == Phase::Invalidated && resume_after)
      fail(ErrorCode::InvalidResumeToken, "resumeAfter cannot take the token of an invalidate event; use startAfter");
    if (read_to_.phase == Phase::Invalidated) read_to_.phase = Phase::Open;
  } else {
    read_to_.position = context.store().feed().watch(context.interrupt);
  }
  if (const storage::CollectionPointer found = collection ? context.store().find({database, *collection}) : nullptr;
      found && found->view) {
    view_ = std::make_unique<ViewChanges>(context, found->name);
    owes_rewrite_ = resume_after || start_after;  // which keys changed meanwhile is not kept
  }
  read_more(context);
}

bson::OwnedDocument FeedReader::token_of(const ResumePoint& point) {
  const std::string text =
      fmt::format("{:016X}{:016X}{}", point.position.feed, point.position.offset, static_cast<char>(point.phase));
  return bson::make_document([&](Builder& token) { token.add("_data", text); });
}

FeedReader::ResumePoint FeedReader::parse_token(bson::ValueView token) {
  const std::string_view text = text_of_token(token);
  ResumePoint point;
  if (!text.empty()) {
    std::from_chars(&text[0], &text[hex_digits], point.position.feed, 16);
    std::from_chars(&text[hex_digits], &text[2 * hex_digits], point.position.offset, 16);
    point.phase = std::clamp(static_cast<Phase>(text.back()), Phase::Open, Phase::Invalidated);
  }
  if (point.position.feed == 0 || text_of_token(token_of(point).view().value()) != text)
    fail(ErrorCode::InvalidResumeToken, "this is not a resume token; give the _id of an event");
  return point;
}

bson::OwnedDocument FeedReader::resume_token() const { return ready_.empty() ? token_of(read_to_) : given_to_; }

bool FeedReader::concerns(bson::View name) const {
  return name["db"].as_string() == database_ &&
         (!collection_ || (name["coll"] && name["coll"].as_string() == *collection_));
}

bool FeedReader::is_invalidating(bson::View event) const {
  const std::string_view operation = event["operationType"].as_string();
  if (!collection_) return operation == "dropDatabase";
  return operation == "drop" || operation == "rename" || operation == storage::rewrite_operation;
}

bool FeedReader::read_more(const Context& context) {
  given_to_ = token_of(read_to_);
  ResumePoint point = read_to_;
  std::vector<bson::OwnedDocument> events;
  bool has_room = true;
  const auto take = [&](bson::View event, storage::FeedPosition next) {
    point.position = next;
    if (concerns(event["ns"].as_document()) || (event["to"] && concerns(event["to"].as_document()))) {
      if (is_invalidating(event)) point.phase = Phase::Invalidating;
      events.push_back(bson::make_document([&](Builder& out) {
        out.add("_id", token_of(point).view()).add_all(event);
        if (looks_up_ && event["updateDescription"]) add_current_document(context, event, out);
      }));
    }
    const bool is_large = looks_up_ && !events.empty();  // a small event may bring a large document
    has_room = !is_large && next.offset - read_to_.position.offset < bytes_read_at_once;
    return has_room && point.phase == Phase::Open;
  };
  if (point.phase == Phase::Open) context.store().feed().read(point.position, take);
  if (view_ && point.phase == Phase::Open) {
    has_room &= read_view(context, [&](bson::View event) {
      events.push_back(
          bson::make_document([&](Builder& out) { out.add("_id", token_of(point).view()).add_all(event); }));
    });
  }
  if (point.phase == Phase::Invalidating) {
    point.phase = Phase::Invalidated;
    events.push_back(bson::make_document(
        [&](Builder& out) { out.add("_id", token_of(point).view()).add("operationType", "invalidate"); }));
  }
  if (!events.empty()) pass_through_stages(context, std::move(events));
  read_to_ = point;
  return has_room;
}

bool FeedReader::read_view(const Context& context, FunctionRef<void(bson::View)> give) {
  const storage::Namespace name(database_, collection_.value());
  if (changed_keys_.empty()) {
    const ChangedKeys keys = view_->take(context);
    if (std::exchange(owes_rewrite_, false) || !keys) {
      give(storage::rewrite_event(name));
    } else {
      changed_keys_.assign(keys->begin(), keys->end());
    }
  }
  if (!changed_keys_.empty()) refresh(context, name);  // a key is noted just before its change commits
  std::string current;
  for (std::size_t size = 0; !changed_keys_.empty() && size < bytes_read_at_once; changed_keys_.pop_front()) {
    const bson::ValueView key = changed_keys_.front().get();
    const bool exists = context.store().get_document(name, bson::key_of(key), current);
    const bson::OwnedDocument before = bson::make_document([&](Builder& out) { out.add("_id", key); });
    const bson::OwnedDocument event = storage::document_event(
        name, before.view(), exists ? std::optional(bson::View(current.data())) : std::nullopt, true);
    give(event);
    size += event.view().bytes().size();
  }
  return changed_keys_.empty();
}

void FeedReader::pass_through_stages(const Context& context, std::vector<bson::OwnedDocument> events) {
  if (!stages_.view().empty()) {
    // A deadline says how long to wait for events, and must not fail the few that have come.
    const storage::Resources one_thread;
    mr::pipeline::Environment environment{context.reader(), database_, one_thread};
    events = mr::pipeline::run_on(environment, list_cursor(std::move(events)), stages_);
  }
  if (std::ranges::any_of(events, [](const auto& event) { return text_of_token(event["_id"]).empty(); }))
    fail(ErrorCode::ChangeStreamFatalError,
         "the pipeline must leave an event's _id alone, since it is the resume token");
  std::ranges::move(events, std::back_inserter(ready_));
}

std::optional<bson::View> FeedReader::peek(const Context& context, std::chrono::milliseconds patience) {
  const Interrupt waiting = context.interrupt.within(patience);
  while (ready_.empty() && !has_ended()) {
    const bool is_at_end = read_more(context);
    if (!ready_.empty() || context.interrupt.fired() || (is_at_end && waiting.fired())) break;
    if (is_at_end) context.store().feed().wait_for(read_to_.position, waiting);
  }
  return ready_.empty() ? std::nullopt : std::optional(ready_.front().view());
}

void FeedReader::pop() {
  given_to_ = bson::OwnedDocument(ready_.front()["_id"].as_document());
  ready_.pop_front();
}

}  // namespace docfold::api
