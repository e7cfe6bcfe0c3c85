// A part of duk_build.cpp, which needs Duktape's internals: it makes `text += piece` take time for the piece alone.
//
// Duktape's strings are flat, immutable and interned, so each `+` copies and hashes the whole text. Here a long result
// is instead an "external" string, whose bytes lie in a SharedText with room to spare. If the left operand ends where
// the bytes in use do, the right one is written after them, and the result is a longer string over the same bytes.
// The shorter one stays valid, though it loses the NUL after its end; only the JSON parser needs that.
#pragma once

/// Below this, a copy costs about as much as the rest of a `+`.
constexpr duk_size_t long_text_size = 4096;

/// The bytes follow it.
struct SharedText {
  std::size_t strings;
  std::size_t used;
  std::size_t capacity;

  duk_uint8_t* bytes() { return reinterpret_cast<duk_uint8_t*>(this + 1); }
  static SharedText* holding(const void* bytes) { return static_cast<SharedText*>(const_cast<void*>(bytes)) - 1; }
};

/// The one that a string is being made over.
static thread_local SharedText* text_to_adopt = nullptr;

static const void* adopt_if_shared(const void* bytes) {
  if (text_to_adopt == nullptr || bytes != text_to_adopt->bytes()) return nullptr;
  ++text_to_adopt->strings;
  return bytes;
}

static void release_shared_text(duk_heap* heap, const void* bytes) {
  SharedText* text = SharedText::holding(bytes);
  if (--text->strings == 0) DUK_FREE(heap, text);
}

/// It starts as a copy of the string, and counts the caller as one of its strings.
static SharedText* new_shared_text(duk_context* context, duk_hstring* start, std::size_t capacity) {
  auto* text = static_cast<SharedText*>(DUK_ALLOC_CHECKED(context, sizeof(SharedText) + capacity + 1));
  *text = {1, DUK_HSTRING_GET_BYTELEN(start), capacity};
  std::memcpy(text->bytes(), DUK_HSTRING_GET_DATA(start), text->used);
  text->bytes()[text->used] = 0;
  return text;
}

/// One that ends with the string and has room for `size` bytes in all. It counts the caller as one of its strings.
static SharedText* room_after(duk_context* context, duk_hstring* left, std::size_t size) {
  if (!DUK_HSTRING_HAS_EXTDATA(left)) return new_shared_text(context, left, size + size / 16);
  SharedText* text = SharedText::holding(DUK_HSTRING_GET_DATA(left));
  if (text->used != DUK_HSTRING_GET_BYTELEN(left)) return new_shared_text(context, left, size + size / 16);
  if (size > text->capacity) return new_shared_text(context, left, size + size / 2);
  ++text->strings;
  return text;
}

static void our_concatenate(duk_context* context) {
  duk_hstring* left = duk_to_hstring(context, -2);
  duk_hstring* right = duk_to_hstring(context, -1);
  const std::size_t left_size = DUK_HSTRING_GET_BYTELEN(left);
  const std::size_t size = left_size + DUK_HSTRING_GET_BYTELEN(right);
  if (left_size == 0 || left_size == size) return duk_remove(context, left_size == 0 ? -2 : -1);
  if (left_size < long_text_size || size > DUK_HSTRING_MAX_BYTELEN) return their_concatenate(context);

  const duk_size_t characters = DUK_HSTRING_GET_CHARLEN(left) + DUK_HSTRING_GET_CHARLEN(right);
  SharedText* text = room_after(context, left, size);
  std::memcpy(text->bytes() + left_size, DUK_HSTRING_GET_DATA(right), size - left_size);
  text->bytes()[size] = 0;
  text->used = size;
  text_to_adopt = text;
  duk_hstring* result = duk_heap_strtable_intern(context->heap, text->bytes(), static_cast<duk_uint32_t>(size));
  text_to_adopt = nullptr;
  release_shared_text(context->heap, text->bytes());
  if (result == nullptr) DUK_ERROR_ALLOC_FAILED(context);
  // Or else `length` would count them all again.
  result->clen = static_cast<duk_uint32_t>(characters);
  if (characters == size) DUK_HSTRING_SET_ASCII(result);
  duk_push_hstring(context, result);
  duk_replace(context, -3);
  duk_pop(context);
}

/// `Array.prototype.join` passes what it has so far as the first of each few thousand items.
static void our_join(duk_context* context, duk_idx_t count) {
  if (count < 2 || !duk_is_string(context, -count) ||
      DUK_HSTRING_GET_BYTELEN(duk_known_hstring(context, -count)) < long_text_size) {
    return (duk_join)(context, count);
  }
  duk_require_stack(context, 2);
  duk_push_hstring_empty(context);
  duk_swap_top(context, -count - 1);
  duk_insert(context, -count - 2);  // below the separator
  (duk_join)(context, count);
  our_concatenate(context);
}

/// Theirs also looks at only a part of a long string, but at a part that grows with it.
static duk_uint32_t our_hash(duk_heap* heap, const duk_uint8_t* bytes, duk_size_t size) {
  if (size <= long_text_size) return their_hash(heap, bytes, size);
  constexpr std::size_t samples = 32;
  constexpr std::size_t sample_size = 128;
  std::uint64_t hash = XXH3_64bits_withSeed(bytes, long_text_size, heap->hash_seed ^ size);
  const std::size_t step = std::max((size - long_text_size) / samples, sample_size);
  for (std::size_t end = size; end > long_text_size; end -= std::min(step, end))
    hash = XXH3_64bits_withSeed(bytes + end - sample_size, sample_size, hash);
  return static_cast<duk_uint32_t>(hash);
}

/// For a string that has lost its NUL, it parses a copy with a space at the end.
static void our_parse_json(duk_context* context, duk_idx_t index, duk_idx_t reviver, duk_small_uint_t flags) {
  duk_hstring* string = duk_to_hstring(context, index);
  if (DUK_HSTRING_GET_DATA(string)[DUK_HSTRING_GET_BYTELEN(string)] != 0) {
    index = duk_normalize_index(context, index);
    duk_dup(context, index);
    duk_push_literal(context, " ");
    our_concatenate(context);
    duk_replace(context, index);
    return our_parse_json(context, index, reviver, flags);  // that text too may be there already, without its NUL
  }
  their_parse_json(context, index, reviver, flags);
}
