#include "lib/query/update/update.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/validate.h"
#include "lib/query/draft.h"

namespace docfold::query {
namespace {

using bson::Element;
using bson::Type;
using bson::ValueView;

bool is_all_items(std::string_view part) { return part.starts_with("$[") && part.ends_with(']'); }
bool is_dynamic(std::string_view part) { return part == "$" || is_all_items(part); }
std::string_view identifier_of(std::string_view part) { return part.substr(2, part.size() - 3); }

/// At the top level of an update, such a name is more likely a misplaced operator.
void check_top_level_name(std::string_view name) {
  if (name.starts_with('$') && name != "$ref" && name != "$id" && name != "$db") {
    fail(ErrorCode::DollarPrefixedFieldName,
         "an update cannot name the top-level field '{}'; use a pipeline with $replaceWith and $setField", name);
  }
}

Path parse_path(std::string_view dotted) {
  Path path(dotted);
  if (std::ranges::any_of(path.parts(), &std::string::empty))
    fail(ErrorCode::EmptyFieldName, "The update path '{}' has an empty field name", dotted);
  if (is_dynamic(path[0]) || std::ranges::count(path.parts(), "$") > 1) {
    fail(ErrorCode::BadValue, "The update path '{}' starts with a positional operator, or has more than one '$'",
         dotted);
  }
  return path;
}

/// The paths must be sorted.
void check_no_overlap(const auto& sorted, const auto& parts_of) {
  const auto overlap = std::ranges::adjacent_find(sorted, [&](const auto& a, const auto& b) {
    return std::ranges::mismatch(parts_of(a), parts_of(b)).in1 == parts_of(a).end();
  });
  if (overlap == sorted.end()) return;
  fail(ErrorCode::ConflictingUpdateOperators, "Updating the path '{}' would create a conflict at '{}'",
       fmt::format("{}", fmt::join(parts_of(overlap[1]), ".")), fmt::format("{}", fmt::join(parts_of(*overlap), ".")));
}

/// The name before the first dot in each path of an array filter. They must all be the same.
void find_identifier(bson::View filter, std::string& identifier) {
  for (const auto& [name, value] : filter) {
    if (name.starts_with('$')) {
      for (const Element& clause : value.is(Type::Array) ? value.as_document() : bson::View())
        find_identifier(clause.value.as_document(), identifier);
    } else if (const std::string_view found = name.substr(0, name.find('.'));
               identifier.empty() || identifier == found) {
      identifier = found;
    } else {
      fail(ErrorCode::FailedToParse, "an array filter must be about one name, and this has '{}' and '{}'", identifier,
           found);
    }
  }
}

void rename(Draft& draft, const Path& from, Draft::Parts to) {
  bool blocked = false;
  bool through_array = false;
  Draft* source = draft.find(from.parts(), &blocked, &through_array);
  if (blocked) fail(ErrorCode::PathNotViable, "$rename cannot follow the path '{}'", from.dotted());
  if (source == nullptr) return;
  const bson::OwnedValue moved(source->value());
  draft.find(to, nullptr, &through_array);
  if (through_array)
    fail(ErrorCode::BadValue, "$rename cannot move '{}' from or to a place in an array", from.dotted());
  draft.set(to, moved.get());
  draft.unset(from.parts());
}

}  // namespace

DocumentUpdate::DocumentUpdate(ValueView specification, bson::View array_filters, const Constants& constants) {
  if (!specification.is_container())
    fail(ErrorCode::FailedToParse, "Update argument must be either an object or an array");
  bson::check_limits(specification.as_document());
  if (specification.is(Type::Array)) {
    kind_ = Kind::Pipeline;
    for (const Element& stage : specification.as_document()) {
      const bson::View fields = stage.value.is(Type::Document) ? stage.value.as_document() : bson::View();
      std::optional<Projection> reshape =
          fields.count() == 1 ? Projection::for_stage(fields.front(), constants) : std::nullopt;
      if (!reshape)
        fail(ErrorCode::InvalidOptions, "'{}' is not allowed in an update; use $set, $unset, $project or $replaceRoot",
             fields.front().name);
      stages_.push_back(*std::move(reshape));
    }
  } else if (specification.as_document().front().name.starts_with('$')) {
    kind_ = Kind::Operators;
    parse_operators(specification.as_document(), constants.collation);
  } else {
    replacement_ = specification.as_document();
    for (const Element& field : replacement_) check_top_level_name(field.name);
  }
  parse_array_filters(array_filters, constants);
}

void DocumentUpdate::parse_operators(bson::View operators, const locale::Collation& collation) {
  for (const auto& [name, fields] : operators) {
    check_modifier(name);
    if (!fields.is(Type::Document))
      fail(ErrorCode::FailedToParse, "{} takes an object of fields, like {{$set: {{<field>: ...}}}}", name);
    for (const Element& field : fields.as_document()) add_step(name, field, collation);
  }
  std::vector<Parts> paths;
  for (const FieldUpdate& step : steps_) {
    paths.push_back(step.path.parts());
    if (step.source.size() > 0) paths.push_back(step.source.parts());
  }
  std::ranges::sort(paths);
  check_no_overlap(paths, std::identity());
}

void DocumentUpdate::add_step(std::string_view name, const Element& field, const locale::Collation& collation) {
  FieldUpdate step{parse_path(field.name), compile_modifier(name, field, collation)};
  if (step.modifier.kind == Modifier::Kind::Rename) {
    if (!field.value.is(Type::String))
      fail(ErrorCode::BadValue, "The 'to' field for $rename of '{}' must be a string", field.name);
    step.source = std::exchange(step.path, parse_path(field.value.as_string()));
    if (step.source.overlaps(step.path) || std::ranges::any_of(step.source.parts(), is_dynamic) ||
        std::ranges::any_of(step.path.parts(), is_dynamic)) {
      fail(ErrorCode::BadValue, "$rename of '{}' needs two plain paths, neither within the other", field.name);
    }
  }
  has_positional_ |= std::ranges::contains(step.path.parts(), "$");
  steps_.push_back(std::move(step));
}

void DocumentUpdate::parse_array_filters(bson::View filters, const Constants& constants) {
  for (const Element& entry : filters) {
    if (!entry.value.is(Type::Document)) fail(ErrorCode::TypeMismatch, "each array filter must be an object");
    const Filter filter(entry.value.as_document(), {}, constants);
    std::string identifier;
    find_identifier(filter.specification(), identifier);
    if (identifier.empty() || !array_filters_.emplace(identifier, filter).second) {
      fail(ErrorCode::FailedToParse, "each array filter needs a name of its own");
    }
  }
  std::map<std::string, Filter, std::less<>> unused = array_filters_;
  for (const FieldUpdate& step : steps_) {
    for (const std::string& part : step.path.parts()) {
      if (!is_all_items(part) || part == "$[]") continue;
      if (!array_filters_.contains(identifier_of(part)))
        fail(ErrorCode::BadValue, "No array filter found for '{}' in path '{}'", part, step.path.dotted());
      unused.erase(std::string(identifier_of(part)));
    }
  }
  if (!unused.empty())
    fail(ErrorCode::FailedToParse, "The array filter for identifier '{}' was not used in the update",
         unused.begin()->first);
}

/// Adds the plain paths that the rest of the step's path stands for in this document.
void DocumentUpdate::expand(const FieldUpdate& step, Parts done, Draft& draft, std::string_view position,
                            Targets& targets) const {
  for (std::size_t at = done.size(); at < step.path.size(); ++at) {
    const std::string& part = step.path[at];
    if (part == "$" && position.empty())
      fail(ErrorCode::BadValue, "The positional operator did not find the match needed from the query.");
    if (!is_all_items(part)) {
      done.emplace_back(part == "$" ? position : part);
      continue;
    }
    Draft* found = draft.find(done);
    const bson::OwnedValue array(found != nullptr ? found->value() : ValueView());
    if (!array.get().is(Type::Array))
      fail(ErrorCode::BadValue, "'{}' needs an array at '{}'", part, fmt::format("{}", fmt::join(done, ".")));
    const auto filter = array_filters_.find(identifier_of(part));
    for (const Element& item : array.get().as_document()) {
      const auto named = [&](bson::Builder& out) { out.add(filter->first, item.value); };
      if (filter != array_filters_.end() && !filter->second.matches(bson::make_document(named))) continue;
      Parts longer = done;
      longer.emplace_back(item.name);
      expand(step, std::move(longer), draft, position, targets);
    }
    return;
  }
  targets.emplace_back(std::move(done), &step);
}

// As in MongoDB, changes are made in the order of their paths, which is the order that new fields get.
bson::OwnedDocument DocumentUpdate::apply_operators(bson::View document, std::string_view position,
                                                    bool inserting) const {
  Draft draft(document.value());
  Targets targets;
  for (const FieldUpdate& step : steps_) {
    if (inserting || step.modifier.kind != Modifier::Kind::ChangeOnInsert) expand(step, {}, draft, position, targets);
  }
  std::ranges::sort(targets, {}, &Targets::value_type::first);
  check_no_overlap(targets, [](const auto& target) -> const Parts& { return target.first; });
  Buffer bytes;
  for (const auto& [path, step] : targets) {
    if (step->modifier.kind == Modifier::Kind::Unset) {
      draft.unset(path);
      continue;
    }
    if (!inserting) check_top_level_name(path.front());
    if (step->modifier.kind == Modifier::Kind::Rename) {
      rename(draft, step->source, path);
      continue;
    }
    bool blocked = false;
    Draft* current = draft.find(path, &blocked);
    bytes.clear();
    const Type type = step->modifier.change(current != nullptr ? current->value() : ValueView(), bytes);
    if (type == Type::Missing && !blocked) continue;
    draft.set(path, ValueView(type, bytes.data()));
  }
  bytes.clear();
  draft.write(bytes);
  return bson::OwnedDocument(std::move(bytes));
}

bson::OwnedDocument DocumentUpdate::change(bson::View document, std::string_view position, bool inserting) const {
  const ValueView id = document["_id"];
  bson::OwnedDocument changed = kind_ == Kind::Operators
                                    ? apply_operators(document, position, inserting)
                                    : bson::OwnedDocument(is_replacement() ? replacement_ : document);
  Evaluation evaluation;
  for (const Projection& stage : stages_) changed = bson::OwnedDocument(stage.apply(changed, evaluation));
  if (id && !changed["_id"] && kind_ != Kind::Operators) {
    return bson::make_document([&](bson::Builder& out) { out.add("_id", id).add_all(changed); });
  }
  if (id && !(changed["_id"] && bson::equal(id, changed["_id"]))) {
    fail(ErrorCode::ImmutableField, "Performing an update on the path '_id' would modify the immutable field '_id'");
  }
  return changed;
}

bson::OwnedDocument DocumentUpdate::apply(bson::View document, const Filter& filter) const {
  std::string_view position;
  if (has_positional_) filter.matches(document, &position);
  return change(document, position, false);
}

bson::OwnedDocument DocumentUpdate::insertion(const Filter& filter) const {
  std::vector<const Condition*> equalities;
  for (const Condition& condition : filter.conjuncts()) {
    if (condition.equals && (!is_replacement() || condition.path[0] == "_id")) equalities.push_back(&condition);
  }
  const auto parts_of = [](const Condition* condition) -> const Parts& { return condition->path.parts(); };
  std::ranges::sort(equalities, {}, parts_of);
  try {
    check_no_overlap(equalities, parts_of);
  } catch (const Error&) {
    fail(ErrorCode::NotSingleValueField,
         "an upsert cannot tell which fields to set, because the query matches a path twice");
  }
  Draft draft(bson::View().value());
  for (const Condition* equality : equalities) draft.set(equality->path.parts(), equality->equals);
  return change(draft.value().as_document(), {}, true);
}

}  // namespace docfold::query
