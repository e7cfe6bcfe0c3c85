#pragma once

#include "api/context.h"
#include "mr/view/view.h"

/// From a view's definition to its job.
namespace docfold::api {

/// Throws Error if the job is invalid or not pure.
mr::view::ViewJob parse_view(const Context& context, const storage::Reader& reader,
                             const storage::ViewDefinition& view);
/// Is stricter, for a new view. One that is stored runs for as long as it behaves, whatever a later analysis would
/// suspect.
void refuse_if_suspect(const mr::view::ViewJob& view);

}  // namespace docfold::api
