#include "mr/shuffle/grouping.h"

#include "mr/scan/dispatch.h"

namespace docfold::mr {

storage::RunSet group_splits(Splits& splits, GroupLayout layout, storage::SpillFile& spill,
                             const storage::Resources& resources,
                             FunctionRef<void(unsigned, storage::CursorPointer, GroupTable&)> map) {
  // Each table is made by its own thread, which keeps them off each other's cache lines.
  std::vector<std::unique_ptr<GroupTable>> tables(splits.threads());
  std::vector<std::vector<storage::RunPointer>> runs(splits.threads());
  dispatch(
      splits,
      [&](std::size_t split, unsigned worker, storage::CursorPointer documents) {
        if (!tables[worker])
          tables[worker] = std::make_unique<GroupTable>(spill, resources.memory_limit / splits.threads(), layout);
        tables[worker]->start_split(split);
        map(worker, std::move(documents), *tables[worker]);
      },
      [&](unsigned worker) {
        if (tables[worker]) runs[worker] = tables[worker]->finish();
      });
  return {std::move(runs), spill, resources};
}

}  // namespace docfold::mr
