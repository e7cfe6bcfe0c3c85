#include "api/files/date_columns.h"

#include <algorithm>
#include <cmath>

#include "api/files/field_names.h"
#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"

namespace docfold::api {
namespace {

using bson::Type;
using bson::ValueView;
using calendar::DayOrder;

/// A number's size tells its unit. Each range has the years from 1973 to 2173, or more.
struct NumberedTime {
  double least;
  double most;
  double unit_millis;
  double at_1970;
};
constexpr NumberedTime numbered_times[] = {{1e4, 1e5, calendar::day_millis, 25569},  // a spreadsheet's count of days
                                           {1e8, 1e10, 1000, 0},
                                           {1e11, 1e13, 1, 0},
                                           {1e14, 1e16, 1e-3, 0},
                                           {1e17, 1e19, 1e-6, 0}};

std::optional<std::int64_t> from_number(double number) {
  for (const NumberedTime& kind : numbered_times) {
    if (number >= kind.least && number < kind.most) return std::llround((number - kind.at_1970) * kind.unit_millis);
  }
  // What lies between those ranges may be 20210317 or 20210317093000.
  std::string digits = js::number_to_string(number);
  constexpr std::size_t date_digits = 8;
  if (digits.size() < date_digits) return std::nullopt;
  if (digits.size() > date_digits) digits.insert(date_digits, "T");
  const std::optional<calendar::IsoTime> time = calendar::parse_iso(digits);
  return time ? std::optional(time->millis()) : std::nullopt;
}

/// Takes out what browsers would refuse: "3rd of", "at", and the brackets and the first colon of a web server's log.
std::string plainly(std::string_view text) {
  static const Regex ornament(R"((?<=\d)(st|nd|rd|th)\b|\b(at|of)\b|(?<=/\d{4}):|[\[\]\xA0\x{202F}])", "i");
  static const Regex decimal_comma(R"((?<=:\d\d),(?=\d))", "");
  std::string plain(text);
  for (auto found = ornament.find(plain); found; found = ornament.find(plain))
    plain.replace(found->begin(), found->end() - found->begin(), " ");
  if (const auto found = decimal_comma.find(plain)) plain[found->begin()] = '.';
  return plain;
}

struct DateReading {
  DayOrder order;
  std::int64_t millis;
  bool depends_on_order;
};

/// One for each of the orders in which the text is a date; but only one if the order is of no account.
std::vector<DateReading> readings_of(std::string_view text, const std::vector<DayOrder>& orders, bool order_is_stated) {
  constexpr std::size_t longest_date = 100;
  if (text.size() > longest_date) return {};
  if (const double number = js::string_to_number(text); std::isfinite(number)) {
    const std::optional<std::int64_t> millis = from_number(number);
    return millis ? std::vector<DateReading>{{orders[0], *millis, false}} : std::vector<DateReading>();
  }
  if (const std::optional<calendar::IsoTime> iso = calendar::parse_iso(text))
    return {{orders[0], iso->millis(), false}};
  const std::string plain = plainly(text);
  // With slashes or dots, hardly anyone puts a short year first.
  const bool may_start_with_year = order_is_stated || (plain.size() > 2 && plain[2] == '-');
  std::vector<DateReading> readings;
  for (const DayOrder order : orders) {
    if (order == DayOrder::YearFirst && !may_start_with_year) continue;
    const std::optional<calendar::WrittenDate> date = calendar::parse_written(plain, order);
    if (date) readings.push_back({order, date->time.millis(), date->depends_on_order});
    if (date && !date->depends_on_order) break;
  }
  return readings;
}

/// Copies a value. What the name leads to within it, through arrays too, is written by `rewrite`.
Type rewrite_at(Buffer& out, ValueView value, std::string_view name, FunctionRef<Type(Buffer&, ValueView)> rewrite) {
  if (name.empty() && !value.is(Type::Array)) return rewrite(out, value);
  if (!value.is_container()) return bson::write(out, value);
  bson::Builder copy(out);
  for (const bson::Element& field : value.as_document()) {
    const std::optional<std::string_view> rest = value.is(Type::Array) ? name : name_within(name, field.name);
    copy.add(field.name, [&](Buffer& to) {
      return rest ? rewrite_at(to, field.value, *rest, rewrite) : bson::write(to, field.value);
    });
  }
  copy.finish();
  return value.type();
}

std::string_view trimmed(ValueView string) { return js::trim_end(js::trim_start(string.as_string())); }

class DatedFormat final : public Format {
 public:
  DatedFormat(std::shared_ptr<Format> format, std::shared_ptr<const DateColumns> dates)
      : format_(std::move(format)), dates_(std::move(dates)) {}

  bool is_text() const override { return format_->is_text(); }
  std::size_t begin(std::string_view start) override { return format_->begin(start); }
  std::size_t cut(std::string_view text) const override { return format_->cut(text); }

  void parse(std::string_view chunk, bool is_last, Accept accept, Reject reject) const override {
    format_->parse(
        chunk, is_last, [&](bson::View document, std::size_t offset) { accept(dates_->convert(document), offset); },
        reject);
  }

 private:
  std::shared_ptr<Format> format_;
  std::shared_ptr<const DateColumns> dates_;
};

}  // namespace

DateColumns::DateColumns(const std::vector<std::string>& names, std::optional<DayOrder> order)
    : order_is_stated_(order.has_value()) {
  for (const std::string& name : names) {
    fields_.push_back({name, order ? std::vector{*order}
                                   : std::vector{DayOrder::MonthFirst, DayOrder::DayFirst, DayOrder::YearFirst}});
  }
}

void DateColumns::observe(bson::View document) {
  has_documents_ = true;
  Buffer unused;
  for (DateField& field : fields_) {
    rewrite_at(unused, document.value(), field.name, [&](Buffer& /*out*/, ValueView value) {
      field.is_seen = true;
      field.has_date |= value.is_number() || value.is(Type::Date);
      if (value.is(Type::String)) observe(field, trimmed(value));
      return Type::Null;
    });
  }
}

void DateColumns::observe(DateField& field, std::string_view text) const {
  const std::vector<DateReading> readings = readings_of(text, field.possible_orders, order_is_stated_);
  field.has_date |= !readings.empty();
  if (readings.empty() || !readings[0].depends_on_order) return;
  field.depends_on_order = true;
  field.possible_orders.clear();
  for (const DateReading& reading : readings) field.possible_orders.push_back(reading.order);
}

bool DateColumns::is_settled() const {
  return std::ranges::all_of(fields_, [](const DateField& field) {
    return field.has_date && (!field.depends_on_order || field.possible_orders.size() == 1);
  });
}

void DateColumns::require_all_seen() const {
  for (const DateField& field : fields_) {
    if (has_documents_ && !field.is_seen)
      fail(ErrorCode::InvalidOptions, "--dates names \"{}\", but no record has that field", field.name);
  }
}

Type DateColumns::write_date(Buffer& out, const DateField& field, ValueView value) const {
  if (value.is_nullish() || value.is(Type::Date)) return bson::write(out, value);
  if (value.is(Type::String) && trimmed(value).empty()) return Type::Null;
  if (const std::optional<std::int64_t> millis = value.is_number() ? from_number(value.to_double()) : std::nullopt)
    return bson::write(out, bson::Date{*millis});
  std::vector<DateReading> readings;
  if (value.is(Type::String)) readings = readings_of(trimmed(value), field.possible_orders, order_is_stated_);
  if (readings.empty()) {
    fail(ErrorCode::FailedToParse, "{} in \"{}\" is not a date{}", bson::describe(value), field.name,
         field.depends_on_order ? ", with the day and the month in the order that the others have" : "");
  }
  for (const DateReading& other : readings) {
    if (other.millis == readings[0].millis) continue;
    const auto day = [](std::int64_t millis) {
      return calendar::format_iso(millis).substr(0, sizeof "2000-01-01" - 1);
    };
    fail(ErrorCode::InvalidOptions, "{} in \"{}\" could be {} or {}; say which with --dateOrder mdy, dmy or ymd",
         bson::describe(value), field.name, day(readings[0].millis), day(other.millis));
  }
  return bson::write(out, bson::Date{readings[0].millis});
}

bson::OwnedDocument DateColumns::convert(bson::View document) const {
  bson::OwnedDocument converted;
  for (const DateField& field : fields_) {
    Buffer next;
    rewrite_at(next, document.value(), field.name,
               [&](Buffer& out, ValueView value) { return write_date(out, field, value); });
    converted = bson::OwnedDocument(std::move(next));
    document = converted;
  }
  return converted;
}

std::shared_ptr<Format> with_dates(std::shared_ptr<Format> format, std::shared_ptr<const DateColumns> dates) {
  return std::make_shared<DatedFormat>(std::move(format), std::move(dates));
}

}  // namespace docfold::api
