// The accumulators that give all of their values, in an array or an object.
#include <unordered_set>

#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

class ListAccumulator : public Accumulator {
 public:
  explicit ListAccumulator(bool spreads) : spreads_(spreads) {}

  void add(ValueView value) final {
    if (!value) return;
    if (!spreads_) return keep(value);
    if (!value.is(Type::Array))
      fail(ErrorCode::TypeMismatch, "$concatArrays and $setUnion need arrays, not {}", type_name(value.type()));
    for (const bson::Element& item : value.as_document()) keep(item.value);
  }

  Type write(Buffer& out) final {
    return bson::write(out, bson::array([this](bson::Builder& items) {
                         for (const char* at = kept_.data(); at != kept_.view().end();)
                           items.push(bson::take_tagged(at));
                       }));
  }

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

class SetAccumulator final : public ListAccumulator {
 public:
  SetAccumulator(bool spreads, locale::Collation collation)
      : ListAccumulator(spreads), collation_(std::move(collation)) {}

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
