#include <algorithm>
#include <cassert>

#include "storage/columns/column_upkeep.h"
#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"
#include "storage/store.h"

namespace docfold::storage {
namespace {

/// Halves ranges of keys until each is small enough.
class Splitter {
 public:
  Splitter(const Snapshot& snapshot, RangeId range) : snapshot_(snapshot), range_(range) {}

  std::vector<bson::KeyRange> split(const bson::KeyRange& keys, std::size_t parts) {
    const std::uint64_t size = snapshot_.estimate_size(range_, keys);
    assert(parts > 0);
    largest_ = size / parts * 3 / 2;  // halving then leaves sizes on both sides of an even share
    cuts_left_ = most_cuts_per_part * parts;
    ranges_ = {keys};
    if (std::string first, last; parts > 1 && find_ends(keys, first, last)) bisect(first, last, size);
    return std::move(ranges_);
  }

 private:
  /// Sizes are estimates, and need not shrink with their ranges.
  static constexpr std::size_t most_cuts_per_part = 4;

  /// Seeking the last key may read the first block of the next range, such as the collection's columns. Damage there
  /// must not stop a scan of the documents, which reports any of its own, so the keys then stay in one piece.
  bool find_ends(const bson::KeyRange& keys, std::string& first, std::string& last) const try {
    for (const Direction direction : {Direction::Forward, Direction::Backward}) {
      const CursorPointer cursor = snapshot_.scan(range_, keys, direction);
      if (!cursor->next()) return false;
      std::string& end = direction == Direction::Forward ? first : last;
      end = cursor->record().key;
    }
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::ChecksumMismatch) throw;
    return false;
  }

  /// The keys run from `low` to `high`, and may include both.
  void bisect(const std::string& low, const std::string& high, std::uint64_t size) {
    if (size <= largest_ || low >= high || cuts_left_ == 0) return;
    --cuts_left_;
    const std::string middle = layout::midpoint(low, high);
    const std::uint64_t left = std::min(size, snapshot_.estimate_size(range_, {low, middle}));
    bisect_half(low, middle, left, size);
    ranges_.push_back({middle, std::exchange(ranges_.back().end, middle)});
    bisect_half(middle, high, size - left, size);
  }

  /// Keys often fill only a corner of a range. A half that kept nearly everything is first shrunk to its real keys.
  void bisect_half(std::string low, std::string high, std::uint64_t size, std::uint64_t whole) {
    if (size > largest_ && size > whole / 8 * 7 && !find_ends({low, high + '\0'}, low, high)) return;
    bisect(low, high, size);
  }

  const Snapshot& snapshot_;
  RangeId range_;
  std::uint64_t largest_ = 0;
  std::size_t cuts_left_ = 0;
  std::vector<bson::KeyRange> ranges_;
};

}  // namespace

Snapshot::Snapshot(Store& store) : store_(store) {
  const std::shared_lock lock(store.catalog_mutex_);
  catalog_ = store.catalog_;
  engine_ = store.engine_;
  snapshot_ = engine_->db().GetSnapshot();
  ++store.snapshots_;
}

Snapshot::~Snapshot() {
  engine_->db().ReleaseSnapshot(snapshot_);
  --store_.snapshots_;
  for (const RangeId documents : wanting_columns_) store_.column_upkeep().request(documents, {.builds = true});
}

void Snapshot::build_columns_later(RangeId documents) const {
  const std::lock_guard lock(mutex_);
  if (!std::ranges::contains(wanting_columns_, documents)) wanting_columns_.push_back(documents);
}

bool Snapshot::get(RangeId range, std::string_view key, std::string& value) const {
  return rocks::found(
      engine_->db().Get(rocks::read_options(snapshot_), engine_->family(range), layout::key(range, key), &value));
}

// An index often lists documents much as they were inserted, and a step to a neighbour costs a tenth of a lookup. But a
// seek costs more than one, since no Bloom filter helps it, so keys that prove to lie far apart are looked up.
void Snapshot::get_each(RangeId range, std::span<const std::string_view> keys, FoundVisitor visit) const {
  constexpr std::size_t fewest_to_walk = 8;
  constexpr int most_steps = 3;
  constexpr std::size_t free_seeks = 4;
  std::size_t place = 0;
  if (keys.size() >= fewest_to_walk) {
    const std::string end = layout::key_after(range);
    const rocksdb::Slice bound = end;
    rocksdb::ReadOptions options = rocks::read_options(snapshot_);
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> stored(engine_->db().NewIterator(options, engine_->family(range)));
    const auto current = [&] { return stored->key().ToStringView().substr(layout::prefix_size); };
    const auto steps_to = [&](std::string_view key) {
      for (int step = 0; step < most_steps && stored->Valid(); ++step) {
        stored->Next();
        if (stored->Valid() && current() >= key) return current() == key;
      }
      return false;
    };
    for (std::size_t seeks = 0; place < keys.size() && seeks < free_seeks + place / 2; ++place) {
      if (!steps_to(keys[place])) {
        stored->Seek(layout::key(range, keys[place]));
        ++seeks;
        if (!stored->Valid() || current() != keys[place]) break;  // a lookup tells a failure from a missing key
      }
      visit(place, stored->value().ToStringView());
    }
  }
  Reader::get_each(range, keys.subspan(place),
                   [&](std::size_t later, std::string_view value) { visit(place + later, value); });
}

CursorPointer Snapshot::scan(RangeId range, const bson::KeyRange& keys, Direction direction) const {
  return engine_->scan(range, keys, direction, snapshot_);
}

void Snapshot::verify_files() const { rocks::check(engine_->db().VerifyChecksum(), "cannot read the store"); }

std::uint64_t Snapshot::estimate_size(RangeId range, const bson::KeyRange& keys) const {
  if (keys.empty()) return 0;
  const std::string begin = layout::key(range, keys.begin);
  const std::string end = keys.end.empty() ? layout::key_after(range) : layout::key(range, keys.end);
  const rocksdb::Range span(begin, end);
  rocksdb::SizeApproximationOptions options;
  options.include_memtables = true;
  std::uint64_t size = 0;
  rocks::check(engine_->db().GetApproximateSizes(options, engine_->family(range), &span, 1, &size),
               "cannot read the store");
  return size;
}

std::vector<bson::KeyRange> Snapshot::split(RangeId range, const bson::KeyRange& keys, std::size_t parts) const {
  return Splitter(*this, range).split(keys, parts);
}

}  // namespace docfold::storage
