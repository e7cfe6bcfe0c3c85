#include "lib/query/path.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::query {
namespace {

using bson::Type;

/// Fans out over arrays as a filter does.
class FilterWalk {
 public:
  FilterWalk(bool items, Path::Visitor visitor) : items_(items), visitor_(visitor) {}

  bool from(bson::ValueView start, PathParts parts, std::string_view position) const {
    const auto [value, rest] = descend(start, parts);
    if (!value.is(Type::Array) || (rest.empty() && !items_)) return visitor_(value, position);
    for (const bson::Element& item : value.as_document()) {
      if (from_item(item, rest, position.empty() ? item.name : position)) return true;
    }
    return rest.empty() && visitor_(value, position);
  }

 private:
  bool from_item(const bson::Element& item, PathParts rest, std::string_view position) const {
    if (rest.empty()) return visitor_(item.value, position);
    if (item.value.is(Type::Document) && from(item.value, rest, position)) return true;
    if (item.name != rest[0]) return false;
    if (rest.size() == 1) return visitor_(item.value, position);
    return item.value.is_container() && from(item.value, rest.subspan(1), position);
  }

  bool items_;
  Path::Visitor visitor_;
};

}  // namespace

Path::Path(std::string_view dotted) : dotted_(dotted) {
  for (std::size_t begin = 0; begin <= dotted.size(); begin += parts_.back().size() + 1) {
    if (parts_.size() == bson::max_depth) fail(ErrorCode::Overflow, "a path has more than {} parts", bson::max_depth);
    parts_.emplace_back(dotted.substr(begin, dotted.find('.', begin) - begin));
  }
}

bool Path::has_position() const {
  return std::any_of(parts_.begin() + 1, parts_.end(), [](const std::string& part) { return array_position(part); });
}

bool Path::overlaps(const Path& other) const {
  const auto [in_this, in_other] = std::ranges::mismatch(parts_, other.parts_);
  return in_this == parts_.end() || in_other == other.parts_.end();
}

bool Path::any(bson::View document, bool items, Visitor visitor) const {
  return FilterWalk(items, visitor).from(document.value(), parts_, {});
}

bson::ValueView Path::find(bson::View document) const {
  const Descent reached = descend(document.value(), parts_, AtArray::TakePosition);
  return reached.rest.empty() ? reached.value : bson::ValueView();
}

std::optional<std::size_t> array_position(std::string_view part) {
  if (part.empty() || !is_digit(part[0])) return std::nullopt;
  return parse_integer(part);
}

PathSet& parts_at(PathSet& paths, PathParts path) {
  PathSet* parts = &paths;
  for (const std::string& name : path) parts = &parts->within(name);
  return *parts;
}

bool names_a_position(const PathSet& paths) {
  return std::ranges::any_of(paths.branches(),
                             [](const PathSet::Branch& branch) { return array_position(branch.name).has_value(); });
}

}  // namespace docfold::query
