#include "storage/collection_options.h"

#include <algorithm>
#include <mutex>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/query/filter.h"
#include "lib/query/json_schema.h"

namespace docfold::storage {
namespace {

using bson::Type;

std::string one_of(bson::Options& options, std::string_view name, std::initializer_list<std::string_view> words,
                   std::string otherwise) {
  const std::optional<std::string_view> given = options.string(name);
  if (given && !std::ranges::contains(words, *given))
    fail(ErrorCode::BadValue, "'{}' is not a value of {}", *given, name);
  return given ? std::string(*given) : std::move(otherwise);
}

/// For a document that does not match.
query::Violation find_violation(bson::View filter, bson::View document, const query::Constants& constants) {
  for (const bson::Element& clause : filter) {
    const auto alone = [&](const bson::Element& part) {
      return bson::make_document([&](bson::Builder& out) { out.add(part); });
    };
    const auto holds = [&](bson::View part) { return query::Filter(part, {}, constants).matches(document); };
    if (holds(alone(clause))) continue;
    if (clause.name == "$jsonSchema") return query::JsonSchema(clause.value).check(document.value()).value();
    for (const bson::Element& part : clause.name == "$and" ? clause.value.as_document() : bson::View()) {
      if (!holds(part.value.as_document())) return find_violation(part.value.as_document(), document, constants);
    }
    if (clause.name.starts_with('$'))
      return {"", clause.name, "breaks " + bson::describe(alone(clause).view().value())};
    const bson::ValueView value = query::Path(clause.name).find(document);
    const std::string_view first = clause.value.is(Type::Document) ? clause.value.as_document().front().name : "";
    return {std::string(clause.name), first.starts_with('$') ? first : "$eq",
            fmt::format("is {}, and does not match {}", value ? bson::describe(value) : "missing",
                        bson::describe(clause.value))};
  }
  return {"", "validator", "does not match the validator"};  // it reads the clock, or draws on chance
}

}  // namespace

class Validator::CompiledRules {
 public:
  CompiledRules(bson::View specification, locale::Collation collation)
      : specification_(specification), collation_(std::move(collation)) {}

  bson::View specification() const { return specification_; }
  query::Constants constants() const { return {.collation = collation_}; }

  /// One that reads the clock is compiled for each use.
  query::Filter filter() const {
    const std::lock_guard lock(mutex_);
    if (kept_) return *kept_;
    bool varies = false;
    query::Constants watched = constants();
    watched.now = [&varies, now = watched.now] {
      varies = true;
      return now();
    };
    query::Filter compiled(specification_, {}, watched);
    if (!varies) kept_ = compiled;
    return compiled;
  }

 private:
  bson::OwnedDocument specification_;
  locale::Collation collation_;
  mutable std::mutex mutex_;
  mutable std::optional<query::Filter> kept_;
};

void Validator::read(bson::Options& options, const locale::Collation& collation) {
  if (const bson::ValueView given = options.typed("validator", Type::Document))
    rules_ =
        given.as_document().empty() ? nullptr : std::make_shared<const CompiledRules>(given.as_document(), collation);
  level_ = one_of(options, "validationLevel", {"strict", "moderate", "off"}, level_);
  action_ = one_of(options, "validationAction", {"error", "warn"}, action_);
}

void Validator::write(bson::Builder& options) const {
  if (rules_) options.add("validator", rules_->specification());
  if (!level_.empty()) options.add("validationLevel", level_);
  if (!action_.empty()) options.add("validationAction", action_);
}

void Validator::verify() const {
  if (rules_) rules_->filter();
}

void Validator::check(std::optional<bson::View> before, bson::View after) const {
  if (!refuses_any()) return;
  const query::Filter filter = rules_->filter();
  if (filter.matches(after) || (level_ == "moderate" && before && !filter.matches(*before))) return;
  const query::Violation violation = find_violation(rules_->specification(), after, rules_->constants());
  const bson::OwnedDocument details = bson::make_document([&](bson::Builder& out) {
    out.add("errInfo", bson::document([&](bson::Builder& info) {
              info.add("failingDocumentId", after["_id"]).add("details", bson::document([&](bson::Builder& cause) {
                                                                cause.add("operatorName", violation.rule)
                                                                    .add("field", violation.path)
                                                                    .add("reason", violation.to_string());
                                                              }));
            }));
  });
  throw Error(ErrorCode::DocumentValidationFailure, "Document failed validation: " + violation.to_string(),
              details.view().bytes());
}

CollectionOptions CollectionOptions::read(bson::Options& options, Origin origin) {
  const bson::View collation = options.document("collation");
  CollectionOptions read{origin == Origin::User ? locale::Collation(collation) : locale::Collation::stored(collation)};
  if (options.value("viewOn") || options.value("pipeline")) {
    read.pipeline_view = {std::string(options.required_string("viewOn")),
                          bson::OwnedDocument(options.array("pipeline"))};
    return read;
  }
  read.validator.read(options, read.collation);
  if (origin == Origin::User) read.validator.verify();
  return read;
}

bson::OwnedDocument CollectionOptions::to_bson() const {
  return bson::make_document([this](bson::Builder& out) {
    if (pipeline_view) {
      out.add("viewOn", pipeline_view->source);
      out.add("pipeline", bson::ValueView(Type::Array, pipeline_view->stages.view().bytes().data()));
    }
    validator.write(out);
    if (!collation.is_simple()) out.add("collation", collation.options());
  });
}

}  // namespace docfold::storage
