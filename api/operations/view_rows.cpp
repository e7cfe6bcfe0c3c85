#include "api/operations/view_rows.h"

#include <set>

#include "api/operations/readable.h"
#include "api/operations/reads.h"
#include "api/operations/view_job.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "mr/view/rows.h"
#include "storage/cursors.h"

namespace docfold::api {
namespace {

using bson::KeyRange;
using bson::ValueView;
using mr::view::RowRequest;

/// Null is a key like any other.
std::optional<std::string> key_option(bson::Options& options, std::string_view name) {
  const ValueView key = options.exact(name);
  return key && !key.is(bson::Type::Undefined) ? std::optional(bson::key_of(key)) : std::nullopt;
}

std::vector<KeyRange> parse_ranges(bson::Options& options, bool descending) {
  std::optional<std::string> low = key_option(options, "startKey");
  std::optional<std::string> high = key_option(options, "endKey");
  if (descending) std::swap(low, high);
  if (low && high && *low > *high) {
    fail(ErrorCode::BadValue,
         "startKey is where reading starts, so it cannot be {} endKey; swap them, or change 'descending'",
         descending ? "below" : "above");
  }
  const KeyRange between{low.value_or(std::string(1, static_cast<char>(bson::Rank::MinKey))),
                         high ? KeyRange::with_prefix(*high).end : ""};
  const std::optional<std::string> key = key_option(options, "key");
  if (!key && !options.value("keys")) return {between};
  if (key && options.value("keys")) fail(ErrorCode::InvalidOptions, "rows takes either key or keys");
  std::set<std::string> keys;
  if (key) keys.insert(*key);
  for (const bson::Element& each : options.array("keys")) keys.insert(bson::key_of(each.value));
  std::vector<KeyRange> ranges;
  for (const std::string& each : keys) {
    if (each >= between.begin && !between.ends_before(each)) ranges.push_back(KeyRange::with_prefix(each));
  }
  return ranges;
}

}  // namespace

storage::CursorPointer view_rows(const Context& context, const storage::Namespace& name, bson::Options& options) {
  if (const auto copy = stand_in_for(context, name))
    return storage::owning(copy, view_rows(copy->context(), name, options));
  refresh(context, name);
  const auto kept =
      std::make_shared<std::pair<std::shared_ptr<const storage::Reader>, RowRequest>>(context.reader(), RowRequest());
  const storage::Reader& reader = *kept->first;
  RowRequest& request = kept->second;
  request.view = require_view(reader, name);
  const storage::ViewDefinition& view = *request.view->view;
  const bool descending = options.flag("descending");
  request.ranges = parse_ranges(options, descending);
  if (view.values == storage::RangeId{}) request.ranges.clear();  // it has only just been defined
  if (descending) request.direction = storage::Direction::Backward;
  if (options.flag("includeDocs"))
    request.documents =
        view.definition["couchdb"].is_truthy() ? RowRequest::Documents::Linked : RowRequest::Documents::Emitters;
  const bool has_reducer = !view.definition["reduce"].is_nullish();
  const bool reduces = options.flag("reduce", has_reducer);
  const std::optional<std::uint64_t> level = options.count("groupLevel");
  const std::uint64_t skip = options.count("skip").value_or(0);
  const std::optional<std::uint64_t> limit = options.count("limit");
  options.finish();
  if ((reduces || level) && !has_reducer)
    fail(ErrorCode::InvalidOptions, "the view {} has no reducer", name.to_string());
  if (level && !reduces) fail(ErrorCode::InvalidOptions, "groupLevel cannot go with reduce: false");
  if (reduces && request.documents != RowRequest::Documents::None)
    fail(ErrorCode::InvalidOptions, "includeDocs needs reduce: false");

  storage::CursorPointer rows = level     ? rolled_up_rows(reader, request, parse_view(context, reader, view), *level)
                                : reduces ? reduced_rows(reader, request)
                                          : emitted_rows(reader, request);
  return detached(context, storage::owning(kept, storage::window(std::move(rows), skip, limit)));
}

}  // namespace docfold::api
