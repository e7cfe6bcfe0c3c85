#pragma once

#include "mr/analysis/shapes.h"
#include "mr/combine/field_use.h"

namespace docfold::mr {

/// For one of the fields that `fields_named` gives.
FieldUse use_of_field(const Node& map, std::string_view name);

/// The expressions whose values a call of `emit` hands on as they are: its second argument, or that literal's members.
std::vector<const Node*> passed_on_by(const Node& emit);

}  // namespace docfold::mr
