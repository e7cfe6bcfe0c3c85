// `$group`, on the shuffle that jobs use.
//
// A key's first document in a table leaves its operands as one value, an array. For later documents, a sum's whole
// operands are added up in the group's accumulators: one for each type, since the result's type depends on them, and
// one for their count. Every other operand goes in the log, so that it is taken in input order.
#include <algorithm>
#include <cmath>

#include "lib/query/accumulator.h"
#include "mr/pipeline/stage.h"
#include "mr/shuffle/group_reader.h"
#include "mr/shuffle/grouping.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::Value;
using Kind = query::Accumulator::Kind;

constexpr Type whole_types[] = {Type::Int32, Type::Int64, Type::Double};
constexpr std::size_t slots_per_sum = std::size(whole_types) + 1;
/// Followed by the output's position as a varint, and its operand.
constexpr std::uint8_t operand_slot = 255;
constexpr double exact_limit = 0x1p52;

struct Grouping {
  struct Output {
    std::string_view name;
    Kind kind;
    query::Expression operand;
    /// Zero unless it has accumulators in the group.
    std::size_t first_slot = 0;
  };

  query::Expression key;
  std::vector<Output> outputs = {};
  /// The output that each set of slots belongs to.
  std::vector<std::size_t> sums = {};

  void add(std::string_view name, Kind kind, query::Expression operand) {
    const bool combines = (kind == Kind::Sum || kind == Kind::Mean) && (sums.size() + 1) * slots_per_sum < operand_slot;
    outputs.push_back({name, kind, std::move(operand), combines ? sums.size() * slots_per_sum + 1 : 0});
    if (combines) sums.push_back(outputs.size() - 1);
  }
};

/// False if the operand is not a whole number, or the sum would no longer be exact.
bool combine(GroupTable::Group& group, std::size_t first_slot, Value operand) {
  const auto which = static_cast<std::size_t>(std::ranges::find(whole_types, operand.type()) - whole_types);
  if (which == std::size(whole_types)) return false;
  const double number = operand.to_double();
  double& sum = group.accumulator(first_slot + which);
  double& count = group.accumulator(first_slot + slots_per_sum - 1);
  if (!(std::abs(number) < exact_limit) || std::abs(sum) >= exact_limit ||
      static_cast<double>(static_cast<std::int64_t>(number)) != number)
    return false;
  sum = std::isnan(sum) ? number : sum + number;
  count = std::isnan(count) ? 1 : count + 1;
  return true;
}

void group_documents(const Grouping& grouping, storage::Cursor& documents, GroupTable& table) {
  query::Evaluation evaluation;
  Buffer bytes;
  for (; documents.next(); table.spill_if_full()) {
    evaluation.start(documents.document());
    const Value given = grouping.key(evaluation);
    const Value key = given.is_nullish() ? Value(Type::Null) : given;
    bytes.clear();
    bson::append_key(bytes, key);
    GroupTable::Group* group =
        table.count_emit(bytes.view(), table.keys().hash(bytes.view()), [&](Buffer& key_form, Buffer& operands) {
          bson::append_tagged(key_form, key);
          bson::write_tagged(operands, bson::document([&](bson::Builder& out) {
                               for (const Grouping::Output& output : grouping.outputs)
                                 out.add(output.name, output.operand(evaluation));
                             }));
        });
    if (group == nullptr) continue;
    bytes.clear();
    for (const Grouping::Output& output : grouping.outputs) {
      const Value operand = output.operand(evaluation);
      if (output.kind == Kind::First || (output.first_slot != 0 && combine(*group, output.first_slot, operand)))
        continue;
      bytes.append_number(operand_slot);
      bytes.append_varint(static_cast<std::size_t>(&output - grouping.outputs.data()));
      bson::append_tagged(bytes, operand);
    }
    if (!bytes.empty()) table.append(*group, bytes.view());
  }
}

/// Gives the documents for one range of keys.
class GroupCursor final : public storage::Cursor {
 public:
  GroupCursor(std::shared_ptr<const Grouping> grouping, const storage::RunSet& shuffle, const bson::KeyRange& range)
      : grouping_(std::move(grouping)), groups_(shuffle, range) {
    for (const Grouping::Output& output : grouping_->outputs) accumulators_.emplace_back(output.kind);
  }

  bool next() override {
    if (!groups_.next_key()) return false;
    for (std::string_view block; !(block = groups_.next_block()).empty();) {
      for (const char* at = block.begin(); at != block.end();) take_entry(at);
    }
    bytes_.clear();
    bson::Builder document(bytes_);
    document.add("_id", groups_.key());
    for (std::size_t i = 0; i < accumulators_.size(); ++i)
      document.add(grouping_->outputs[i].name, [&](Buffer& out) { return accumulators_[i].finish(out); });
    record_.value = document.finish().bytes();
    return true;
  }

 private:
  void take_entry(const char*& at) {
    const std::size_t slot = static_cast<std::uint8_t>(*at++);
    if (slot == operand_slot) {
      query::Accumulator& accumulator = accumulators_[take_varint(at)];
      return accumulator.add(bson::take_tagged(at));
    }
    const Value value = bson::take_tagged(at);
    if (slot == value_slot) {
      for (std::size_t i = 0; i < accumulators_.size(); ++i)
        accumulators_[i].add(value.as_document()[grouping_->outputs[i].name]);
      return;
    }
    query::Sum& sum = accumulators_[grouping_->sums[(slot - 1) / slots_per_sum]].sum();
    const std::size_t which = (slot - 1) % slots_per_sum;
    which < std::size(whole_types) ? sum.add_whole(value.as_double(), whole_types[which])
                                   : sum.add_count(value.as_double());
  }

  std::shared_ptr<const Grouping> grouping_;
  GroupReader groups_;
  std::vector<query::Accumulator> accumulators_;
  Buffer bytes_;
};

Stage stage_for(Environment& environment, Grouping specification) {
  return [&environment, grouping = std::make_shared<const Grouping>(std::move(specification))](const Stream& input) {
    const auto shuffle = std::make_shared<storage::RunSet>(
        group_splits(*input.splits, grouping->sums.size() * slots_per_sum, environment.spill, environment.resources,
                     [&](unsigned /*worker*/, CursorPointer documents, GroupTable& table) {
                       group_documents(*grouping, *input.transformed(std::move(documents)), table);
                     }));
    const std::vector<bson::KeyRange> ranges = shuffle->partition(environment.resources);
    return Stream{std::make_shared<Splits>(
        ranges.size(),
        [=](std::size_t number) { return std::make_unique<GroupCursor>(grouping, *shuffle, ranges[number]); },
        environment.resources)};
  };
}

Stage counting(Environment& environment, query::Expression key, std::string_view name) {
  Grouping grouping{std::move(key)};
  grouping.add(name, Kind::Sum, [](query::Evaluation&) { return Value(Type::Int32, "\1\0\0\0"); });
  return stage_for(environment, std::move(grouping));
}

/// The stage, followed by one that is written as `{field: value}`.
Stage followed_by(const Site& site, Stage first, Stage (*compile)(const Site&), std::string_view name,
                  std::string_view field, int value) {
  const auto operand =
      std::make_shared<bson::Document>(bson::make_document([&](bson::Builder& out) { out.add(field, value); }));
  return [operand, first = std::move(first),
          second = compile({site.environment, site.constants, name, operand->view().value(), site.wanted})](
             Stream input) { return second(first(std::move(input))); };
}

}  // namespace

Stage group_stage(const Site& site) {
  const Value key = site.document()["_id"];
  if (!key) fail(ErrorCode{15955}, "a group specification must include an _id");
  Grouping grouping{query::compile_expression(key, site.constants)};
  for (const auto& [name, value] : site.document()) {
    if (name == "_id") continue;
    if (!value.is(Type::Document) || !value.as_document().front().name.starts_with('$'))
      fail(ErrorCode{40234}, "The field '{}' must be an accumulator object", name);
    if (name.starts_with('$') || name.find('.') != std::string_view::npos)
      fail(ErrorCode{name.starts_with('$') ? 40236 : 40235}, "'{}' cannot be the name of a field of $group", name);
    if (value.as_document().count() != 1) fail(ErrorCode{40238}, "The field '{}' must specify one accumulator", name);
    const auto [operation, operand] = value.as_document().front();
    const std::optional<Kind> kind = query::Accumulator::named(operation);
    if (!kind) fail(ErrorCode{15952}, "unknown group operator '{}'", operation);
    if (operand.is(Type::Array)) fail(ErrorCode{40237}, "The {} accumulator is a unary operator", operation);
    grouping.add(name, *kind, query::compile_expression(operand, site.constants));
  }
  return stage_for(site.environment, std::move(grouping));
}

Stage count_stage(const Site& site) {
  const std::string_view name = site.operand.is(Type::String) ? site.operand.as_string() : "";
  if (name.empty() || name == "_id" || name.starts_with('$') ||
      name.find_first_of(std::string_view(".\0", 2)) != std::string_view::npos) {
    fail(ErrorCode{40156}, "$count takes a plain name for its field");
  }
  return followed_by(site,
                     counting(
                         site.environment, [](query::Evaluation&) { return Value(); }, name),
                     projection_stage, "$project", "_id", 0);
}

Stage sort_by_count_stage(const Site& site) {
  const Value operand = site.operand;
  if (!(operand.is(Type::String)     ? operand.as_string()
        : operand.is(Type::Document) ? operand.as_document().front().name
                                     : "")
           .starts_with('$')) {
    fail(ErrorCode{operand.is(Type::Document) ? 40147 : 40148},
         "$sortByCount takes a $-prefixed path or an expression");
  }
  return followed_by(site, counting(site.environment, query::compile_expression(operand, site.constants), "count"),
                     sort_stage, "$sort", "count", -1);
}

}  // namespace docfold::mr::pipeline
