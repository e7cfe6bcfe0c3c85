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

class DocumentStage;

/// The documents between two stages: splits, and the stages that have yet to be applied to them.
struct Stream {
  std::shared_ptr<Splits> splits;
  std::vector<const DocumentStage*> pending = {};

  CursorPointer transformed(CursorPointer documents) const;
  /// All of it, for one thread. The cursor owns the splits.
  CursorPointer whole() &&;
};

/// A compiled stage. It borrows its specification and its environment, and the streams that it gives borrow it.
class Stage {
 public:
  virtual ~Stage() = default;

  virtual Stream run(Stream input) const = 0;
  /// What it reads of its input, if later stages read `wanted` of its output. That includes whatever could make it
  /// fail.
  virtual query::PathSet paths(const query::PathSet& wanted) const = 0;
};

using StagePointer = std::unique_ptr<const Stage>;

/// A stage that works on one document at a time. Running it only adds it to the stream.
class DocumentStage : public Stage {
 public:
  Stream run(Stream input) const final {
    input.pending.push_back(this);
    return input;
  }

  /// Many threads may each apply it to a split. If the input goes on after it has once ended, so does the cursor.
  virtual CursorPointer apply(CursorPointer documents) const = 0;
  /// Whether equal documents always give equal results.
  virtual bool is_pure() const { return true; }
  /// Empty unless all that it does is unwind this top-level field.
  virtual std::string_view unwound_field() const { return {}; }
};

/// What compiling a stage needs.
struct StageSource {
  Environment& environment;
  const query::Constants& constants;
  std::string_view name;
  bson::ValueView operand;
  /// How many documents the stages after it can use, if they start with a limit.
  std::optional<std::uint64_t> wanted = {};

  /// The operand, which must be an object.
  bson::View document() const;
  bson::Options options() const { return {name, document()}; }
};

using StageCompiler = StagePointer (*)(const StageSource&);

/// Stages, compiled. It borrows its arguments.
class Pipeline {
 public:
  Pipeline(Environment& environment, bson::View stages, const query::Constants& constants);

  /// The leading stages are left to the planner.
  Stream run(const storage::Namespace& collection) const;
  Stream run(Stream input) const;

  /// What it reads of its input, when all of its output is wanted.
  query::PathSet paths() const { return paths_from(0); }

 private:
  query::PathSet paths_from(std::size_t first_stage) const;

  Environment& environment_;
  std::vector<StagePointer> stages_;
  storage::Query query_;
  std::size_t stages_in_query_ = 0;
};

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
StagePointer match_stage(const StageSource& source);
StagePointer projection_stage(const StageSource& source);
StagePointer unwind_stage(const StageSource& source);
// ordering.cpp
StagePointer sort_stage(const StageSource& source);
StagePointer window_stage(const StageSource& source);
StagePointer sample_stage(const StageSource& source);
// group.cpp
StagePointer group_stage(const StageSource& source);
StagePointer count_stage(const StageSource& source);
StagePointer sort_by_count_stage(const StageSource& source);
// nested.cpp
StagePointer lookup_stage(const StageSource& source);
StagePointer facet_stage(const StageSource& source);
// writing.cpp
StagePointer out_stage(const StageSource& source);
StagePointer merge_stage(const StageSource& source);

}  // namespace docfold::mr::pipeline
