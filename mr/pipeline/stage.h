#pragma once

#include "lib/base/fail.h"
#include "lib/bson/options.h"
#include "mr/pipeline/pipeline.h"
#include "mr/scan/splits.h"
#include "storage/cursors.h"

/// What the files of this folder share.
namespace docfold::mr::pipeline {

using storage::CursorPointer;
using storage::Record;

/// A stage that works on one document at a time. Many threads may each apply it to a split.
using Transform = std::function<CursorPointer(CursorPointer)>;

/// The documents between two stages: splits, and the transforms that have yet to be applied to them.
struct Stream {
  std::shared_ptr<Splits> splits;
  std::vector<Transform> transforms = {};

  CursorPointer transformed(CursorPointer documents) const;
  /// All of it, for one thread. The cursor owns the splits.
  CursorPointer whole() &&;
};

/// A compiled stage. It borrows its specification and its environment.
using Stage = std::function<Stream(Stream)>;

/// What compiling a stage needs.
struct Site {
  Environment& environment;
  const query::Constants& constants;
  std::string_view name;
  bson::Value operand;
  /// How many documents the stages after it can use, if they start with a limit.
  std::optional<std::uint64_t> wanted = {};

  /// The operand, which must be an object.
  bson::View document() const;
  bson::Options options() const { return {name, document()}; }
};

/// Stages, compiled. It borrows its arguments.
class Pipeline {
 public:
  Pipeline(Environment& environment, bson::View stages, const query::Constants& constants);

  /// The leading stages are left to the planner.
  Stream run(const storage::Namespace& input) const;
  Stream run(Stream input) const;

 private:
  Environment& environment_;
  std::vector<Stage> stages_;
  storage::Query query_;
  std::size_t stages_in_query_ = 0;
};

inline Stage each_document(Transform transform) {
  return [transform = std::move(transform)](Stream input) {
    return input.transforms.push_back(transform), std::move(input);
  };
}

/// Sorts a stream, in parallel, by the key that `write_key` appends for each document. It may also give another
/// document in its place. Ties keep their order. Positions rise through the stream, with gaps, and stay below
/// `position_limit`.
inline constexpr int position_bits = 28;
inline constexpr std::uint64_t position_limit = std::uint64_t{1} << 52;
using KeyWriter = FunctionRef<bson::View(bson::View document, std::uint64_t position, Buffer& key, Buffer& scratch)>;
std::shared_ptr<storage::RunSet> sort_stream(Environment& environment, const Stream& input,
                                             std::optional<std::uint64_t> wanted, KeyWriter write_key);
Stream stream_of(Environment& environment, std::shared_ptr<storage::RunSet> documents);
Stream stream_of(Environment& environment, CursorPointer documents);

/// The number that `$limit` and `$skip` take.
std::uint64_t count_operand(const bson::Element& stage);

// reshaping.cpp
Stage match_stage(const Site& site);
Stage projection_stage(const Site& site);
Stage unwind_stage(const Site& site);
// ordering.cpp
Stage sort_stage(const Site& site);
Stage window_stage(const Site& site);
Stage sample_stage(const Site& site);
// group.cpp
Stage group_stage(const Site& site);
Stage count_stage(const Site& site);
Stage sort_by_count_stage(const Site& site);
// nested.cpp
Stage lookup_stage(const Site& site);
Stage facet_stage(const Site& site);
// writing.cpp
Stage out_stage(const Site& site);
Stage merge_stage(const Site& site);

}  // namespace docfold::mr::pipeline
