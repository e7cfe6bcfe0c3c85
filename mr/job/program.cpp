#include "mr/job/program.h"

#include "lib/columns/rows.h"

namespace docfold::mr {

void Worker::map_rows(const columns::Rows& rows, GroupTable& table) {
  Buffer document;
  for (const std::uint32_t row : rows.numbers) {
    map(rows.selection->document(row, document), table);
    table.spill_if_full();
  }
  flush(table);
}

}  // namespace docfold::mr
