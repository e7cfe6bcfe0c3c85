#pragma once

#include "lib/query/accumulators/accumulator.h"

/// Every kind of accumulator. Groups and windows reach them through the table in accumulator.cpp, and expressions
/// through that in operators/accumulating.cpp.
namespace docfold::query {

class ExpressionCompiler;
class KeyPattern;

/// Of the input, or of the order of values.
enum class End : bool { First, Last };
enum class Divisor : bool { Population, Sample };

// statistics.cpp
AccumulatorPointer make_sum();
AccumulatorPointer make_mean();
AccumulatorPointer make_deviation(Divisor divisor);
/// Each value is an array of two numbers.
AccumulatorPointer make_covariance(Divisor divisor);
/// `$percentile` and `$median`.
Accumulation compile_percentiles(ExpressionCompiler& compiler, std::string_view name, bson::ValueView operand);

// choosing.cpp
AccumulatorPointer make_end(End which);
AccumulatorPointer make_ends(End which, std::size_t count);
AccumulatorPointer make_extreme(End which, const locale::Collation& collation);
AccumulatorPointer make_extremes(End which, std::size_t count, const locale::Collation& collation);
/// Each value is an array of a sort key, as binary, and what to give. Without a count it gives one, not in an array.
AccumulatorPointer make_ranking(End which, std::optional<std::size_t> count);

// collecting.cpp
/// With `spreads`, each value is an array, and stands for its items.
AccumulatorPointer make_list(bool spreads);
AccumulatorPointer make_set(bool spreads, const locale::Collation& collation);
AccumulatorPointer make_merged_objects();

// scripted.cpp
Accumulation compile_scripted(ExpressionCompiler& compiler, std::string_view name, bson::ValueView operand);

/// Gives the key at which the document sorts, as binary.
Expression sort_key_of(const KeyPattern& pattern);
/// The `n` of an operator. Throws Error unless it is a whole number above 0.
std::size_t how_many(std::string_view name, bson::ValueView given);
/// Throws Error if that is more bytes than one accumulator may keep.
void check_kept(std::size_t bytes);

}  // namespace docfold::query
