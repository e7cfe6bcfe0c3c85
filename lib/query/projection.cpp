// A specification becomes a tree of fields. Applying it walks the tree and the document together, and through arrays
// item by item. Finding its paths walks the tree together with the paths that are wanted of the result.
#include "lib/query/projection.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/options.h"
#include "lib/query/number.h"

namespace docfold::query {

using bson::Type;
using bson::ValueView;

/// The specification as a tree, in the order in which it was written.
struct ProjectedField {
  enum class Kind { Parent, Include, Exclude, Slice, FirstMatch, Positional, Computed };

  std::string name;
  Kind kind = Kind::Parent;
  std::vector<ProjectedField> children = {};
  /// Whether it, or anything below it, is computed.
  bool computes = false;
  Expression value = {};
  ValueTest test = {};
  /// A negative `skip` counts from the end.
  std::int64_t skip = 0;
  std::int64_t limit = 0;

  const ProjectedField* child(std::string_view wanted) const {
    const auto found = std::ranges::find_if(
        children, [wanted](const ProjectedField& field) { return same_bytes(field.name, wanted); });
    return found != children.end() ? &*found : nullptr;
  }
};

namespace {

using Kind = ProjectedField::Kind;

/// Builds the tree, and works out whether the projection includes or excludes.
class ProjectionParser {
 public:
  /// `find` lets a later path override one that it overlaps. A pipeline refuses that.
  explicit ProjectionParser(bool for_find) : for_find_(for_find) {}

  ProjectedField& add(std::string_view dotted, Kind kind) {
    ProjectedField* field = &root_;
    for (const Path path(dotted); const std::string& part : path.parts()) {
      if (!for_find_) check_field_name(part);
      const bool overlaps =
          field->kind != Kind::Parent || (&part == &path.parts().back() && field->child(part) != nullptr);
      if (overlaps && !for_find_) fail(ErrorCode{40176}, "Invalid projection: the path '{}' overlaps another", dotted);
      field->kind = Kind::Parent;
      field->computes |= kind == Kind::Computed;
      field = field->child(part) != nullptr ? const_cast<ProjectedField*>(field->child(part))
                                            : &field->children.emplace_back(ProjectedField{part});
    }
    const bool is_neutral = kind == Kind::Slice || (dotted == "_id" && kind != Kind::Computed);
    excludes_ |= !is_neutral && kind == Kind::Exclude;
    includes_ |= !is_neutral && kind != Kind::Exclude;
    *field = {.name = field->name, .kind = kind, .computes = kind == Kind::Computed};
    return *field;
  }

  void add_for_find(const bson::Element& element, const Filter& filter) {
    const auto& [name, value] = element;
    if (value.is(Type::Document)) {
      add_operator(name, value.as_document());
      return;
    }
    if (!name.ends_with(".$")) {
      if (name.find(".$") != std::string_view::npos && name.find(".$id") == std::string_view::npos &&
          name.find(".$ref") == std::string_view::npos) {
        fail(ErrorCode::BadValue, "a positional projection must end in .$: {}", name);
      }
      add(name, value.is_truthy() ? Kind::Include : Kind::Exclude);
      return;
    }
    if (!value.is_truthy() || std::exchange(positional_, true) ||
        !mentions(filter.specification(), name.substr(0, name.find('.')))) {
      fail(ErrorCode::BadValue,
           "there can be one positional projection, it must include, and the query must name its array: {}", name);
    }
    add(name.substr(0, name.size() - 2), Kind::Positional);
  }

  /// With `flags`, numbers and booleans include or exclude. Without, they are values.
  void add_for_stage(const std::string& prefix, bson::View specification, bool flags, const Constants& constants) {
    for (const auto& [name, value] : specification) {
      const std::string path = prefix + std::string(name);
      const bool nested = value.is(Type::Document) && !value.as_document().front().name.starts_with('$');
      if (nested && value.as_document().empty())
        fail(ErrorCode{40180}, "an empty object is not a valid value, at {}; use $literal", path);
      if (nested) {
        add_for_stage(path + ".", value.as_document(), flags, constants);
      } else if (flags && (value.is_number() || value.is(Type::Boolean))) {
        add(path, value.is_truthy() ? Kind::Include : Kind::Exclude);
      } else {
        add(path, Kind::Computed).value = compile_expression(value, constants);
      }
    }
  }

  /// Returns whether fields that are not named are kept. `_id` is included unless it is excluded.
  bool settle() {
    if (includes_ && excludes_)
      fail(for_find_ ? ErrorCode::BadValue : ErrorCode{40178},
           "Projection cannot have a mix of inclusion and exclusion.");
    const ProjectedField* id = root_.child("_id");
    const bool includes = includes_ || (!excludes_ && id != nullptr && id->kind == Kind::Include);
    if (includes && id == nullptr) add("_id", Kind::Include);
    return !includes;
  }

  std::shared_ptr<const ProjectedField> tree() && { return std::make_shared<ProjectedField>(std::move(root_)); }

 private:
  static bool mentions(bson::View filter, std::string_view top_field) {
    return std::ranges::any_of(filter, [top_field](const bson::Element& element) {
      const bool combines =
          element.value.is_container() && (element.name.starts_with('$') || array_position(element.name));
      return element.name.substr(0, element.name.find('.')) == top_field ||
             (combines && mentions(element.value.as_document(), top_field));
    });
  }

  void add_operator(std::string_view name, bson::View operation) {
    const auto [what, operand] = operation.front();
    if (operation.count() == 1 && what == "$elemMatch" && operand.is(Type::Document) &&
        name.find('.') == std::string_view::npos) {
      add(name, Kind::FirstMatch).test = item_test(operand.as_document());
      return;
    }
    const bson::View pair = operand.is(Type::Array) ? operand.as_document() : bson::View();
    const std::optional<std::int64_t> first = truncated(pair.empty() ? operand : pair["0"]);
    const std::int64_t limit = pair.count() == 2 ? truncated(pair["1"]).value_or(0) : 0;
    if (operation.count() != 1 || what != "$slice" || !first || !std::in_range<std::int32_t>(*first) ||
        (operand.is(Type::Array) && limit <= 0)) {
      fail(ErrorCode::BadValue, "Unsupported projection option: {}: {}", name, bson::describe(operation.value()));
    }
    ProjectedField& slice = add(name, Kind::Slice);
    slice.skip = pair.empty() ? std::min<std::int64_t>(*first, 0) : *first;
    slice.limit = pair.empty() ? std::abs(*first) : limit;
  }

  bool for_find_;
  ProjectedField root_;
  bool includes_ = false;
  bool excludes_ = false;
  bool positional_ = false;
};

class Projector {
 public:
  Projector(Evaluation& evaluation, bool keeps_others, std::string_view position)
      : evaluation_(evaluation), keeps_others_(keeps_others), position_(position) {}

  /// Computed fields replace their namesakes in place if the others are kept, and else come last.
  void write_fields(bson::Builder& out, const ProjectedField& parent, bson::View source) const {
    for (const bson::Element& element : source) {
      const ProjectedField* field = parent.child(element.name);
      if (field == nullptr) {
        if (keeps_others_) out.add(element);
      } else if (stays_in_place(*field, element.value)) {
        out.add(element.name, [&](Buffer& to) { return write(to, *field, element.value); });
      }
    }
    for (const ProjectedField& field : parent.children) {
      if (!field.computes) continue;
      const ValueView original = keeps_others_ || field.kind == Kind::Parent ? source[field.name] : ValueView();
      if (!original || !stays_in_place(field, original))
        out.add(field.name, [&](Buffer& to) { return write(to, field, ValueView()); });
    }
  }

 private:
  bool stays_in_place(const ProjectedField& field, ValueView value) const {
    return keeps_others_ || !field.computes || (field.kind == Kind::Parent && value.is_container());
  }

  Type write(Buffer& out, const ProjectedField& field, ValueView value) const {
    const bool is_array = value.is(Type::Array);
    switch (field.kind) {
      case Kind::Include: return bson::write(out, value);
      case Kind::Exclude: return Type::Missing;
      case Kind::Computed: return bson::write(out, field.value(evaluation_));
      case Kind::Slice: return is_array ? write_slice(out, field, value.as_document()) : bson::write(out, value);
      case Kind::FirstMatch:
        for (const bson::Element& item : is_array ? value.as_document() : bson::View()) {
          if (field.test(item.value)) return write_one(out, item.value);
        }
        return Type::Missing;
      case Kind::Positional:
        if (!is_array) return bson::write(out, value);
        if (!value.as_document()[position_])
          fail(ErrorCode::BadValue, "the positional projection of '{}' needs the query to match an item of it",
               field.name);
        return write_one(out, value.as_document()[position_]);
      case Kind::Parent: break;
    }
    if (is_array) {
      return bson::write(out, bson::array([&](bson::Builder& items) {
                           for (const bson::Element& item : value.as_document())
                             items.push([&](Buffer& to) { return write(to, field, item.value); });
                           evaluation_.check_size();
                         }));
    }
    if (!value.is(Type::Document) && !field.computes) return keeps_others_ ? bson::write(out, value) : Type::Missing;
    return bson::write(out, bson::document([&](bson::Builder& fields) {
                         write_fields(fields, field, value.is(Type::Document) ? value.as_document() : bson::View());
                       }));
  }

  static Type write_one(Buffer& out, ValueView item) {
    return bson::write(out, bson::array([item](bson::Builder& items) { items.push(item); }));
  }

  static Type write_slice(Buffer& out, const ProjectedField& field, bson::View array) {
    std::int64_t skip = field.skip < 0 ? field.skip + static_cast<std::int64_t>(array.count()) : field.skip;
    return bson::write(out, bson::array([&](bson::Builder& items) {
                         for (const bson::Element& item : array) {
                           if (skip-- <= 0 && items.count() < field.limit) items.push(item.value);
                         }
                       }));
  }

  Evaluation& evaluation_;
  bool keeps_others_;
  std::string_view position_;
};

bool has_positional(const ProjectedField& field) {
  return field.kind == Kind::Positional || std::ranges::any_of(field.children, has_positional);
}

/// Every computed field is evaluated, and may fail, whether or not its value is wanted.
void add_computed_paths(const ProjectedField& field, PathSet& paths) {
  paths.add(field.value.paths());
  for (const ProjectedField& child : field.children) add_computed_paths(child, paths);
}

/// The parts of the value under `parent` that decide the `wanted` parts of what it becomes.
PathSet source_paths(const ProjectedField& parent, const PathSet& wanted, bool keeps_others) {
  // A position can reach any field of an item, under a name that is not the field's.
  if (names_a_position(wanted)) return source_paths(parent, PathSet::everything(), keeps_others);
  if (keeps_others && wanted.is_everything()) return wanted;

  PathSet read;
  for (const PathSet::Branch& branch : wanted.branches()) {
    if (keeps_others && parent.child(branch.name) == nullptr) read.within(branch.name).add(branch.parts);
  }
  const PathSet nothing;
  for (const ProjectedField& field : parent.children) {
    const PathSet* parts = wanted.is_everything() ? &wanted : wanted.find(field.name);
    switch (field.kind) {
      case Kind::Exclude: break;
      case Kind::Include:
        if (parts != nullptr) read.within(field.name).add(*parts);
        break;
      case Kind::Computed:
        // Whether it has a namesake decides its place among the fields.
        if (parts != nullptr && keeps_others) read.within(field.name);
        break;
      case Kind::Parent:
        // The arrays here decide how often the fields below are computed, if at all.
        if (parts != nullptr || field.computes || has_positional(field))
          read.within(field.name).add(source_paths(field, parts != nullptr ? *parts : nothing, keeps_others));
        break;
      case Kind::Slice:
      case Kind::FirstMatch:
      case Kind::Positional: read.within(field.name).add(PathSet::everything()); break;
    }
  }
  return read;
}

bson::View stage_document(const bson::Element& stage) {
  if (!stage.value.is(Type::Document) || stage.value.as_document().empty()) {
    fail(ErrorCode{stage.value.is(Type::Document) ? 40177 : 15969}, "{} takes an object with at least one field",
         stage.name);
  }
  return stage.value.as_document();
}

}  // namespace

Projection Projection::for_find(bson::View specification, const Filter& filter) {
  Projection projection;
  if (specification.empty()) return projection;
  ProjectionParser parser(true);
  for (const bson::Element& element : specification) parser.add_for_find(element, filter);
  projection.keeps_others_ = parser.settle();
  projection.root_ = std::move(parser).tree();
  if (has_positional(*projection.root_)) projection.filter_ = filter;
  return projection;
}

std::optional<Projection> Projection::for_stage(const bson::Element& stage, const Constants& constants) {
  Projection projection;
  ProjectionParser parser(false);
  if (stage.name == "$replaceWith") {
    projection.replacement_ = compile_expression(stage.value, constants);
  } else if (stage.name == "$replaceRoot") {
    bson::Options options(stage.name, stage_document(stage));
    projection.replacement_ = compile_expression(options.required("newRoot"), constants);
    options.finish();
  } else if (stage.name == "$unset") {
    const bson::OwnedValue one = bson::make_value(bson::array([&](bson::Builder& list) { list.push(stage.value); }));
    const bson::View names = (stage.value.is(Type::Array) ? stage.value : one.get()).as_document();
    if (names.empty()) fail(ErrorCode{31119}, "$unset needs at least one field");
    for (const bson::Element& name : names) {
      if (!name.value.is(Type::String)) fail(ErrorCode{31120}, "$unset takes a string or an array of strings");
      parser.add(name.value.as_string(), Kind::Exclude);
    }
  } else if (stage.name == "$project" || stage.name == "$addFields" || stage.name == "$set") {
    parser.add_for_stage("", stage_document(stage), stage.name == "$project", constants);
    if (stage.name == "$project") projection.keeps_others_ = parser.settle();
  } else {
    return std::nullopt;
  }
  projection.root_ = std::move(parser).tree();
  return projection;
}

PathSet Projection::paths(const PathSet& wanted) const {
  if (is_identity()) return wanted;
  if (replacement_) return replacement_.paths();
  PathSet read = source_paths(*root_, wanted, keeps_others_);
  add_computed_paths(*root_, read);
  read.add(filter_.paths());
  return read;
}

bson::View Projection::apply(bson::View document, Evaluation& evaluation) const {
  if (is_identity()) return document;
  evaluation.start(document);
  if (replacement_) {
    const ValueView root = replacement_(evaluation);
    if (!root.is(Type::Document))
      fail(ErrorCode{40228}, "the new root must be an object, not {}", type_name(root.type()));
    return root.as_document();
  }
  std::string_view position;
  filter_.matches(document, &position);
  const Projector projector(evaluation, keeps_others_, position);
  return evaluation.make(bson::document([&](bson::Builder& out) { projector.write_fields(out, *root_, document); }))
      .as_document();
}

}  // namespace docfold::query
