#include "lib/query/path_set.h"

#include <algorithm>

namespace docfold::query {

PathSet PathSet::everything() {
  PathSet all;
  all.is_everything_ = true;
  return all;
}

void PathSet::add(std::string_view dotted_path) {
  const std::size_t dot = dotted_path.find('.');
  PathSet& parts = within(dotted_path.substr(0, dot));
  if (dot == std::string_view::npos) {
    parts = everything();
  } else {
    parts.add(dotted_path.substr(dot + 1));
  }
}

bool PathSet::add(const PathSet& other) {
  if (is_everything_ || &other == this) return false;
  if (other.is_everything_) {
    *this = everything();
    return true;
  }
  bool grew = false;
  for (const Branch& branch : other.branches_) {
    grew |= find(branch.name) == nullptr;
    grew |= within(branch.name).add(branch.parts);
  }
  return grew;
}

PathSet& PathSet::within(std::string_view name) {
  if (is_everything_) return *this;
  auto place = std::ranges::lower_bound(branches_, name, {}, &Branch::name);
  if (place == branches_.end() || place->name != name) place = branches_.insert(place, {std::string(name), {}});
  return place->parts;
}

std::span<const PathSet::Branch> PathSet::branches() const { return branches_; }

const PathSet* PathSet::find(std::string_view name) const {
  const auto place = std::ranges::lower_bound(branches_, name, {}, &Branch::name);
  return place != branches_.end() && place->name == name ? &place->parts : nullptr;
}

std::size_t PathSet::depth() const {
  std::size_t deepest = 0;
  for (const Branch& branch : branches_) deepest = std::max(deepest, branch.parts.depth() + 1);
  return deepest;
}

std::vector<std::string> PathSet::dotted_paths() const {
  std::vector<std::string> paths;
  for (const Branch& branch : branches_) {
    if (branch.parts.branches_.empty()) paths.push_back(branch.name);
    for (const std::string& rest : branch.parts.dotted_paths()) paths.push_back(branch.name + "." + rest);
  }
  return paths;
}

}  // namespace docfold::query
