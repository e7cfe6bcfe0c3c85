#include "lib/query/expression_nodes.h"

#include <cassert>

#include "lib/query/text/score.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;

ValueView follow(Evaluation& evaluation, ValueView start, PathParts parts) {
  const Descent reached = descend(start, parts);
  if (reached.rest.empty()) return reached.value;
  return evaluation.make(bson::array([&](bson::Builder& found) {
    for (const bson::Element& item : reached.value.as_document()) {
      if (item.value.is(Type::Document)) found.push(follow(evaluation, item.value, reached.rest));
    }
  }));
}

}  // namespace

ValueView RootWithoutScoreNode::evaluate(Evaluation& evaluation) const {
  return evaluation.make(with_score(evaluation.variables[root_slot].as_document(), {}));
}

ValueView VariablePathNode::evaluate(Evaluation& evaluation) const {
  assert(slot_ < evaluation.variables.size());
  return follow(evaluation, evaluation.variables[slot_], parts_);
}

// Any other variable holds the value of some expression, which has named all that it reads.
void VariablePathNode::add_paths(PathSet& paths) const {
  if (slot_ == root_slot) parts_at(paths, parts_).add(PathSet::everything());
}

ValueView ConstantPathNode::evaluate(Evaluation& evaluation) const {
  return follow(evaluation, operands().front()(evaluation), parts_);
}

ValueView ArrayNode::evaluate(Evaluation& evaluation) const {
  return evaluation.make(bson::array([&](bson::Builder& out) {
    for (const Expression& item : operands()) {
      const ValueView value = item(evaluation);
      out.push(value ? value : ValueView(Type::Null));
    }
  }));
}

ValueView ObjectNode::evaluate(Evaluation& evaluation) const {
  assert(names_.size() == operands().size());
  return evaluation.make(bson::document([&](bson::Builder& out) {
    for (std::size_t i = 0; i < names_.size(); ++i) out.add(names_[i], operands()[i](evaluation));
  }));
}

}  // namespace docfold::query
