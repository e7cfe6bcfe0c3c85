// Applying a projection walks its tree and the document together, and through arrays
// item by item. Finding its paths walks the tree together with the paths that are wanted of the result.
#include "lib/query/projection.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/options.h"
#include "lib/query/projection_tree.h"
#include "lib/query/text/score.h"

namespace docfold::query {

using bson::Type;
using bson::ValueView;

namespace {

using Kind = ProjectedField::Kind;

class Projector {
 public:
  Projector(Evaluation& evaluation, bool keeps_others, std::string_view position)
      : evaluation_(evaluation), keeps_others_(keeps_others), position_(position) {}

  /// Computed fields and those of `$elemMatch` stay in place if the others are kept, and else come last.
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
      if (field.kind == Kind::FirstMatch && !keeps_others_)
        out.add(field.name, [&](Buffer& to) { return write(to, field, source[field.name]); });
      if (!field.computes) continue;
      const ValueView original = keeps_others_ || field.kind == Kind::Parent ? source[field.name] : ValueView();
      if (!original || !stays_in_place(field, original))
        out.add(field.name, [&](Buffer& to) { return write(to, field, ValueView()); });
    }
  }

 private:
  bool stays_in_place(const ProjectedField& field, ValueView value) const {
    if (keeps_others_) return true;
    return field.computes ? field.kind == Kind::Parent && value.is_container() : field.kind != Kind::FirstMatch;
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
  if (!stage.value.is(Type::Document)) fail(ErrorCode{15969}, "{} takes an object", stage.name);
  return stage.value.as_document();
}

}  // namespace

Projection::Projection(ProjectionTree tree, const Constants& constants)
    : root_(std::make_shared<const ProjectedField>(std::move(tree.root))),
      keeps_others_(tree.keeps_others),
      keeps_score_(constants.has_text_score) {}

Projection Projection::for_find(bson::View specification, const Filter& filter, const Constants& constants) {
  if (specification.empty()) return {};
  Projection projection(ProjectionTree::of_find(specification, constants), constants);
  if (has_positional(*projection.root_)) projection.filter_ = filter;
  return projection;
}

std::optional<Projection> Projection::for_stage(const bson::Element& stage, const Constants& constants) {
  if (stage.name == "$project")
    return Projection(ProjectionTree::of_project(stage_document(stage), constants), constants);
  if (stage.name == "$addFields" || stage.name == "$set")
    return Projection(ProjectionTree::of_additions(stage_document(stage), constants), constants);
  if (stage.name == "$unset") return Projection(ProjectionTree::of_removals(stage.value), constants);
  if (stage.name != "$replaceRoot" && stage.name != "$replaceWith") return std::nullopt;
  ValueView root = stage.value;
  if (stage.name == "$replaceRoot") {
    bson::Options options(stage.name, stage_document(stage));
    root = options.present("newRoot");
    options.finish();
  }
  Projection projection({}, constants);
  projection.replacement_ = compile_expression(root, constants);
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
  const bson::View result = reshape(document, evaluation);
  return keeps_score_ ? evaluation.make(with_score(result, document[score_field])).as_document() : result;
}

bson::View Projection::reshape(bson::View document, Evaluation& evaluation) const {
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
