// docfold: an embedded document store with built-in map-reduce. docs/embedding.md is the guide.
#pragma once

#include "docfold/database.h"
#include "docfold/document.h"
#include "docfold/error.h"
#include "docfold/mapping.h"
