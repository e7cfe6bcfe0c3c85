#pragma once

#include "mr/scan/splits.h"

namespace docfold::mr {

/// Gives all the documents in order, to one reader, while every thread works on finding them. `transform` is applied to
/// each split, on any thread. Threads run only within a call to `next`, and stay about a megabyte each ahead.
storage::CursorPointer read_ahead(Splits splits,
                                  std::function<storage::CursorPointer(storage::CursorPointer)> transform);

}  // namespace docfold::mr
