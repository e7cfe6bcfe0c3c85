// Duktape with our settings. Include this, never <duktape.h>: Debian's shared library has no time limit and no stack
// check, and unwinds with longjmp, past destructors. So duk_build.cpp compiles the packaged source instead.
#pragma once

#include <stdexcept>
#include <string_view>

#include <duk_config.h>  // first, so that the lines below override it

#define DUK_USE_CPP_EXCEPTIONS
#define DUK_USE_FASTINT
#define DUK_USE_STRHASH_DENSE
#define DUK_USE_JSON_STRINGIFY_FASTPATH
#define DUK_USE_INTERRUPT_COUNTER
#define DUK_USE_EXEC_TIMEOUT_CHECK(heap_data) docfold::js::is_interrupted(heap_data)
#define DUK_USE_NATIVE_STACK_CHECK() docfold::js::must_unwind()
#define DUK_USE_HSTRING_EXTDATA  // these three are for duk_appends.hpp
#define DUK_USE_EXTSTR_INTERN_CHECK(heap_data, bytes, size) adopt_if_shared(bytes)
#define DUK_USE_EXTSTR_FREE(heap_data, bytes) release_shared_text(heap, bytes)
#undef DUK_USE_DATE_GET_LOCAL_TZOFFSET
#define DUK_USE_DATE_GET_LOCAL_TZOFFSET(time) docfold::js::local_offset(time)
#undef DUK_USE_DATE_GET_NOW
#define DUK_USE_DATE_GET_NOW(context) docfold::js::read_clock(context)
#undef DUK_USE_GET_MONOTONIC_TIME  // so that `performance.now` reads that clock too
#undef DUK_USE_NONSTD_STRING_FROMCHARCODE_32BIT
#undef DUK_USE_NONSTD_JSON_ESC_U2028_U2029
#undef DUK_USE_TAILCALL  // runaway recursion has to end in an error
#undef DUK_EXTERNAL_DECL
#define DUK_EXTERNAL_DECL extern
#undef DUK_EXTERNAL
#define DUK_EXTERNAL

#include <duktape.h>

static_assert(DUK_VERSION == 20700, "duk_build.cpp relies on the internals of Duktape 2.7.0");

namespace docfold::js {

// Duktape calls these.
bool is_interrupted(void* heap_data);
bool must_unwind();
double read_clock(duk_context* context);
void note_chance(duk_context* context);
/// Before a change to a marked object. `global` is the property's name if that is the global object, or else empty.
void note_shared_write(duk_context* context, std::string_view global);
/// Replaces a pattern and its flags, on top of the stack, with a RegExp's `source` and its bytecode.
void compile_regexp(duk_context* context);

// duk_build.cpp defines these, because the public API has no way to ask.
/// Marks every object that exists now.
void mark_objects_as_shared(duk_context* context);
enum class ObjectClass { Other, Array, Function, Date, RegExp, Number };
ObjectClass class_of(duk_context* context, duk_idx_t index);
/// Replaces what `compile_regexp` leaves with a RegExp.
void make_regexp(duk_context* context);
/// It lasts as long as the RegExp at `index` does.
std::string_view regexp_bytecode(duk_context* context, duk_idx_t index);
/// The line on which a script function ends, or 0 for a native one.
duk_uint_t last_line_of(duk_context* context, duk_idx_t index);
/// Pushes the key and the value of the first enumerable property from `position` on, and moves `position` past it.
/// It skips an enumerator, which costs more than a small object does. Only for objects that `has_plain_properties`.
bool push_next_property(duk_context* context, duk_idx_t index, duk_uint32_t& position);
/// Whether the object holds only data properties with ordinary names, which therefore enumerate as they are stored.
bool has_plain_properties(duk_context* context, duk_idx_t index);

}  // namespace docfold::js
