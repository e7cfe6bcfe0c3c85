#pragma once

#include <unordered_map>

#include "mr/runtime/machine.h"

namespace docfold::mr::runtime {

/// A copying collector for a long pass, which would otherwise fill the arena with values that it has finished with.
///
/// What was made before the collector started never moves, because native code further up the stack may point to it.
/// Between two steps of the pass, all else that is live can be reached from the reducer's frame, the globals or the
/// first value. So it copies that to a new arena, and drops the rest.
class Compactor {
 public:
  Compactor(Machine& machine, Frame frame, JsValue& first);
  Compactor(const Compactor&) = delete;
  ~Compactor();

  /// Call it between steps. The work is in proportion to what was allocated since the last time.
  void run_if_due();

 private:
  void trace(JsValue& value, int depth);
  template <class Container>
  Container& move(Container& container);
  std::string_view move_bytes(std::string_view bytes);

  Machine& machine_;
  Frame frame_;
  JsValue& first_;
  CallArena pinned_;
  CallArena young_;
  std::size_t due_at_;
  std::unordered_map<const void*, const void*> moved_;
};

}  // namespace docfold::mr::runtime
