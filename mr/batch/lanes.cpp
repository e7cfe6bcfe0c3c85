#include "mr/batch/lanes.h"

#include <algorithm>

namespace docfold::mr::batch {
namespace {

constexpr std::uint32_t absent = UINT32_MAX;
/// To search for a lane costs about as much as to index this many.
constexpr std::size_t cost_of_search = 32;

/// The place of each wanted lane among `lanes`, or `absent`.
Places locate(Workspace& space, Lanes lanes, Lanes wanted) {
  if (lanes.data() == wanted.data() && lanes.size() >= wanted.size()) return space.counting(wanted.size());
  if (lanes.back() + 1 == lanes.size() && wanted.back() < lanes.size()) return wanted;
  if (wanted.size() * cost_of_search < lanes.size() ||
      wanted.size() * cost_of_search * cost_of_search < wanted.back()) {
    auto* places = space.make<std::uint32_t>(wanted.size());
    std::ranges::transform(wanted, places, [lanes](std::uint32_t lane) {
      const auto found = std::ranges::lower_bound(lanes, lane);
      return found != lanes.end() && *found == lane ? static_cast<std::uint32_t>(found - lanes.begin()) : absent;
    });
    return {places, wanted.size()};
  }
  std::uint32_t* place_of = space.scratch(std::max(lanes.back(), wanted.back()) + 1);
  for (const std::uint32_t lane : wanted) place_of[lane] = absent;
  for (std::uint32_t place = 0; place < lanes.size(); ++place) place_of[lanes[place]] = place;
  auto* places = space.make<std::uint32_t>(wanted.size());
  std::ranges::transform(wanted, places, [place_of](std::uint32_t lane) { return place_of[lane]; });
  return {places, wanted.size()};
}

}  // namespace

Vector resolve(Workspace& space, std::span<const Piece> pieces, Lanes lanes) {
  assert(!lanes.empty());
  std::vector<Vector> found;
  std::uint32_t* sources = nullptr;
  std::uint32_t found_count = 0;
  Places open = space.counting(lanes.size());
  for (auto piece = pieces.rbegin(); !open.empty(); ++piece) {
    assert(piece != pieces.rend());
    if (piece->lanes.empty()) continue;
    const Places places = locate(space, piece->lanes, {space.gather(lanes.data(), open), open.size()});
    const bool has_all =
        piece + 1 == pieces.rend() || space.is_counting(places.data()) || !std::ranges::contains(places, absent);
    if (has_all && found.empty()) return take(space, piece->values, places);

    const auto is_here = [places](std::size_t i) { return places[i] != absent; };
    const Places here = has_all ? places : filter(space, places, is_here);
    if (here.empty()) continue;
    if (sources == nullptr) sources = space.make<std::uint32_t>(lanes.size());
    for (std::size_t i = 0; i < open.size(); ++i) {
      sources[open[i]] = found_count;  // it is written again if the lane is not here
      found_count += is_here(i) ? 1 : 0;
    }
    found.push_back(take(space, piece->values, here));
    open = has_all ? Places() : filter(space, open, std::not_fn(is_here));
  }
  return take(space, concatenate(space, found), {sources, lanes.size()});
}

Lanes unite(Workspace& space, Lanes a, Lanes b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  auto* both = space.make<std::uint32_t>(a.size() + b.size());
  std::ranges::merge(a, b, both);
  return {both, a.size() + b.size()};
}

Lanes without(Workspace& space, Lanes lanes, Lanes others) {
  if (lanes.empty() || others.empty()) return lanes;
  std::uint32_t* is_kept = space.scratch(std::max(lanes.back(), others.back()) + 1);
  for (const std::uint32_t lane : lanes) is_kept[lane] = 1;
  for (const std::uint32_t lane : others) is_kept[lane] = 0;
  return filter(space, lanes, [=](std::size_t place) { return is_kept[lanes[place]] != 0; });
}

// A counting sort by lane.
Yield in_order(Workspace& space, std::span<const Yield> yields) {
  if (yields.size() == 1) return yields.front();
  std::size_t lane_limit = 0;
  for (const Yield& yield : yields) lane_limit = std::max<std::size_t>(lane_limit, yield.lanes.back() + 1);
  std::uint32_t* next_place = space.filled<std::uint32_t>(lane_limit, 0);
  for (const Yield& yield : yields) {
    for (const std::uint32_t lane : yield.lanes) ++next_place[lane];
  }
  std::uint32_t size = 0;
  for (std::uint32_t& place : std::span(next_place, lane_limit)) size += std::exchange(place, size);

  auto* lanes = space.make<std::uint32_t>(size);
  auto* sources = space.make<std::uint32_t>(size);
  std::uint32_t source = 0;
  for (const Yield& yield : yields) {
    for (const std::uint32_t lane : yield.lanes) {
      const std::uint32_t place = next_place[lane]++;
      lanes[place] = lane;
      sources[place] = source++;
    }
  }
  const auto merged = [&](Vector Yield::* part) {
    std::vector<Vector> vectors;
    for (const Yield& yield : yields) vectors.push_back(yield.*part);
    return take(space, concatenate(space, vectors), {sources, size});
  };
  return {{lanes, size}, merged(&Yield::keys), merged(&Yield::values), merged(&Yield::slots)};
}

}  // namespace docfold::mr::batch
