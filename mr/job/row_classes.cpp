#include "mr/job/row_classes.h"

#include <algorithm>
#include <cmath>

#include "lib/base/calendar.h"
#include "lib/js/standard/date.h"

namespace docfold::mr {
namespace {

using columns::SlotClasses;

/// Classes that leave out a field which `map` computes with serve only where it returns early, so they must be cheap.
constexpr std::size_t most_doubtful_classes = 512;

FieldUse use_of(const runtime::Executable& map, const columns::Selection& field) {
  if (!map.fields || map.assigns_fields) return FieldUse::Any;
  const auto found = std::ranges::find(*map.fields, field.column().name);
  return found != map.fields->end() ? map.field_uses[static_cast<std::size_t>(found - map.fields->begin())]
                                    : FieldUse::Any;
}

bool is_day(FieldUse use) { return use == FieldUse::UtcDay || use == FieldUse::LocalDay; }

std::optional<SlotClasses> classes_of(const columns::Selection& field, FieldUse use, std::size_t most) {
  if (use == FieldUse::PassedOn || field.items() != nullptr) return std::nullopt;
  if (!is_day(use)) return SlotClasses::of(field, most);
  return SlotClasses::of_ranks(field, most, [use](bson::ValueView entry) -> std::optional<std::int64_t> {
    if (!entry.is(bson::Type::Date)) return std::nullopt;
    const auto time = static_cast<double>(entry.as_integer());
    if (std::isnan(js::clip_time(time))) return std::nullopt;
    const std::int64_t offset = use == FieldUse::LocalDay ? js::local_offset(time) : 0;
    return calendar::day_of(entry.as_integer() + offset * 1000);
  });
}

}  // namespace

RowClasses classes_for(const runtime::Executable& map, const columns::Selection& rows) {
  const bool has_days = std::ranges::any_of(map.field_uses, is_day);
  if (std::optional<SlotClasses> exact = has_days ? std::nullopt : SlotClasses::of(rows)) return {std::move(exact)};

  const bool is_promising = std::ranges::any_of(map.field_uses, [](FieldUse use) { return use != FieldUse::Any; });
  const std::size_t most =
      std::min(SlotClasses::most_worthwhile(rows), is_promising ? SIZE_MAX : most_doubtful_classes);
  SlotClasses classes = SlotClasses::of_entries(rows);
  std::vector<std::string_view> left_out;
  for (const columns::Selection& field : rows.fields()) {
    std::optional<SlotClasses> of_field = classes_of(field, use_of(map, field), most);
    if (!of_field || !classes.refine(*std::move(of_field), most)) left_out.push_back(field.column().name);
  }
  if (classes.limit() > most || (classes.limit() == 1 && !is_promising)) return {};
  return {std::move(classes), std::move(left_out)};
}

}  // namespace docfold::mr
