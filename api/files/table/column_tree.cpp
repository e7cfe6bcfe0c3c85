#include "api/files/table/column_tree.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/query/path.h"

namespace docfold::api {
namespace {

struct PathStep {
  std::string name;
  std::optional<std::size_t> position = {};

  auto operator<=>(const PathStep&) const = default;
};

using PathSteps = std::vector<PathStep>;

PathStep position_step(std::size_t position) { return {std::to_string(position), position}; }

/// Cuts the "[2]" off the end of the text, if it has one after something else.
std::optional<std::size_t> take_position(std::string_view& text) {
  const std::size_t open = text.rfind('[');
  if (open == std::string_view::npos || open == 0 || !text.ends_with(']')) return std::nullopt;
  const std::optional<std::size_t> position = query::array_position(text.substr(open + 1, text.size() - open - 2));
  if (position) text = text.substr(0, open);
  return position;
}

PathSteps steps_of(const std::string& name, bool digits_are_positions) {
  const std::vector<std::string> parts = query::Path(name).parts();
  if (std::ranges::any_of(parts, [](const std::string& part) { return part.empty() || part[0] == ' '; }))
    return {{name}};  // "No." is no path
  PathSteps steps;
  for (std::string_view part : parts) {
    PathSteps backwards;
    while (const std::optional<std::size_t> position = take_position(part))
      backwards.push_back(position_step(*position));
    const std::optional<std::size_t> position =
        digits_are_positions && !steps.empty() ? query::array_position(part) : std::nullopt;
    backwards.push_back(position ? position_step(*position) : PathStep{std::string(part)});
    steps.append_range(std::views::reverse(backwards));
  }
  if (steps.size() > bson::max_depth)
    fail(ErrorCode::Overflow, "the column \"{}\" is nested too deep", abbreviate(name));
  return steps;
}

/// Whether each position on the path has the one before it, in some column. A lone "weight[1]" has a footnote.
bool has_no_gap(const PathSteps& steps, const std::set<PathSteps>& all_prefixes) {
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (step->position.value_or(0) == 0) continue;
    PathSteps before(steps.begin(), step);
    before.push_back(position_step(*step->position - 1));
    if (!all_prefixes.contains(before)) return false;
  }
  return true;
}

void add_column(ColumnTree& root, const PathSteps& steps, std::size_t column, std::string_view name) {
  const auto clash = [name] {
    fail(ErrorCode::FailedToParse, "the column \"{}\" clashes with an earlier one; rename it", name);
  };
  ColumnTree* node = &root;
  for (const PathStep& step : steps) {
    if (!node->children.empty() && node->is_array != step.position.has_value()) clash();
    node->is_array = step.position.has_value();
    const auto found = std::ranges::find(node->children, step.name, &ColumnTree::name);
    node = found != node->children.end() ? &*found : &node->children.emplace_back(ColumnTree{step.name});
  }
  if (node->column != ColumnTree::no_column) clash();
  node->column = column;
}

void sort_items(ColumnTree& node) {
  if (node.is_array)
    std::ranges::sort(node.children, {}, [](const ColumnTree& item) { return parse_integer(item.name); });
  for (ColumnTree& child : node.children) sort_items(child);
}

}  // namespace

ColumnTree ColumnTree::of(std::span<const std::string> names, bool digits_are_positions) {
  std::vector<PathSteps> paths;
  std::set<PathSteps> prefixes;
  for (const std::string& name : names) {
    const PathSteps& steps = paths.emplace_back(steps_of(name, digits_are_positions));
    for (auto end = steps.end(); end != steps.begin(); --end) prefixes.emplace(steps.begin(), end);
  }
  ColumnTree root;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (name.empty()) continue;
    if (!has_no_gap(paths[column], prefixes)) paths[column].assign(1, PathStep{name});
    add_column(root, paths[column], column, name);
  }
  sort_items(root);
  return root;
}

std::string without_positions(std::string_view name) {
  std::string plain;
  for (const PathStep& step : steps_of(std::string(name), false)) {
    if (!step.position) plain += (plain.empty() ? "" : ".") + step.name;
  }
  return plain;
}

}  // namespace docfold::api
