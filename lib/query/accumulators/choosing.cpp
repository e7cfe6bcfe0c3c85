// The accumulators that give one or a few of their values.
#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

/// An accumulator that keeps one value.
class ChoiceAccumulator : public Accumulator {
 public:
  Type write(Buffer& out) final { return bson::write(out, or_null(chosen())); }

 protected:
  bool has_chosen() const { return !tagged_.empty(); }
  ValueView chosen() const { return has_chosen() ? bson::load_tagged(tagged_.data()) : ValueView(); }
  void choose(ValueView value) {
    tagged_.clear();
    bson::append_tagged(tagged_, value);
  }

 private:
  Buffer tagged_;
};

class EndAccumulator final : public ChoiceAccumulator {
 public:
  explicit EndAccumulator(End which) : which_(which) {}

  void add(ValueView value) override {
    ++count_;
    if (which_ == End::Last || !has_chosen()) choose(value);
  }
  bool remove(ValueView /*earliest*/) override { return which_ == End::Last && --count_ > 0; }

 private:
  End which_;
  std::size_t count_ = 0;
};

class ExtremeAccumulator final : public ChoiceAccumulator {
 public:
  ExtremeAccumulator(End which, locale::Collation collation) : which_(which), collation_(std::move(collation)) {}

  void add(ValueView value) override {
    if (value.is_nullish()) return;
    const std::weak_ordering order = collation_.compare(value, chosen());
    if (!has_chosen() || (which_ == End::First ? order < 0 : order > 0)) choose(value);
  }
  bool remove(ValueView earliest) override { return !collation_.equal(earliest, chosen()); }

 private:
  End which_;
  locale::Collation collation_;
};

/// Keeps the values that have the first or the last so many keys. Of equal keys, the later counts as the greater.
class RankedValues {
 public:
  RankedValues(End which, std::size_t count) : which_(which), count_(count) {}

  void offer(std::string_view key, ValueView value) {
    if (kept_.size() == count_) {
      const auto worst = which_ == End::First ? std::prev(kept_.end()) : kept_.begin();
      if (which_ == End::First ? key >= worst->first : key < worst->first) return;
      bytes_ -= worst->first.size() + worst->second.get().payload().size();
      kept_.erase(worst);
    }
    kept_.emplace(key, or_null(value));
    check_kept(bytes_ += key.size() + value.payload().size());
  }

  Type write_one(Buffer& out) const {
    return kept_.empty() ? Type::Null : bson::write(out, kept_.begin()->second.get());
  }
  Type write_all(Buffer& out) const {
    return bson::write(out, bson::array([this](bson::Builder& items) {
                         for (const auto& [key, value] : kept_) items.push(value.get());
                       }));
  }

 private:
  End which_;
  std::size_t count_;
  std::multimap<std::string, bson::OwnedValue> kept_;
  std::size_t bytes_ = 0;
};

class EndsAccumulator final : public Accumulator {
 public:
  EndsAccumulator(End which, std::size_t count) : values_(which, count) {}

  void add(ValueView value) override { values_.offer("", value); }
  Type write(Buffer& out) override { return values_.write_all(out); }

 private:
  RankedValues values_;
};

class ExtremesAccumulator final : public Accumulator {
 public:
  ExtremesAccumulator(End which, std::size_t count, locale::Collation collation)
      : values_(End::First, count), descending_(which == End::Last), collation_(std::move(collation)) {}

  void add(ValueView value) override {
    if (value.is_nullish()) return;
    key_.clear();
    collation_.append_key(key_, value, descending_);
    values_.offer(key_.view(), value);
  }
  Type write(Buffer& out) override { return values_.write_all(out); }

 private:
  RankedValues values_;
  bool descending_;
  locale::Collation collation_;
  Buffer key_;
};

class RankingAccumulator final : public Accumulator {
 public:
  RankingAccumulator(End which, std::optional<std::size_t> count)
      : values_(which, count.value_or(1)), gives_array_(count.has_value()) {}

  void add(ValueView pair) override { values_.offer(pair.as_document()["0"].binary_bytes(), pair.as_document()["1"]); }
  Type write(Buffer& out) override { return gives_array_ ? values_.write_all(out) : values_.write_one(out); }

 private:
  RankedValues values_;
  bool gives_array_;
};

}  // namespace

AccumulatorPointer make_end(End which) { return std::make_unique<EndAccumulator>(which); }
AccumulatorPointer make_ends(End which, std::size_t count) { return std::make_unique<EndsAccumulator>(which, count); }

AccumulatorPointer make_extreme(End which, const locale::Collation& collation) {
  return std::make_unique<ExtremeAccumulator>(which, collation);
}

AccumulatorPointer make_extremes(End which, std::size_t count, const locale::Collation& collation) {
  return std::make_unique<ExtremesAccumulator>(which, count, collation);
}

AccumulatorPointer make_ranking(End which, std::optional<std::size_t> count) {
  return std::make_unique<RankingAccumulator>(which, count);
}

}  // namespace docfold::query
