// The stages that group, and the reduce side of the table that grouping.h describes.
#include <algorithm>
#include <cassert>

#include "lib/query/expression_nodes.h"
#include "mr/combine/selection.h"
#include "mr/pipeline/grouping.h"
#include "mr/scan/dispatch.h"
#include "mr/shuffle/group_reader.h"
#include "mr/shuffle/grouping.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;

/// Gives the documents for one range of keys.
class GroupCursor final : public storage::RecordCursor {
 public:
  GroupCursor(const Grouping& grouping, const storage::RunSet& shuffle, const bson::KeyRange& range)
      : grouping_(grouping), groups_(shuffle, range) {
    for (const AccumulatedField& field : grouping_.fields) {
      if (field.selects()) selections_.emplace_back(field.combining);
    }
  }

  bool next() override {
    if (!groups_.next_key()) return false;
    accumulators_.clear();
    for (const AccumulatedField& field : grouping_.fields)
      accumulators_.push_back(field.accumulation.start(groups_.key()));
    for (std::string_view block = groups_.next_block(); !block.empty(); block = groups_.next_block()) {
      for (const char* at = block.begin(); at != block.end();) take_entry(at);
    }
    bytes_.clear();
    bson::Builder document(bytes_);
    document.add("_id", groups_.key());
    for (std::size_t i = 0; i < accumulators_.size(); ++i)
      document.add(grouping_.fields[i].name, [&](Buffer& out) { return finish(i, out); });
    record_.value = document.finish().bytes();
    return true;
  }

 private:
  void take_entry(const char*& at) {
    const std::size_t slot = static_cast<std::uint8_t>(*at++);
    if (slot == value_slot) {
      take_first_operands(bson::take_tagged(at).as_document());
    } else if (slot == field_slot) {
      take_operand(at);
    } else {
      query::Sum& sum = *accumulators_[grouping_.sums[(slot - 1) / TypedSum::slots]]->sum();
      TypedSum::merge(sum, (slot - 1) % TypedSum::slots, bson::take_tagged(at).as_double());
    }
  }

  void take_first_operands(bson::View operands) {
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      const AccumulatedField& field = grouping_.fields[i];
      if (field.selects()) {
        selections_[field.place].offer(operands[field.name],
                                       static_cast<std::uint32_t>(operands[split_name].as_integer()));
      } else {
        accumulators_[i]->add(operands[field.name]);
      }
    }
  }

  void take_operand(const char*& at) {
    const std::size_t position = take_varint(at);
    assert(position < accumulators_.size());
    if (const AccumulatedField& field = grouping_.fields[position]; field.selects()) {
      selections_[field.place].take_candidate(at);
    } else {
      accumulators_[position]->add(bson::take_tagged(at));
    }
  }

  Type finish(std::size_t position, Buffer& out) {
    if (const AccumulatedField& field = grouping_.fields[position]; field.selects()) {
      accumulators_[position]->add(selections_[field.place].selected());
      selections_[field.place].clear();
    }
    return accumulators_[position]->write(out);
  }

  const Grouping& grouping_;
  GroupReader groups_;
  std::vector<query::AccumulatorPointer> accumulators_;
  std::vector<BestOperand> selections_;
  Buffer bytes_;
};

class GroupStage final : public Stage {
 public:
  GroupStage(Environment& environment, Grouping grouping) : environment_(environment), grouping_(std::move(grouping)) {}

  Stream run(Stream input) const override {
    const auto map = [&](unsigned /*worker*/, CursorPointer split, GroupTable& table) {
      group_split(grouping_, input, *split, table, environment_.resources.interrupt);
    };
    const auto shuffle = std::make_shared<storage::RunSet>(
        group_splits(*input.splits, grouping_.layout, environment_.spill, environment_.resources, map));
    const std::vector<bson::KeyRange> ranges = shuffle->partition(environment_.resources);
    const auto open = [this, shuffle, ranges](std::size_t number) {
      return std::make_unique<GroupCursor>(grouping_, *shuffle, ranges[number]);
    };
    return {std::make_shared<Splits>(ranges.size(), open, environment_.resources)};
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return grouping_.paths(); }

 private:
  Environment& environment_;
  Grouping grouping_;
};

/// Counts each key's documents, and passes the counts to one more stage.
class CountingStage final : public Stage {
 public:
  /// The other stage is written as `{<then>: {<field>: <setting>}}`.
  struct Sequel {
    StageCompiler compile;
    std::string_view then;
    std::string_view field;
    std::int32_t setting;
  };

  CountingStage(const StageSource& source, query::Expression key, std::string_view count_name, const Sequel& sequel)
      : counts_(source.environment, counting(source, std::move(key), count_name)),
        operand_(bson::make_document([&](bson::Builder& out) { out.add(sequel.field, sequel.setting); })),
        sequel_(sequel.compile(
            {source.environment, source.inner_constants(), sequel.then, operand_.view().value(), source.wanted})) {}

  Stream run(Stream input) const override { return sequel_->run(counts_.run(std::move(input))); }
  query::PathSet paths(const query::PathSet& wanted) const override { return counts_.paths(sequel_->paths(wanted)); }

 private:
  static Grouping counting(const StageSource& source, query::Expression key, std::string_view name) {
    static const bson::OwnedDocument count = bson::make_document([](bson::Builder& out) { out.add("$sum", 1); });
    Grouping grouping{std::move(key), source.constants.collation};
    grouping.add({name, count.view().value()}, source.constants);
    return grouping;
  }

  GroupStage counts_;
  bson::OwnedDocument operand_;
  StagePointer sequel_;
};

}  // namespace

StagePointer make_group_stage(Environment& environment, Grouping grouping) {
  return std::make_unique<GroupStage>(environment, std::move(grouping));
}

StagePointer group_stage(const StageSource& source) {
  const ValueView key = source.document()["_id"];
  if (!key) fail(ErrorCode{15955}, "a group specification must include an _id");
  Grouping grouping{query::compile_expression(key, source.constants), source.constants.collation};
  for (const bson::Element& field : source.document()) {
    if (field.name != "_id") grouping.add(field, source.constants);
  }
  return make_group_stage(source.environment, std::move(grouping));
}

StagePointer count_stage(const StageSource& source) {
  const std::string_view name = source.operand.is(Type::String) ? source.operand.as_string() : "";
  if (name.empty() || name == "_id" || name.starts_with('$') ||
      name.find_first_of(std::string_view(".\0", 2)) != std::string_view::npos) {
    fail(ErrorCode{40156}, "$count takes a plain name for its field");
  }
  return std::make_unique<CountingStage>(source, query::Expression::of<query::ConstantNode>(ValueView()), name,
                                         CountingStage::Sequel{projection_stage, "$project", "_id", 0});
}

StagePointer sort_by_count_stage(const StageSource& source) {
  const ValueView operand = source.operand;
  const bool is_path = operand.is(Type::String) && operand.as_string().starts_with('$');
  const bool is_operator = operand.is(Type::Document) && operand.as_document().front().name.starts_with('$');
  if (!is_path && !is_operator) {
    fail(ErrorCode{operand.is(Type::Document) ? 40147 : 40148},
         "$sortByCount takes a $-prefixed path or an expression");
  }
  return std::make_unique<CountingStage>(source, query::compile_expression(operand, source.constants), "count",
                                         CountingStage::Sequel{sort_stage, "$sort", "count", -1});
}

}  // namespace docfold::mr::pipeline
