#pragma once

#include "storage/sort/sorter.h"

namespace docfold::storage {

struct Repair {
  /// Where the folder now is, as it was.
  std::string original;
  /// What was lost, a line for each thing.
  std::vector<std::string> losses;
};

/// Copies every document that can still be read into a new store, builds its indexes, and swaps the two folders in one
/// step. Documents whose collection is not in the catalog go to the database "lost+found". If it throws Error, the
/// folder is as it was.
Repair repair(const std::string& path, const Resources& resources);

}  // namespace docfold::storage
