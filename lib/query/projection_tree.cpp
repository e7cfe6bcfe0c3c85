#include "lib/query/projection_tree.h"

#include <cmath>

#include "lib/base/fail.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;
using Kind = ProjectedField::Kind;

/// Builds the tree, and works out whether the projection includes or excludes.
class ProjectionParser {
 public:
  enum class Syntax { Find, Project, Additions };

  ProjectionParser(Syntax syntax, const Constants& constants) : syntax_(syntax), constants_(constants) {}

  ProjectionTree parse(bson::View specification) && {
    add_all("", specification);
    if (has_positional_ && has_first_match_) fail(ErrorCode{31255}, "a projection cannot have both $ and $elemMatch");
    return std::move(*this).finish();
  }

  /// `_id` is included unless it is excluded.
  ProjectionTree finish() && {
    if (syntax_ == Syntax::Additions) return {std::move(root_)};
    if (includes_ && excludes_) fail(ErrorCode{31254}, "Projection cannot have a mix of inclusion and exclusion.");
    const ProjectedField* id = root_.child("_id");
    const bool includes =
        includes_ || (!excludes_ && (has_first_match_ || (id != nullptr && id->kind == Kind::Include)));
    if (includes && id == nullptr) add("_id", Kind::Include);
    return {std::move(root_), !includes};
  }

  ProjectedField& add(std::string_view dotted, Kind kind) {
    ProjectedField* field = &root_;
    for (const Path path = field_path(dotted); const std::string& part : path.parts()) {
      auto child = std::ranges::find(field->children, part, &ProjectedField::name);
      if (field->kind != Kind::Parent || (&part == &path.parts().back() && child != field->children.end()))
        fail(ErrorCode{31250}, "Invalid projection: the path '{}' overlaps another", dotted);
      field->computes |= kind == Kind::Computed;
      field = child != field->children.end() ? &*child : &field->children.emplace_back(ProjectedField{part});
    }
    field->kind = kind;
    field->computes = kind == Kind::Computed;
    excludes_ |= kind == Kind::Exclude && dotted != "_id";
    includes_ |= (kind == Kind::Include && dotted != "_id") || kind == Kind::Positional;
    return *field;
  }

 private:
  void add_all(const std::string& prefix, bson::View specification) {
    for (const auto& [name, value] : specification) {
      const std::string path = prefix + std::string(name);
      const bool is_flag = syntax_ != Syntax::Additions && (value.is_number() || value.is(Type::Boolean));
      if (syntax_ == Syntax::Find && path.ends_with(".$")) {
        if (!is_flag || !value.is_truthy() || std::exchange(has_positional_, true))
          fail(ErrorCode{31276}, "there can be one positional projection, and it must include: {}", path);
        add(path.substr(0, path.size() - 2), Kind::Positional);
      } else if (is_flag) {
        add(path, value.is_truthy() ? Kind::Include : Kind::Exclude);
      } else if (value.is(Type::Document) && !is_expression(path, value.as_document())) {
        add_all(path + ".", value.as_document());
      } else if (syntax_ != Syntax::Find || !value.is(Type::Document) ||
                 !add_find_operator(path, value.as_document())) {
        add_computed(path, value);
      }
    }
  }

  bool is_expression(std::string_view path, bson::View value) const {
    if (value.empty() && syntax_ != Syntax::Additions)
      fail(ErrorCode{51270}, "an empty object is not a valid value, at {}; use $literal", path);
    const std::string_view first = value.front().name;
    return value.empty() || (first.starts_with('$') && first != "$ref" && first != "$id" && first != "$db");
  }

  void add_computed(std::string_view path, ValueView value) {
    add(path, Kind::Computed).value = compile_expression(value, constants_);
    // A score can go with all the other fields, and with any that are left out.
    const bool is_score = value.is(Type::Document) && value.as_document().front().name == "$meta";
    includes_ |= !is_score || (syntax_ == Syntax::Project && !excludes_);
  }

  /// False if it is an expression. One of those is also called `$slice`.
  bool add_find_operator(std::string_view path, bson::View operation) {
    const auto [name, operand] = operation.front();
    if (operation.count() != 1) return false;
    if (name == "$elemMatch") {
      if (!operand.is(Type::Document) || path.contains('.'))
        fail(ErrorCode{31274}, "$elemMatch in a projection takes an object, and a top-level field: {}", path);
      add(path, Kind::FirstMatch).test = item_test(operand.as_document(), constants_.collation);
      has_first_match_ = true;
      return true;
    }
    const std::vector<ValueView> numbers = one_or_many(operand);
    if (name != "$slice" || numbers.size() != (operand.is(Type::Array) ? 2 : 1) ||
        !std::ranges::all_of(numbers, &ValueView::is_number))
      return false;
    const std::int64_t first = as_count(numbers.front());
    const std::int64_t last = as_count(numbers.back());
    if (numbers.size() == 2 && last <= 0) fail(ErrorCode::BadValue, "the limit of $slice must be above 0, at {}", path);
    ProjectedField& slice = add(path, Kind::Slice);
    slice.skip = numbers.size() == 2 ? first : std::min<std::int64_t>(first, 0);
    slice.limit = std::abs(last);
    return true;
  }

  static std::int64_t as_count(ValueView number) {
    const double given = number.to_double();
    return !std::isnan(given) ? static_cast<std::int64_t>(std::clamp<double>(given, INT32_MIN, INT32_MAX)) : 0;
  }

  Syntax syntax_;
  const Constants& constants_;
  ProjectedField root_;
  bool includes_ = false;
  bool excludes_ = false;
  bool has_positional_ = false;
  bool has_first_match_ = false;
};

using Syntax = ProjectionParser::Syntax;

}  // namespace

ProjectionTree ProjectionTree::of_find(bson::View specification, const Constants& constants) {
  return ProjectionParser(Syntax::Find, constants).parse(specification);
}

ProjectionTree ProjectionTree::of_project(bson::View specification, const Constants& constants) {
  if (specification.empty()) fail(ErrorCode{51272}, "$project needs at least one field");
  return ProjectionParser(Syntax::Project, constants).parse(specification);
}

ProjectionTree ProjectionTree::of_additions(bson::View specification, const Constants& constants) {
  return ProjectionParser(Syntax::Additions, constants).parse(specification);
}

ProjectionTree ProjectionTree::of_removals(ValueView names) {
  const Constants none;
  ProjectionParser parser(Syntax::Project, none);
  if (one_or_many(names).empty()) fail(ErrorCode{31119}, "$unset needs at least one field");
  for (const ValueView name : one_or_many(names)) {
    if (!name.is(Type::String)) fail(ErrorCode{31120}, "$unset takes a string or an array of strings");
    parser.add(name.as_string(), Kind::Exclude);
  }
  return std::move(parser).finish();
}

}  // namespace docfold::query
