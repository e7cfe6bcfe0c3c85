#pragma once

#include "lib/base/fail.h"
#include "lib/bson/options.h"
#include "mr/pipeline/pipeline.h"
#include "mr/scan/splits.h"
#include "storage/cursors.h"

namespace docfold::query {
class Draft;
}

/// What the files of this folder share.
namespace docfold::mr::pipeline {

using storage::CursorPointer;
using storage::Record;

class DocumentStage;

/// The documents between two stages: splits, and the stages that have yet to be applied to them.
struct Stream {
  std::shared_ptr<Splits> splits;
  std::vector<const DocumentStage*> pending = {};
  /// As a stage is run: what later ones read of its output.
  query::PathSet wanted = query::PathSet::everything();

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
  /// For a pipeline of its own, on other documents.
  query::Constants inner_constants() const;
};

using StageCompiler = StagePointer (*)(const StageSource&);

/// Stages, compiled. It borrows them, and the environment.
class Pipeline {
 public:
  Pipeline(Environment& environment, bson::View stages, query::Constants constants);

  /// Whether it starts with `$documents`, and so needs no input.
  bool makes_documents() const { return makes_documents_; }
  /// The leading stages, for the planner.
  const storage::Query& leading_query() const { return query_; }
  /// What it reads of its input, when all of its output is wanted.
  query::PathSet paths() const { return paths_at_each_stage(query::PathSet::everything()).front(); }

  /// The input's query stands for the leading stages.
  Stream run(Input input, const query::PathSet& wanted) const;
  Stream run(Stream input) const;

 private:
  /// What each stage reads, and then `wanted`.
  std::vector<query::PathSet> paths_at_each_stage(const query::PathSet& wanted) const;
  Stream run_from(std::size_t first_stage, Stream stream, std::span<const query::PathSet> paths) const;

  Environment& environment_;
  std::vector<StagePointer> stages_;
  bool makes_documents_ = false;
  storage::Query query_;
  std::size_t stages_in_query_ = 0;
};

/// A pipeline together with what it runs on. A view there has become stages of its own. It borrows the environment.
class SourcedPipeline {
 public:
  SourcedPipeline(Environment& environment, const Request& request);

  /// It must have a collection.
  Input input() const;
  Stream run(const query::PathSet& wanted = query::PathSet::everything()) const;

 private:
  Environment& environment_;
  bson::OwnedDocument stages_;
  Request request_;
  Pipeline pipeline_;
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

Stream empty_stream(Environment& environment);

/// These throw Error once the array is past 100 MiB.
void push_within_limit(bson::View document, bson::Builder& array);
void push_all(storage::RecordCursor& documents, bson::Builder& array);
/// Whatever is in the way becomes an object, and a missing value removes the field.
void set_field(query::Draft& draft, const query::Path& path, bson::ValueView value);
/// The same on a copy, in a buffer that is empty.
bson::View with_field(bson::View document, const query::Path& path, bson::ValueView value, Buffer& out);

/// The number that `$limit` and `$skip` take.
std::uint64_t count_operand(const bson::Element& stage);
std::vector<query::Path> read_field_names(const StageSource& source, bson::View names);
/// Throws Error if a stage's own pipeline writes.
void refuse_writers(const StageSource& source, bson::View stages);

// reshaping.cpp
StagePointer match_stage(const StageSource& source);
StagePointer projection_stage(const StageSource& source);
StagePointer unwind_stage(const StageSource& source);
StagePointer redact_stage(const StageSource& source);
StagePointer score_dropping_stage();
// ordering.cpp
StagePointer sort_stage(const StageSource& source);
StagePointer cut_stage(const StageSource& source);
StagePointer sample_stage(const StageSource& source);
// group.cpp and buckets.cpp
StagePointer group_stage(const StageSource& source);
StagePointer count_stage(const StageSource& source);
StagePointer sort_by_count_stage(const StageSource& source);
StagePointer bucket_stage(const StageSource& source);
StagePointer auto_bucket_stage(const StageSource& source);
// window/ and densify.cpp
StagePointer window_fields_stage(const StageSource& source);
StagePointer fill_stage(const StageSource& source);
StagePointer densify_stage(const StageSource& source);
// joins.cpp and branches.cpp
StagePointer lookup_stage(const StageSource& source);
StagePointer graph_lookup_stage(const StageSource& source);
StagePointer facet_stage(const StageSource& source);
StagePointer union_stage(const StageSource& source);
StagePointer documents_stage(const StageSource& source);
// writing.cpp
StagePointer out_stage(const StageSource& source);
StagePointer merge_stage(const StageSource& source);

}  // namespace docfold::mr::pipeline
