#pragma once

#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {

/// Sorted documents that fall into *partitions*, which a stage works through one by one. Each record's key starts with
/// that of its partition, and ends with the size of that, in four bytes.
inline void end_partitioned_key(Buffer& key, std::size_t partition_size) {
  key.append_number(static_cast<std::uint32_t>(partition_size));
}

inline std::string_view partition_of(const Record& record) {
  return record.key.substr(0, load<std::uint32_t>(record.key.end() - sizeof(std::uint32_t)));
}

/// A split for each stretch of whole partitions. `open` may read its stretch as often as it likes.
inline Stream stream_of_partitions(Environment& environment, std::shared_ptr<const storage::RunSet> rows,
                                   std::function<CursorPointer(const storage::RunSet&, const bson::KeyRange&)> open) {
  std::vector<bson::KeyRange> stretches(1);
  for (const bson::KeyRange& range : rows->partition(environment.resources)) {
    const CursorPointer first = rows->open(range);
    if (range.begin.empty() || !first->next() || partition_of(first->record()) <= stretches.back().begin) continue;
    stretches.back().end = partition_of(first->record());
    stretches.push_back({stretches.back().end, ""});
  }
  const auto open_split = [rows = std::move(rows), stretches, open = std::move(open)](std::size_t number) {
    return open(*rows, stretches[number]);
  };
  return {std::make_shared<Splits>(stretches.size(), open_split, environment.resources)};
}

}  // namespace docfold::mr::pipeline
