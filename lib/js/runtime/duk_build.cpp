// Compiles Debian's copy of Duktape, and routes its conversions of numbers and dates to lib/js/standard: its own
// misread `1e23` and `+0200`, and the compiled tier has to agree with it bit for bit. It also hands regular
// expressions to regexp.cpp, reports changes to shared objects (duk_writes.hpp), and appends to long strings in place
// (duk_appends.hpp).
//
// Duktape has no hooks for these, and we keep no patched copy. A macro can tell a function's declaration from a call to
// it by the first token of the first argument, a type in one and a variable in the other. So each macro below leaves
// the declaration in place under another name, and sends the calls to us.
#define DUK_COMPILING_DUKTAPE
#include <algorithm>
#include <array>
#include <atomic>

#include "lib/base/hash.h"
#include "lib/js/runtime/duk.hpp"
#include "lib/js/standard/date.h"
#include "lib/js/standard/number.h"

static void our_parse_number(duk_context* context, duk_small_int_t radix, duk_small_uint_t flags);
static void our_format_number(duk_context* context, duk_small_int_t radix, duk_small_int_t digits,
                              duk_small_uint_t flags);
static duk_ret_t our_parse_date(duk_context* context, const char* text);
static double our_make_time(const double* parts, duk_small_uint_t flags);

static void our_collect_garbage(struct duk_heap* heap, duk_small_uint_t flags);

static duk_bool_t our_get_item(duk_context* context, duk_idx_t array, duk_uarridx_t index);
static duk_bool_t our_has_item(duk_context* context, duk_idx_t array, duk_uarridx_t index);

static duk_bool_t our_put(duk_context* context, struct duk_tval_struct* target, struct duk_tval_struct* key,
                          struct duk_tval_struct* value, duk_bool_t throws);
static duk_bool_t our_delete(duk_context* context, struct duk_hobject* object, struct duk_hstring* key,
                             duk_small_uint_t flags);
static void our_set_slot(duk_context* context, struct duk_hobject* object, struct duk_hstring* key,
                         duk_small_uint_t flags);
static duk_bool_t our_define(duk_context* context, duk_uint_t flags, struct duk_hobject* object,
                             struct duk_hstring* key, duk_idx_t value, struct duk_hobject* getter,
                             struct duk_hobject* setter, duk_bool_t throws);

static void our_concatenate(duk_context* context);
static void our_join(duk_context* context, duk_idx_t count);
static duk_uint32_t our_hash(struct duk_heap* heap, const duk_uint8_t* bytes, duk_size_t size);
static void our_parse_json(duk_context* context, duk_idx_t index, duk_idx_t reviver, duk_small_uint_t flags);
static const void* adopt_if_shared(const void* bytes);
static void release_shared_text(struct duk_heap* heap, const void* bytes);

// clang-format off
#define duk_concat_2(first) CONCATENATE_##first)
#define CONCATENATE_duk_hthread their_concatenate(duk_hthread
#define CONCATENATE_thr our_concatenate(thr
#define duk_join(first, ...) JOIN_##first, __VA_ARGS__)
#define JOIN_duk_hthread (duk_join)(duk_hthread
#define JOIN_thr our_join(thr
#define duk_heap_hashstring(first, ...) HASH_##first, __VA_ARGS__)
#define HASH_duk_heap their_hash(duk_heap
#define HASH_heap our_hash(heap
#define duk_bi_json_parse_helper(first, ...) PARSE_JSON_##first, __VA_ARGS__)
#define PARSE_JSON_duk_hthread their_parse_json(duk_hthread
#define PARSE_JSON_thr our_parse_json(thr

#define duk_get_prop_index(first, ...) GET_ITEM_##first, __VA_ARGS__)
#define GET_ITEM_duk_hthread (duk_get_prop_index)(duk_hthread
#define GET_ITEM_thr our_get_item(thr
#define GET_ITEM_comp_ctx our_get_item(comp_ctx
#define GET_ITEM_enc_ctx our_get_item(enc_ctx
#define duk_has_prop_index(first, ...) HAS_ITEM_##first, __VA_ARGS__)
#define HAS_ITEM_duk_hthread (duk_has_prop_index)(duk_hthread
#define HAS_ITEM_thr our_has_item(thr
#define duk_heap_mark_and_sweep(first, ...) COLLECT_##first, __VA_ARGS__)
#define COLLECT_duk_heap their_collect_garbage(duk_heap
#define COLLECT_heap our_collect_garbage(heap
#define COLLECT_thr our_collect_garbage(thr
#define duk_numconv_parse(first, ...) PARSE_NUMBER_##first, __VA_ARGS__)
#define PARSE_NUMBER_duk_hthread their_parse_number(duk_hthread
#define PARSE_NUMBER_thr our_parse_number(thr
#define PARSE_NUMBER_lex_ctx our_parse_number(lex_ctx

#define duk_numconv_stringify(first, ...) FORMAT_NUMBER_##first, __VA_ARGS__)
#define FORMAT_NUMBER_duk_hthread their_format_number(duk_hthread
#define FORMAT_NUMBER_thr our_format_number(thr

#define duk__parse_string(first, ...) PARSE_DATE_##first, __VA_ARGS__)
#define PARSE_DATE_duk_hthread their_parse_date(duk_hthread
#define PARSE_DATE_thr our_parse_date(thr

#define duk_bi_date_get_timeval_from_dparts(first, ...) MAKE_TIME_##first, __VA_ARGS__)
#define MAKE_TIME_duk_double_t their_make_time(duk_double_t
#define MAKE_TIME_dparts our_make_time(dparts

#define duk__timeclip(first) CLIP_##first)
#define CLIP_duk_double_t their_clip_time(duk_double_t
#define CLIP_d docfold::js::clip_time(d
#define CLIP_duk_to_number docfold::js::clip_time(duk_to_number
#define CLIP_duk_time_get_ecmascript_time_nofrac docfold::js::clip_time(duk_time_get_ecmascript_time_nofrac

#define duk_regexp_compile(first) COMPILE_REGEXP_##first)
#define COMPILE_REGEXP_duk_hthread their_compile_regexp(duk_hthread
#define COMPILE_REGEXP_thr docfold::js::compile_regexp(thr

#define duk_hobject_putprop(first, ...) PUT_##first, __VA_ARGS__)
#define PUT_duk_hthread their_put(duk_hthread
#define PUT_thr our_put(thr
#define duk_hobject_delprop_raw(first, ...) DELETE_##first, __VA_ARGS__)
#define DELETE_duk_hthread their_delete(duk_hthread
#define DELETE_thr our_delete(thr
#define duk_hobject_define_property_internal(first, ...) SET_SLOT_##first, __VA_ARGS__)
#define SET_SLOT_duk_hthread their_set_slot(duk_hthread
#define SET_SLOT_thr our_set_slot(thr
#define duk_hobject_define_property_helper(first, ...) DEFINE_##first, __VA_ARGS__)
#define DEFINE_duk_hthread their_define(duk_hthread
#define DEFINE_thr our_define(thr

// The table of builtins names these without parentheses, and so gets ours.
#define duk_bi_object_constructor_seal_freeze_shared(parameter) their_freeze(parameter)
static duk_ret_t (duk_bi_object_constructor_seal_freeze_shared)(duk_context* context);
#define duk_bi_object_constructor_prevent_extensions(parameter) their_prevent_extensions(parameter)
static duk_ret_t (duk_bi_object_constructor_prevent_extensions)(duk_context* context);
#define duk_bi_object_setprototype_shared(parameter) their_set_prototype(parameter)
static duk_ret_t (duk_bi_object_setprototype_shared)(duk_context* context);
#define duk_bi_math_object_random(parameter) their_random(parameter)
static duk_ret_t (duk_bi_math_object_random)(duk_context* context);
#define duk_bi_date_constructor(parameter) their_date_constructor(parameter)
static duk_ret_t (duk_bi_date_constructor)(duk_context* context);
#define duk_bi_date_constructor_utc(parameter) their_date_utc(parameter)
static duk_ret_t (duk_bi_date_constructor_utc)(duk_context* context);
#define duk_bi_array_prototype_slice(parameter) their_slice(parameter)
static duk_ret_t (duk_bi_array_prototype_slice)(duk_context* context);
#define duk_bi_array_prototype_splice(parameter) their_splice(parameter)
static duk_ret_t (duk_bi_array_prototype_splice)(duk_context* context);
// clang-format on

#include <duktape.c>  // NOLINT(bugprone-suspicious-include)

#include "lib/js/runtime/duk_appends.hpp"
#include "lib/js/runtime/duk_writes.hpp"

namespace js = docfold::js;

static duk_ret_t(duk_bi_math_object_random)(duk_context* context) {
  js::note_chance(context);
  return their_random(context);
}

/// Lets an interrupt into the loops of Array's builtins, which a sparse array can make billions of steps long.
static duk_bool_t our_get_item(duk_context* context, duk_idx_t array, duk_uarridx_t index) {
  if (index % 4096 == 4095) duk_native_stack_check(context);
  return (duk_get_prop_index)(context, array, index);
}

static duk_bool_t our_has_item(duk_context* context, duk_idx_t array, duk_uarridx_t index) {
  if (index % 4096 == 4095) duk_native_stack_check(context);
  return (duk_has_prop_index)(context, array, index);
}

/// Theirs drops the holes at the end of the result.
static duk_ret_t(duk_bi_array_prototype_slice)(duk_context* context) {
  enum Slot : duk_idx_t { Start, End, Self, Length, Result };  // as it leaves them, with the first two clamped
  their_slice(context);
  const double length = duk_get_number(context, Length);
  const auto position = [&](Slot slot) {
    const double index = duk_get_number_default(context, slot, length);
    return index < 0 ? length + index : index;
  };
  duk_set_length(context, Result, static_cast<duk_size_t>(std::max(position(End) - position(Start), 0.0)));
  return 1;
}

/// Given no arguments, theirs removes every item.
static duk_ret_t(duk_bi_array_prototype_splice)(duk_context* context) {
  if (duk_get_top(context) == 0) duk_set_top(context, 2);
  return their_splice(context);
}

/// When two collections have not made room, Duktape tries eight more that repack every object. On a full heap those
/// take minutes, and gain only enough to fill it again.
static void our_collect_garbage(duk_heap* heap, duk_small_uint_t flags) {
  if ((flags & DUK_MS_FLAG_EMERGENCY) != 0) return;
  their_collect_garbage(heap, flags);
  // Every closure is a cycle. Duktape lets those grow to fifty times the live heap, which is far out of the cache.
  heap->ms_trigger_counter /= 16;
}

static void our_parse_number(duk_context* context, duk_small_int_t radix, duk_small_uint_t flags) {
  duk_size_t size = 0;
  const char* bytes = duk_require_lstring(context, -1, &size);
  const std::string_view text(bytes, size);
  double number = 0;
  if ((flags & DUK_S2N_FLAG_ALLOW_FRAC) == 0) {
    number = js::parse_int(text, radix == 10 && (flags & DUK_S2N_FLAG_ALLOW_AUTO_HEX_INT) != 0 ? 0 : radix);
  } else if ((flags & DUK_S2N_FLAG_ALLOW_GARBAGE) != 0) {
    number = js::parse_float(text);
  } else if ((flags & DUK_S2N_FLAG_ALLOW_MINUS) != 0 && (flags & DUK_S2N_FLAG_ALLOW_PLUS) == 0) {
    number = js::string_to_number(text);
    // JSON has a stricter grammar, which Duktape checks well. That frees the text.
    their_parse_number(context, radix, flags);
    if (duk_is_nan(context, -1)) return;
  } else {
    number = js::string_to_number(text);
  }
  duk_pop(context);
  duk_push_number(context, number);
}

static void our_format_number(duk_context* context, duk_small_int_t radix, duk_small_int_t digits,
                              duk_small_uint_t flags) {
  if (radix != 10) return their_format_number(context, radix, digits, flags);
  const std::string text = js::number_to_string(duk_require_number(context, -1));
  duk_pop(context);
  duk_push_lstring(context, text.data(), text.size());
}

static duk_ret_t our_parse_date(duk_context* context, const char* text) {
  duk_push_number(context, js::parse_date({text, strnlen(text, long_text_size)}));  // a longer one may have no NUL
  return 1;
}

/// Theirs copies a date through its text, and so drops the milliseconds.
static duk_ret_t(duk_bi_date_constructor)(duk_context* context) {
  if (duk_is_constructor_call(context) == 0) {
    duk_push_string(context, js::format_date(duk_get_now(context), js::DateFormat::Full).c_str());
    return 1;
  }
  if (duk_get_top(context) == 1 && duk_is_object(context, 0) && js::class_of(context, 0) == js::ObjectClass::Date)
    duk_to_number(context, 0);
  return their_date_constructor(context);
}

/// Theirs needs a month.
static duk_ret_t(duk_bi_date_constructor_utc)(duk_context* context) {
  if (duk_get_top(context) == 1) duk_push_int(context, 0);
  return their_date_utc(context);
}

static double our_make_time(const double* parts, duk_small_uint_t flags) {
  return js::make_time({parts[0], parts[1], std::trunc(parts[2] + 1), parts[3], parts[4], parts[5], parts[6]},
                       (flags & DUK_DATE_FLAG_LOCALTIME) != 0 ? js::Zone::Local : js::Zone::Utc);
}

namespace docfold::js {

ObjectClass class_of(duk_context* context, duk_idx_t index) {
  const duk_hobject* object = duk_require_hobject(context, index);
  switch (DUK_HOBJECT_GET_CLASS_NUMBER(object)) {
    case DUK_HOBJECT_CLASS_ARRAY: return ObjectClass::Array;
    case DUK_HOBJECT_CLASS_FUNCTION: return ObjectClass::Function;
    case DUK_HOBJECT_CLASS_DATE: return ObjectClass::Date;
    case DUK_HOBJECT_CLASS_REGEXP: return ObjectClass::RegExp;
    case DUK_HOBJECT_CLASS_NUMBER: return ObjectClass::Number;
    default: return ObjectClass::Other;
  }
}

void make_regexp(duk_context* context) { duk_regexp_create_instance(context); }

std::string_view regexp_bytecode(duk_context* context, duk_idx_t index) {
  duk_tval* slot = duk_hobject_find_entry_tval_ptr_stridx(context->heap, duk_require_hobject(context, index),
                                                          DUK_STRIDX_INT_BYTECODE);
  const duk_hstring* text = DUK_TVAL_GET_STRING(slot);
  return {reinterpret_cast<const char*>(DUK_HSTRING_GET_DATA(text)), DUK_HSTRING_GET_BYTELEN(text)};
}

duk_uint_t last_line_of(duk_context* context, duk_idx_t index) {
  duk_hobject* object = duk_get_hobject(context, index);
  if (object == nullptr || !DUK_HOBJECT_IS_COMPFUNC(object)) return 0;
  const duk_size_t instructions = DUK_HCOMPFUNC_GET_CODE_COUNT(context->heap, reinterpret_cast<duk_hcompfunc*>(object));
  return duk_hobject_pc2line_query(context, duk_normalize_index(context, index), instructions - 1);
}

bool has_plain_properties(duk_context* context, duk_idx_t index) {
  duk_hobject* object = duk_require_hobject(context, index);
  if (DUK_HOBJECT_HAS_EXOTIC_BEHAVIOR(object) || DUK_HOBJECT_HAS_ARRAY_PART(object)) return false;
  for (duk_uint32_t i = 0; i < DUK_HOBJECT_GET_ENEXT(object); ++i) {
    duk_hstring* key = DUK_HOBJECT_E_GET_KEY(context->heap, object, i);
    if (key != nullptr && (DUK_HSTRING_HAS_ARRIDX(key) || DUK_HSTRING_HAS_SYMBOL(key) ||
                           DUK_HOBJECT_E_SLOT_IS_ACCESSOR(context->heap, object, i))) {
      return false;
    }
  }
  return true;
}

bool push_next_property(duk_context* context, duk_idx_t index, duk_uint32_t& position) {
  duk_hobject* object = duk_require_hobject(context, index);
  for (; position < DUK_HOBJECT_GET_ENEXT(object); ++position) {
    duk_hstring* key = DUK_HOBJECT_E_GET_KEY(context->heap, object, position);
    if (key == nullptr || !DUK_HOBJECT_E_SLOT_IS_ENUMERABLE(context->heap, object, position) ||
        DUK_HOBJECT_E_SLOT_IS_ACCESSOR(context->heap, object, position)) {
      continue;
    }
    duk_push_hstring(context, key);
    duk_push_tval(context, DUK_HOBJECT_E_GET_VALUE_TVAL_PTR(context->heap, object, position++));
    return true;
  }
  return false;
}

}  // namespace docfold::js
