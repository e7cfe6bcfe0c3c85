/* docfold for other languages: open a store, and run MongoDB's commands on it, in BSON or in JSON. */
#pragma once

#include <stddef.h>

#include "docfold/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An open store. Many threads may run commands on it at once. */
struct docfold_store;

/* Opens the store in a folder, or creates it if the folder is absent or empty. A null folder gives a store in memory.
 * Returns null on failure, and then sets `*error`, unless `error` is null, to a message for docfold_free. */
DOCFOLD_API struct docfold_store* docfold_open(const char* folder, char** error);

/* Shares the store with MongoDB's drivers and with `docfold --dbpath`, until it is closed, on a socket that only this
 * user can open. Returns the URI, for docfold_free. It fails as docfold_open does. */
DOCFOLD_API char* docfold_serve(struct docfold_store* store, char** error);

/* Runs one command on the named database, and returns the reply, for docfold_free. A command that is malformed or
 * fails gets a reply with `ok: 0`, `code` and `errmsg`. The result is null only when memory has run out. */
DOCFOLD_API char* docfold_run_json(struct docfold_store* store, const char* database, const char* command);

/* The same in BSON. Sets `*reply_size`, unless `reply_size` is null. */
DOCFOLD_API void* docfold_run_bson(struct docfold_store* store, const char* database, const void* command,
                                   size_t command_size, size_t* reply_size);

/* Each accepts null. No command may be running when a store is closed. */
DOCFOLD_API void docfold_free(void* memory);
DOCFOLD_API void docfold_close(struct docfold_store* store);

#ifdef __cplusplus
}
#endif
