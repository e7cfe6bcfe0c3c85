// The accumulators that give one or a few of their values.
#include <map>
#include <ranges>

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

/// Gives the values that have the first or the last so many keys. Of equal keys, the later counts as the greater.
class RankedAccumulator final : public Accumulator {
 public:
  /// `Pair` takes pairs of a key and a value.
  enum class Key { None, Ascending, Descending, Pair };

  /// With no count, it gives one value and not an array.
  RankedAccumulator(Key key, End which, std::optional<std::size_t> count, locale::Collation collation = {})
      : key_(key), which_(which), count_(count), collation_(std::move(collation)) {}

  void add(ValueView value) override {
    const std::optional<std::string_view> key = key_of(value);
    if (!key) return;
    if (!keeps_all_ && kept_.size() == count_.value_or(1)) {
      const auto worst = which_ == End::First ? std::prev(kept_.end()) : kept_.begin();
      if (which_ == End::First ? *key >= worst->first : *key < worst->first) return;
      forget(worst);
    }
    const auto entry = kept_.emplace(*key, or_null(key_ == Key::Pair ? value.as_document()["1"] : value));
    check_kept(bytes_ += bytes_of(*entry));
  }

  bool remove(ValueView earliest) override {
    if (!keeps_all_) return false;
    if (const std::optional<std::string_view> key = key_of(earliest)) forget(kept_.lower_bound(*key));
    return true;
  }

  AccumulatorPointer for_sliding() const override {
    auto sliding = std::make_unique<RankedAccumulator>(key_, which_, count_, collation_);
    sliding->keeps_all_ = true;
    return sliding;
  }

  Type write(Buffer& out) override {
    const auto size = static_cast<std::ptrdiff_t>(std::min(kept_.size(), count_.value_or(1)));
    const auto first = which_ == End::First ? kept_.begin() : std::prev(kept_.end(), size);
    if (!count_) return size == 0 ? Type::Null : bson::write(out, first->second.get());
    return bson::write(out, bson::array([&](bson::Builder& items) {
                         for (const auto& [key, value] : std::views::counted(first, size)) items.push(value.get());
                       }));
  }

 private:
  using Entries = std::multimap<std::string, bson::OwnedValue, std::less<>>;

  static std::size_t bytes_of(const Entries::value_type& entry) {
    return entry.first.size() + entry.second.get().payload().size();
  }

  /// Nothing if the value does not count.
  std::optional<std::string_view> key_of(ValueView value) {
    if (key_ == Key::None) return "";
    if (key_ == Key::Pair) return value.as_document()["0"].binary_bytes();
    if (value.is_nullish()) return std::nullopt;
    encoded_.clear();
    collation_.append_key(encoded_, value, key_ == Key::Descending);
    return encoded_.view();
  }

  void forget(Entries::iterator entry) {
    bytes_ -= bytes_of(*entry);
    kept_.erase(entry);
  }

  Key key_;
  End which_;
  std::optional<std::size_t> count_;
  locale::Collation collation_;
  bool keeps_all_ = false;
  Entries kept_;
  std::size_t bytes_ = 0;
  Buffer encoded_;
};

/// The greatest values come first in descending order, so that the earlier of equal ones wins at either end.
RankedAccumulator::Key key_for(End extreme) {
  return extreme == End::First ? RankedAccumulator::Key::Ascending : RankedAccumulator::Key::Descending;
}

class ExtremeAccumulator final : public ChoiceAccumulator {
 public:
  ExtremeAccumulator(End which, locale::Collation collation) : which_(which), collation_(std::move(collation)) {}

  void add(ValueView value) override {
    if (value.is_nullish()) return;
    const std::weak_ordering order = collation_.compare(value, chosen());
    if (!has_chosen() || (which_ == End::First ? order < 0 : order > 0)) choose(value);
  }
  AccumulatorPointer for_sliding() const override {
    return RankedAccumulator(key_for(which_), End::First, std::nullopt, collation_).for_sliding();
  }

 private:
  End which_;
  locale::Collation collation_;
};

}  // namespace

AccumulatorPointer make_end(End which) { return std::make_unique<EndAccumulator>(which); }

AccumulatorPointer make_ends(End which, std::size_t count) {
  return std::make_unique<RankedAccumulator>(RankedAccumulator::Key::None, which, count);
}

AccumulatorPointer make_extreme(End which, const locale::Collation& collation) {
  return std::make_unique<ExtremeAccumulator>(which, collation);
}

AccumulatorPointer make_extremes(End which, std::size_t count, const locale::Collation& collation) {
  return std::make_unique<RankedAccumulator>(key_for(which), End::First, count, collation);
}

AccumulatorPointer make_ranking(End which, std::optional<std::size_t> count) {
  return std::make_unique<RankedAccumulator>(RankedAccumulator::Key::Pair, which, count);
}

}  // namespace docfold::query
