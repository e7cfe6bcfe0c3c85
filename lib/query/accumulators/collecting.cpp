// The accumulators that give all of their values, in an array or an object.
#include <list>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

/// Visits a value, or if it `spreads`, the items of that array.
void for_each_member(ValueView value, bool spreads, const auto& visit) {
  if (!value) return;
  if (!spreads) return visit(value);
  if (!value.is(Type::Array))
    fail(ErrorCode::TypeMismatch, "$concatArrays and $setUnion need arrays, not {}", type_name(value.type()));
  for (const bson::Element& item : value.as_document()) visit(item.value);
}

class ListAccumulator : public Accumulator {
 public:
  explicit ListAccumulator(bool spreads) : spreads_(spreads) {}

  void add(ValueView value) final {
    for_each_member(value, spreads_, [this](ValueView item) { keep(item); });
  }

  Type write(Buffer& out) final {
    return bson::write(out, bson::array([this](bson::Builder& items) {
                         for (const char* at = kept_.data(); at != kept_.view().end();)
                           items.push(bson::take_tagged(at));
                       }));
  }

 protected:
  bool spreads() const { return spreads_; }

 private:
  virtual bool is_new(ValueView /*item*/) { return true; }

  void keep(ValueView item) {
    if (!is_new(item)) return;
    bson::append_tagged(kept_, item);
    check_kept(kept_.size());
  }

  bool spreads_;
  Buffer kept_;
};

/// It keeps every arrival of a member, so that when the earliest leaves, the next takes its place in the order.
class SlidingSetAccumulator final : public Accumulator {
 public:
  SlidingSetAccumulator(bool spreads, locale::Collation collation)
      : spreads_(spreads), collation_(std::move(collation)) {}

  void add(ValueView value) override {
    for_each_member(value, spreads_, [this](ValueView item) {
      std::list<Arrival>& arrivals = by_key_[collation_.key_of(item)];
      const Arrival& arrival = arrivals.emplace_back(arrived_++, bson::OwnedValue(item));
      if (arrivals.size() == 1) show(arrival);
    });
  }

  bool remove(ValueView earliest) override {
    for_each_member(earliest, spreads_, [this](ValueView item) {
      const auto found = by_key_.find(collation_.key_of(item));
      std::list<Arrival>& arrivals = found->second;
      shown_.erase(arrivals.front().number);
      arrivals.pop_front();
      if (!arrivals.empty()) return show(arrivals.front());
      by_key_.erase(found);
    });
    return true;
  }

  Type write(Buffer& out) override {
    return bson::write(out, bson::array([this](bson::Builder& items) {
                         for (const auto& [number, member] : shown_) items.push(member);
                       }));
  }

 private:
  struct Arrival {
    std::uint64_t number;
    bson::OwnedValue value;
  };

  void show(const Arrival& arrival) { shown_.emplace(arrival.number, arrival.value.get()); }

  bool spreads_;
  locale::Collation collation_;
  std::uint64_t arrived_ = 0;
  std::unordered_map<std::string, std::list<Arrival>> by_key_;
  std::map<std::uint64_t, ValueView> shown_;
};

class SetAccumulator final : public ListAccumulator {
 public:
  SetAccumulator(bool spreads, locale::Collation collation)
      : ListAccumulator(spreads), collation_(std::move(collation)) {}

  AccumulatorPointer for_sliding() const override {
    return std::make_unique<SlidingSetAccumulator>(spreads(), collation_);
  }

 private:
  bool is_new(ValueView item) override { return keys_.insert(collation_.key_of(item)).second; }

  locale::Collation collation_;
  std::unordered_set<std::string> keys_;
};

class MergeAccumulator final : public Accumulator {
 public:
  void add(ValueView value) override {
    if (value.is_nullish()) return;
    if (!value.is(Type::Document))
      fail(ErrorCode{40400}, "$mergeObjects requires object inputs, not {}", type_name(value.type()));
    for (const bson::Element& field : value.as_document()) {
      const auto [place, is_new] = values_.try_emplace(std::string(field.name));
      if (is_new) in_order_.push_back(&*place);
      bytes_ += field.value.payload().size() - place->second.get().payload().size();
      check_kept(bytes_);
      place->second = bson::OwnedValue(field.value);
    }
  }

  Type write(Buffer& out) override {
    return bson::write(out, bson::document([this](bson::Builder& fields) {
                         for (const Values::value_type* field : in_order_)
                           fields.add(field->first, field->second.get());
                       }));
  }

 private:
  using Values = std::map<std::string, bson::OwnedValue>;

  Values values_;
  std::vector<const Values::value_type*> in_order_;
  std::size_t bytes_ = 0;
};

}  // namespace

AccumulatorPointer make_list(bool spreads) { return std::make_unique<ListAccumulator>(spreads); }

AccumulatorPointer make_set(bool spreads, const locale::Collation& collation) {
  return std::make_unique<SetAccumulator>(spreads, collation);
}

AccumulatorPointer make_merged_objects() { return std::make_unique<MergeAccumulator>(); }

}  // namespace docfold::query
