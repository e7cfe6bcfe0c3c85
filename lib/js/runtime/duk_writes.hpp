// The part of duk_build.cpp that reports changes to marked objects, for isolation.h. These functions stand in front of
// each of Duktape's ways to change an object. The mark is the flag of objects in ROM: this build has none, and the
// flag also turns off the shortcuts of `push` and `pop`, which would go around them.
#pragma once

static bool is_shared(const duk_hobject* object) { return DUK_HEAPHDR_HAS_READONLY(&object->hdr); }

/// The marked object that a change to the value would reach, or null.
static duk_hobject* shared_target(duk_tval* value) {
  if (!DUK_TVAL_IS_OBJECT(value)) return nullptr;
  duk_hobject* object = DUK_TVAL_GET_OBJECT(value);
  if (DUK_UNLIKELY(DUK_HOBJECT_IS_PROXY(object))) object = duk_hobject_resolve_proxy_target(object);
  return is_shared(object) ? object : nullptr;
}

/// `key` is null if the change is not to one named property.
static void report_write(duk_context* context, const duk_hobject* object, const duk_hstring* key) {
  std::string_view global;
  if (key != nullptr && object == context->builtins[DUK_BIDX_GLOBAL] && !DUK_HSTRING_HAS_SYMBOL(key))
    global = {reinterpret_cast<const char*>(DUK_HSTRING_GET_DATA(key)), DUK_HSTRING_GET_BYTELEN(key)};
  docfold::js::note_shared_write(context, global);
}

static duk_bool_t our_put(duk_context* context, duk_tval* target, duk_tval* key, duk_tval* value, duk_bool_t throws) {
  if (duk_hobject* object = shared_target(target); DUK_UNLIKELY(object != nullptr)) {
    duk_hstring* name = DUK_TVAL_IS_STRING(key) ? DUK_TVAL_GET_STRING(key) : nullptr;
    duk_tval* old = name != nullptr ? duk_hobject_find_entry_tval_ptr(context->heap, object, name) : nullptr;
    // A match sets a RegExp's `lastIndex` to the 0 that it was.
    if (old == nullptr || !duk_js_samevalue(old, value)) report_write(context, object, name);
  }
  return their_put(context, target, key, value, throws);
}

static duk_bool_t our_delete(duk_context* context, duk_hobject* object, duk_hstring* key, duk_small_uint_t flags) {
  if (is_shared(object)) report_write(context, object, nullptr);
  return their_delete(context, object, key, flags);
}

static void our_set_slot(duk_context* context, duk_hobject* object, duk_hstring* key, duk_small_uint_t flags) {
  if (is_shared(object)) report_write(context, object, key);
  their_set_slot(context, object, key, flags);
}

static duk_bool_t our_define(duk_context* context, duk_uint_t flags, duk_hobject* object, duk_hstring* key,
                             duk_idx_t value, duk_hobject* getter, duk_hobject* setter, duk_bool_t throws) {
  if (is_shared(object)) report_write(context, object, key);
  return their_define(context, flags, object, key, value, getter, setter, throws);
}

static void report_if_shared(duk_context* context, duk_tval* value) {
  if (const duk_hobject* object = shared_target(value)) report_write(context, object, nullptr);
}

static duk_ret_t(duk_bi_object_constructor_seal_freeze_shared)(duk_context* context) {
  report_if_shared(context, duk_require_tval(context, 0));
  return their_freeze(context);
}

static duk_ret_t(duk_bi_object_constructor_prevent_extensions)(duk_context* context) {
  report_if_shared(context, duk_require_tval(context, 0));
  return their_prevent_extensions(context);
}

static duk_ret_t(duk_bi_object_setprototype_shared)(duk_context* context) {
  const bool is_proto_setter = duk_get_current_magic(context) == 0;
  report_if_shared(context, is_proto_setter ? DUK_HTHREAD_THIS_PTR(context) : duk_require_tval(context, 0));
  return their_set_prototype(context);
}

static void for_each_object(duk_heap* heap, const auto& visit) {
  for (duk_heaphdr* item = heap->heap_allocated; item != nullptr; item = DUK_HEAPHDR_GET_NEXT(heap, item)) {
    if (DUK_HEAPHDR_IS_OBJECT(item)) visit(reinterpret_cast<duk_hobject*>(item));
  }
}

void docfold::js::mark_objects_as_shared(duk_context* context) {
  duk_heap* heap = context->heap;
  for_each_object(heap, [](duk_hobject* object) { DUK_HEAPHDR_SET_READONLY(&object->hdr); });
  // Scripts reach neither the stash nor the templates of inner functions, whose flags each new closure would copy.
  duk_push_heap_stash(context);
  DUK_HEAPHDR_CLEAR_READONLY(&duk_require_hobject(context, -1)->hdr);
  duk_pop(context);
  for_each_object(heap, [heap](duk_hobject* object) {
    if (!DUK_HOBJECT_IS_COMPFUNC(object)) return;
    auto* function = reinterpret_cast<duk_hcompfunc*>(object);
    duk_hobject** end = DUK_HCOMPFUNC_GET_FUNCS_END(heap, function);
    for (duk_hobject** inner = DUK_HCOMPFUNC_GET_FUNCS_BASE(heap, function); inner != end; ++inner)
      DUK_HEAPHDR_CLEAR_READONLY(&(*inner)->hdr);
  });
}
