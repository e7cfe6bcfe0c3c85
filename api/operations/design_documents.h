#pragma once

#include "api/context.h"
#include "mr/view/view.h"

/// Views that were written for CouchDB.
namespace docfold::api {

/// Makes a view of each entry of the design document's `views`, with these options, as `create_view` would. Returns
/// their names. If one fails, those that it has created are dropped again.
std::vector<std::string> create_design_views(const Context& context, const storage::Namespace& source,
                                             bson::View design, bson::View options);

/// Writes the options that replace a definition's own, so that its functions are called as CouchDB calls them.
mr::view::ViewJob::Reducer adapt_to_couchdb(bson::View definition, bson::Builder& changes);

}  // namespace docfold::api
