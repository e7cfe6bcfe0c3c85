#pragma once

#include "storage/cursor.h"

namespace docfold::storage {

/// Like `make_cursor`, but it may be read again after it has ended, in case its input has more by then.
template <class Next>
CursorPointer make_resumable_cursor(Next next) {
  class Resumable final : public RecordCursor {
   public:
    explicit Resumable(Next generate) : generate_(std::move(generate)) {}
    bool next() override { return generate_(record_); }

   private:
    Next generate_;
  };
  return std::make_unique<Resumable>(std::move(next));
}

}  // namespace docfold::storage
