#include "mr/job/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "lib/base/text.h"
#include "lib/bson/json_writer.h"
#include "mr/analysis/paths.h"
#include "mr/job/script_worker.h"
#include "mr/scan/dispatch.h"
#include "storage/cursors.h"

namespace docfold::mr {
namespace {

using bson::Type;
using bson::ValueView;
using FieldNames = std::vector<std::string_view>;

constexpr std::uint64_t sample_size = 200;
/// Bounds on the search for a similar path.
constexpr std::size_t most_candidates = 2000;
constexpr std::size_t longest_candidate = 200;

bool any_leaf(ValueView value, bool (*test)(ValueView)) {
  if (!value.is_container()) return test(value);
  return std::ranges::any_of(value.as_document(),
                             [&](const bson::Element& each) { return any_leaf(each.value, test); });
}

/// Unlike `PathSet::add`, it never lets a whole value swallow the paths within it.
void add_names(const query::PathSet& paths, query::PathSet& to) {
  for (const query::PathSet::Branch& branch : paths.branches()) add_names(branch.parts, to.within(branch.name));
}

void list_tips(const query::PathSet& paths, FieldNames& names, std::vector<FieldNames>& tips) {
  if (paths.branches().empty() && !names.empty()) tips.push_back(names);
  for (const query::PathSet::Branch& branch : paths.branches()) {
    names.push_back(branch.name);
    list_tips(branch.parts, names, tips);
    names.pop_back();
  }
}

/// What a script reads of a value may be no field, but a property that JavaScript gives it.
bool has_path(ValueView value, std::span<const std::string_view> names) {
  if (!value || names.empty()) return static_cast<bool>(value);
  const std::string_view name = names.front();
  if (name == "hasOwnProperty" || (name == "length" && !value.is(Type::Document))) return true;
  if (value.is(Type::Document)) return has_path(value.as_document()[name], names.subspan(1));
  const bool is_position = name.find_first_not_of("0123456789") == std::string_view::npos;
  if (!value.is(Type::Array))
    return is_position ||
           !(value.is_nullish() || value.is(Type::String) || value.is(Type::Double) || value.is(Type::Int32));
  for (const bson::Element& item : value.as_document()) {
    if (has_path(item.value, names.subspan(is_position ? 1 : 0))) return true;
  }
  return false;
}

/// Returns whether any is left.
bool strike_off(std::vector<FieldNames>& sought, bson::View document) {
  std::erase_if(sought, [&](const FieldNames& names) { return has_path(document.value(), names); });
  return !sought.empty();
}

void strike_off_in_input(std::vector<FieldNames>& sought, const storage::Snapshot& snapshot, Input input,
                         const storage::Resources& resources) {
  input.paths = {};
  for (const FieldNames& names : sought) {
    query::PathSet* within = &input.paths;
    for (const std::string_view name : names) within = &within->within(name);
  }
  if (!input.query.limit) input.query.sort = {};
  Splits splits = Splits::of_input(snapshot, input, resources);
  while (std::optional<Splits::Claim> claim = sought.empty() ? std::nullopt : splits.take())
    read_distinct(*splits.open(*std::move(claim)), [&](bson::View document) { return strike_off(sought, document); });
}

void list_paths(ValueView value, const std::string& path, std::set<std::string>& found) {
  if (path.size() > longest_candidate || found.size() >= most_candidates) return;
  if (!path.empty()) found.insert(path);
  for (const auto& [name, inner] : value.is_container() ? value.as_document() : bson::View())
    list_paths(inner, value.is(Type::Array) ? path : fmt::format("{}{}{}", path, path.empty() ? "" : ".", name), found);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (ascii_lower(letter) == ascii_lower(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// The right name at the wrong depth counts as one slip.
std::string nearest_to(std::string_view path, const std::set<std::string>& candidates) {
  const auto last_name = [](std::string_view dotted) { return dotted.substr(dotted.rfind('.') + 1); };
  path = path.substr(0, longest_candidate);
  return std::ranges::min(candidates, {}, [&](const std::string& other) {
    return std::min(edit_distance(path, other), 2 * edit_distance(last_name(path), last_name(other)) + 1);
  });
}

void warn_of_absent_paths(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot,
                          const JobResult& result, std::vector<std::string>& warnings) {
  const storage::CollectionPointer collection = snapshot.require(job.input.collection);
  const auto sample = [&] { return storage::window(snapshot.scan(collection->id), 0, sample_size); };
  // If the query matched nothing, the slip may be in that.
  const bool blames_query = result.input == 0;
  query::PathSet paths = blames_query ? query::PathSet() : paths_named(*program.plan().functions[0].tree->function());
  add_names(blames_query ? job.input.query.filter.paths() : program.plan().paths, paths);
  std::vector<FieldNames> sought;
  FieldNames names;
  list_tips(paths, names, sought);
  if (blames_query || (!result.first_with_nan && !result.has_null_key && result.emitted > 0)) {
    for (const storage::CursorPointer first = sample(); first->next() && strike_off(sought, first->document());) {
    }
  }
  if (!sought.empty())
    strike_off_in_input(sought, snapshot, blames_query ? Input{collection->name} : job.input, job.resources);
  if (sought.empty()) return;

  std::set<std::string> present;
  for (const storage::CursorPointer first = sample(); first->next();)
    list_paths(first->document().value(), "", present);
  std::vector<std::string> absent;
  for (const FieldNames& each : sought) present.erase(absent.emplace_back(fmt::format("{}", fmt::join(each, "."))));
  for (const std::string& path : present.empty() ? std::vector<std::string>() : absent) {
    warnings.push_back(fmt::format("{} reads '{}', which no {}document has; the nearest path is '{}'",
                                   blames_query ? "query" : "map", path, blames_query ? "" : "input ",
                                   nearest_to(path, present)));
  }
}

/// The first document that emits NaN or undefined under the key, and what it emits.
std::optional<std::string> find_cause(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot,
                                      ValueView key) {
  const auto is_undefined = [](ValueView leaf) { return !leaf || leaf.is(Type::Undefined); };
  ScriptWorker worker(program, job.resources);
  storage::Query query = job.input.query;
  query.in_id_order = true;
  const storage::CursorPointer documents =
      storage::run_query(snapshot, snapshot.require(job.input.collection), query, job.resources.interrupt);
  while (documents->next()) {
    for (const auto& [emitted_key, value] : worker.list_emits(documents->document())) {
      if ((holds_nan(key) || holds_nan(value) || any_leaf(value, is_undefined)) && bson::equal(emitted_key, key))
        return fmt::format("{{_id: {}}} emitted {}", bson::describe(documents->document()["_id"]),
                           holds_nan(key) ? "that key" : bson::describe(value));
    }
  }
  return std::nullopt;
}

}  // namespace

bool holds_nan(ValueView value) {
  // Every result is asked, so it first looks for the last two bytes of the NaNs that arithmetic makes.
  const std::string_view bytes = value.payload();
  if (!bytes.contains("\xF8\x7F") && !bytes.contains("\xF8\xFF")) return false;
  return any_leaf(value, [](ValueView leaf) { return leaf.is(Type::Double) && std::isnan(leaf.to_double()); });
}

std::vector<std::string> find_warnings(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot,
                                       const JobResult& result) {
  std::vector<std::string> warnings;
  // A `$where`, or a `map` that is not pure, would notice being run again.
  const bool can_read_again = !job.input.query.filter.paths().is_everything();
  if (can_read_again) warn_of_absent_paths(job, program, snapshot, result, warnings);
  if (!result.first_with_nan) return warnings;
  const ValueView key = (*result.first_with_nan)["_id"];
  std::string warning = fmt::format("the result for key {} holds NaN", bson::describe(key));
  if (can_read_again && !program.is_sequential() && program.plan().possible.varies_because.empty())
    warning += ": " + find_cause(job, program, snapshot, key).value_or("it came from reduce or finalize");
  warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace docfold::mr
