#include "lib/columns/filtering.h"

#include "lib/columns/classes.h"

namespace docfold::columns {
namespace {

/// With fewer than one row in this many left, working out classes for them all costs more than it saves.
constexpr std::size_t sparsest_for_classes = 16;

enum class Verdict : std::uint8_t { Fails = 0, Holds = 1, Unknown = 2 };

void keep_matching_one(const Selection& selection, const query::Filter& condition, std::vector<std::uint32_t>& rows) {
  Buffer document;
  const auto holds = [&](std::uint32_t row) { return condition.matches(selection.document(row, document)); };
  const bool is_dense = rows.size() * sparsest_for_classes >= selection.column().codes.size();
  const std::optional<SlotClasses> classes = is_dense ? SlotClasses::of(selection) : std::nullopt;
  if (!classes) {
    std::erase_if(rows, std::not_fn(holds));
    return;
  }
  const std::span<const Code> class_of = classes->by_slot();
  std::vector<Verdict> verdicts(classes->limit(), Verdict::Unknown);
  std::size_t kept = 0;
  for (const std::uint32_t row : rows) {
    Verdict& verdict = verdicts[class_of[row]];
    if (verdict == Verdict::Unknown) [[unlikely]] {
      verdict = holds(row) ? Verdict::Holds : Verdict::Fails;
    }
    rows[kept] = row;
    kept += static_cast<std::size_t>(verdict);
  }
  rows.resize(kept);
}

}  // namespace

void keep_matching(Segment& segment, const query::Filter& filter, std::vector<std::uint32_t>& rows) {
  for (const query::Filter& condition : filter.conjunct_filters()) {
    if (rows.empty()) return;
    keep_matching_one(segment.select(condition.paths()), condition, rows);
  }
}

}  // namespace docfold::columns
