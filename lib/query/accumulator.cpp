#include "lib/query/accumulator.h"

#include <cmath>

#include "lib/base/fail.h"
#include "lib/bson/key.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;
using Kind = Accumulator::Kind;

constexpr std::size_t most_kept = 100 << 20;

constexpr std::pair<std::string_view, Kind> kinds[] = {
    {"$sum", Kind::Sum},
    {"$avg", Kind::Mean},
    {"$min", Kind::Minimum},
    {"$max", Kind::Maximum},
    {"$first", Kind::First},
    {"$last", Kind::Last},
    {"$push", Kind::Push},
    {"$addToSet", Kind::AddToSet},
    {"$mergeObjects", Kind::MergeObjects},
    {"$stdDevPop", Kind::PopulationDeviation},
    {"$stdDevSamp", Kind::SampleDeviation},
};

}  // namespace

std::optional<Kind> Accumulator::named(std::string_view name) {
  for (const auto& [known, kind] : kinds) {
    if (known == name) return kind;
  }
  return std::nullopt;
}

void Accumulator::keep(ValueView value) {
  bson::append_tagged(kept_, value);
  if (kept_.size() > most_kept)
    fail(ErrorCode::ExceededMemoryLimit, "an accumulator holds more than {} MiB for one group", most_kept >> 20);
}

void Accumulator::merge(ValueView value) {
  if (value.is_nullish()) return;
  if (!value.is(Type::Document))
    fail(ErrorCode{40400}, "$mergeObjects requires object inputs, not {}", type_name(value.type()));
  for (const bson::Element& field : value.as_document()) {
    const auto [place, is_new] = places_.emplace(field.name, 0);
    if (is_new) names_.push_back(place->first);
    if (!is_new && bson::load_tagged(kept_.data() + place->second).identical(field.value)) continue;
    place->second = kept_.size();
    keep(field.value);
  }
}

bool Accumulator::is_new_extreme(ValueView value) const {
  if (value.is_nullish()) return false;
  if (kept_.empty()) return true;
  const std::weak_ordering order = bson::compare(value, bson::load_tagged(kept_.data()));
  return kind_ == Kind::Minimum ? order < 0 : order > 0;
}

void Accumulator::keep_only(ValueView value) {
  kept_.clear();
  keep(value);
}

// Welford's method.
void Accumulator::add_to_deviation(double number) {
  const double distance = number - mean_;
  ++count_;
  mean_ += distance / count_;
  squares_ += distance * (number - mean_);
}

void Accumulator::add(ValueView value) {
  switch (kind_) {
    case Kind::Sum:
    case Kind::Mean: sum_.add(value); break;
    case Kind::Minimum:
    case Kind::Maximum:
      if (is_new_extreme(value)) keep_only(value);
      break;
    case Kind::First:
      if (kept_.empty()) keep(value);
      break;
    case Kind::Last: keep_only(value); break;
    case Kind::Push: keep(value); break;
    case Kind::AddToSet:
      if (value && places_.emplace(bson::key_of(value), kept_.size()).second) keep(value);
      break;
    case Kind::MergeObjects: merge(value); break;
    case Kind::PopulationDeviation:
    case Kind::SampleDeviation:
      if (value.is_number()) add_to_deviation(value.to_double());
      break;
  }
}

Type Accumulator::write_result(Buffer& out) const {
  switch (kind_) {
    case Kind::Sum: return sum_.write_total(out);
    case Kind::Mean: return sum_.write_mean(out);
    case Kind::Push:
    case Kind::AddToSet:
      return bson::write(out, bson::array([&](bson::Builder& items) {
                           for (const char* at = kept_.data(); at != kept_.view().end();)
                             items.push(bson::take_tagged(at));
                         }));
    case Kind::MergeObjects:
      return bson::write(out, bson::document([&](bson::Builder& fields) {
                           for (const std::string_view name : names_)
                             fields.add(name, bson::load_tagged(kept_.data() + places_.find(name)->second));
                         }));
    case Kind::PopulationDeviation:
    case Kind::SampleDeviation: {
      const double divisor = kind_ == Kind::SampleDeviation ? count_ - 1 : count_;
      return divisor > 0 ? bson::write(out, std::sqrt(squares_ / divisor)) : Type::Null;
    }
    default: {
      const ValueView chosen = kept_.empty() ? ValueView() : bson::load_tagged(kept_.data());
      return chosen ? bson::write(out, chosen) : Type::Null;
    }
  }
}

Type Accumulator::finish(Buffer& out) {
  const Type type = write_result(out);
  sum_ = {};
  kept_.clear();
  places_.clear();
  names_.clear();
  count_ = mean_ = squares_ = 0;
  return type;
}

}  // namespace docfold::query
