#pragma once

/* Marks what the shared library exports. Everything else is hidden. */
#define DOCFOLD_API __attribute__((visibility("default")))
