#include "mr/pipeline/granularity.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "lib/query/number.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;

/// The Renard numbers of ISO 3, and the E series of IEC 60063. Each coarser one is every other step of the next.
constexpr int r80[] = {100, 103, 106, 109, 112, 115, 118, 122, 125, 128, 132, 136, 140, 145, 150, 155,
                       160, 165, 170, 175, 180, 185, 190, 195, 200, 206, 212, 218, 224, 230, 236, 243,
                       250, 258, 265, 272, 280, 290, 300, 307, 315, 325, 335, 345, 355, 365, 375, 387,
                       400, 412, 425, 437, 450, 462, 475, 487, 500, 515, 530, 545, 560, 580, 600, 615,
                       630, 650, 670, 690, 710, 730, 750, 775, 800, 825, 850, 875, 900, 925, 950, 975};
constexpr int e24[] = {100, 110, 120, 130, 150, 160, 180, 200, 220, 240, 270, 300,
                       330, 360, 390, 430, 470, 510, 560, 620, 680, 750, 820, 910};

std::vector<int> e192() {
  constexpr int count = 192;
  std::vector<int> steps;
  for (int step = 0; step < count; ++step)
    steps.push_back(static_cast<int>(std::lround(100 * std::pow(10, step / double{count}))));
  std::ranges::replace(steps, 919, 920);  // the standard departs from its formula here
  return steps;
}

std::vector<int> thinned(std::span<const int> steps, std::size_t count) {
  std::vector<int> kept;
  for (std::size_t at = 0; at < steps.size(); at += steps.size() / count) kept.push_back(steps[at]);
  return kept;
}

std::vector<int> series_named(std::string_view name) {
  if (name == "POWERSOF2") return {};
  if (name == "1-2-5") return {100, 200, 500};
  const std::vector<int> finest = e192();
  using Family = std::tuple<char, std::span<const int>, std::size_t>;
  for (const auto& [letter, steps, fewest] : {Family('R', r80, 5), Family('E', e24, 6), Family('E', finest, 48)}) {
    for (std::size_t count = fewest; count <= steps.size(); count *= 2) {
      if (name == fmt::format("{}{}", letter, count)) return thinned(steps, count);
    }
  }
  fail(ErrorCode{40257}, "$bucketAuto does not know the granularity '{}'", name);
}

bson::OwnedValue power_of_two(bson::ValueView number, bool up) {
  const double logarithm = std::log2(number.to_double());
  const double power = std::exp2(up ? std::floor(logarithm) + 1 : std::ceil(logarithm) - 1);
  if (number.is(Type::Decimal)) return bson::make_value(bson::Decimal::nearest_to(power));
  if (number.is(Type::Double) || power < 1 || power >= 0x1p63) return bson::make_value(power);
  return bson::make_value(
      [&](Buffer& out) { return query::write_integer(out, static_cast<std::int64_t>(power), Type::Int32); });
}

}  // namespace

Granularity::Granularity(std::string_view name) : steps_(series_named(name)) {}

bson::OwnedValue Granularity::round(bson::ValueView number, bool up) const {
  if (!number.is_number() || !(number.to_double() >= 0))
    fail(ErrorCode{40258}, "a granularity needs numbers that are not negative, not {}", bson::describe(number));
  const double given = number.to_double();
  if (given == 0 || std::isinf(given)) return bson::OwnedValue(number);
  if (steps_.empty()) return power_of_two(number, up);
  // Through decimals, so that 630 steps of 0.001 are the double nearest to 0.63.
  std::vector<bson::Decimal> nearby;
  const int exponent = static_cast<int>(std::floor(std::log10(given))) - 2;
  for (int scale = exponent - 1; scale <= exponent + 1; ++scale) {
    for (const int step : steps_) nearby.push_back(bson::Decimal::parse(fmt::format("{}E{}", step, scale)).value());
  }
  const auto as_double = [](bson::Decimal step) { return step.to_double(); };
  const bson::Decimal found = up ? *std::ranges::upper_bound(nearby, given, {}, as_double)
                                 : *std::prev(std::ranges::lower_bound(nearby, given, {}, as_double));
  return number.is(Type::Decimal) ? bson::make_value(found) : bson::make_value(found.to_double());
}

}  // namespace docfold::mr::pipeline
