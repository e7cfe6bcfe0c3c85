// The accumulators of numbers. They pass over any other value.
#include <algorithm>
#include <cmath>

#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

template <Type (Sum::*Result)(Buffer&) const>
class SumAccumulator final : public Accumulator {
 public:
  void add(ValueView value) override {
    const Type before = sum_.type();
    sum_.add(value);
    if (value.is(sum_.type())) of_widest_type_ = value.is(before) ? of_widest_type_ + 1 : 1;
  }

  /// Without its last value of the widest type, the total would be of another.
  bool remove(ValueView earliest) override {
    if (!earliest.is_number()) return true;
    if (!std::isfinite(earliest.to_double()) || (earliest.is(sum_.type()) && --of_widest_type_ == 0)) return false;
    sum_.subtract(earliest);
    return true;
  }

  Type write(Buffer& out) override { return (sum_.*Result)(out); }
  Sum* sum() override { return &sum_; }

 private:
  Sum sum_;
  std::size_t of_widest_type_ = 0;
};

/// Welford's method, for how two series vary together. A series does so with itself by its variance.
class Comoment {
 public:
  void add(double x, double y) {
    const double distance = x - mean_x_;
    ++count_;
    mean_x_ += distance / count_;
    mean_y_ += (y - mean_y_) / count_;
    products_ += distance * (y - mean_y_);
  }

  /// False if what is left would mean nothing.
  bool remove(double x, double y) {
    if (!std::isfinite(products_) || count_ < 2) return false;
    const double before = products_;
    const double distance = y - mean_y_;
    --count_;
    mean_x_ -= (x - mean_x_) / count_;
    mean_y_ -= distance / count_;
    products_ -= distance * (x - mean_x_);
    constexpr double least_share_left = 1e-3;  // with less, most of its digits have cancelled
    return std::abs(products_) >= std::abs(before) * least_share_left;
  }

  std::optional<double> covariance(Divisor basis) const {
    const double divisor = basis == Divisor::Sample ? count_ - 1 : count_;
    return divisor > 0 ? std::optional(products_ / divisor) : std::nullopt;
  }

 private:
  double count_ = 0;
  double mean_x_ = 0;
  double mean_y_ = 0;
  double products_ = 0;
};

class DeviationAccumulator final : public Accumulator {
 public:
  explicit DeviationAccumulator(Divisor divisor) : divisor_(divisor) {}

  void add(ValueView value) override {
    if (value.is_number()) moment_.add(value.to_double(), value.to_double());
  }
  bool remove(ValueView earliest) override {
    return !earliest.is_number() || moment_.remove(earliest.to_double(), earliest.to_double());
  }

  Type write(Buffer& out) override {
    const std::optional<double> variance = moment_.covariance(divisor_);
    return variance ? bson::write(out, std::sqrt(*variance)) : Type::Null;
  }

 private:
  Divisor divisor_;
  Comoment moment_;
};

class CovarianceAccumulator final : public Accumulator {
 public:
  explicit CovarianceAccumulator(Divisor divisor) : divisor_(divisor) {}

  void add(ValueView value) override {
    const bson::View pair = value.is(Type::Array) ? value.as_document() : bson::View();
    if (pair.count() != 2 || !pair["0"].is_number() || !pair["1"].is_number()) return;
    has_decimals_ |= wider(pair["0"].type(), pair["1"].type()) == Type::Decimal;
    moment_.add(pair["0"].to_double(), pair["1"].to_double());
  }

  Type write(Buffer& out) override {
    const std::optional<double> result = moment_.covariance(divisor_);
    if (!result) return Type::Null;
    return has_decimals_ ? bson::write(out, bson::Decimal::from_double(*result)) : bson::write(out, *result);
  }

 private:
  Divisor divisor_;
  Comoment moment_;
  bool has_decimals_ = false;
};

/// Exact for up to a million numbers. A full level is then sorted, and every other number moves up to the next, where
/// it counts double. So memory grows with the logarithm of the input, and a rank is off by millionths.
class PercentileAccumulator final : public Accumulator {
 public:
  PercentileAccumulator(std::vector<double> shares, bool gives_array)
      : shares_(std::move(shares)), gives_array_(gives_array) {}

  void add(ValueView value) override {
    if (!value.is_number() || std::isnan(value.to_double())) return;
    ++count_;
    levels_[0].push_back(value.to_double());
    for (std::size_t level = 0; levels_[level].size() == level_size; ++level) promote(level);
  }

  bool remove(ValueView earliest) override {
    if (!earliest.is_number() || std::isnan(earliest.to_double())) return true;
    if (levels_.size() > 1) return false;
    sort_newcomers();
    levels_[0].erase(std::ranges::lower_bound(levels_[0], earliest.to_double()));
    --sorted_;
    --count_;
    return true;
  }

  Type write(Buffer& out) override {
    sort_newcomers();
    const bool is_exact = levels_.size() == 1 && count_ > 0;
    std::vector<std::pair<double, double>> weighted;
    for (std::size_t level = 0; !is_exact && level < levels_.size(); ++level) {
      for (const double number : levels_[level]) weighted.emplace_back(number, std::exp2(level));
    }
    std::ranges::sort(weighted);
    const auto at_share = [&](double share) {
      return [&, share](Buffer& to) {
        if (is_exact)
          return bson::write(to, levels_[0][static_cast<std::size_t>(std::max(std::ceil(share * count_), 1.0)) - 1]);
        double rank = 0;
        for (const auto& [number, weight] : weighted) {
          rank += weight;
          if (rank >= share * count_) return bson::write(to, number);
        }
        return Type::Null;
      };
    };
    if (!gives_array_) return at_share(shares_.front())(out);
    return bson::write(out, bson::array([&](bson::Builder& list) {
                         for (const double share : shares_) list.push(at_share(share));
                       }));
  }

 private:
  static constexpr std::size_t level_size = 1 << 20;

  /// A window asks for a result after each value, so what is in order is not sorted again.
  void sort_newcomers() {
    std::vector<double>& numbers = levels_[0];
    if (numbers.size() == sorted_ + 1) {
      std::rotate(std::upper_bound(numbers.begin(), numbers.end() - 1, numbers.back()), numbers.end() - 1,
                  numbers.end());
    } else if (numbers.size() > sorted_) {
      std::ranges::sort(numbers);
    }
    sorted_ = numbers.size();
  }

  void promote(std::size_t level) {
    sorted_ = 0;
    if (level + 1 == levels_.size()) levels_.emplace_back();
    std::ranges::sort(levels_[level]);
    for (std::size_t at = 0; at < level_size; at += 2) levels_[level + 1].push_back(levels_[level][at]);
    levels_[level].clear();
  }

  std::vector<double> shares_;
  bool gives_array_;
  double count_ = 0;
  std::vector<std::vector<double>> levels_{1};
  /// How many at the start of the first level are in order.
  std::size_t sorted_ = 0;
};

std::vector<double> read_shares(const Expression& given) {
  const ValueView list = given.constant().value_or(ValueView());
  std::vector<double> shares;
  for (const bson::Element& item : list.is(Type::Array) ? list.as_document() : bson::View())
    shares.push_back(item.value.is_number() ? item.value.to_double() : NAN);
  if (shares.empty() || !std::ranges::all_of(shares, [](double share) { return share >= 0 && share <= 1; }))
    fail(ErrorCode{7750301}, "the 'p' of $percentile must be a constant array of numbers from 0 to 1");
  return shares;
}

}  // namespace

AccumulatorPointer make_sum() { return std::make_unique<SumAccumulator<&Sum::write_total>>(); }
AccumulatorPointer make_mean() { return std::make_unique<SumAccumulator<&Sum::write_mean>>(); }
AccumulatorPointer make_deviation(Divisor divisor) { return std::make_unique<DeviationAccumulator>(divisor); }
AccumulatorPointer make_covariance(Divisor divisor) { return std::make_unique<CovarianceAccumulator>(divisor); }

Accumulation compile_percentiles(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options fields = fields_of(name, operand);
  const bool gives_array = name == "$percentile";
  const Expression input = compiler.compile(fields.present("input"));
  const std::vector<double> shares =
      gives_array ? read_shares(compiler.compile(fields.required("p"))) : std::vector{0.5};
  if (fields.required_string("method") != "approximate")
    fail(ErrorCode::BadValue, "the 'method' of {} must be \"approximate\"", name);
  finish(fields);
  return {input, [shares, gives_array](ValueView /*key*/) {
            return std::make_unique<PercentileAccumulator>(shares, gives_array);
          }};
}

}  // namespace docfold::query
