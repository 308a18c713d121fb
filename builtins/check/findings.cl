// The checker's table of findings, and the checks that need nothing of other work-items.
#include "state.h"

#define RELAXED __ATOMIC_RELAXED

CALLED global Finding* __glasscl_check_count(global Launch* launch, enum Kind kind, ulong site, ulong other_site) {
  ulong key = 1UL << 40 | (ulong)kind << 32 | other_site << 16 | site;
  for (ulong slot = key * 0x9E3779B97F4A7C15UL >> 32;; slot++) {
    global Finding* finding = launch->findings + (slot & (launch->finding_room - 1));
    ulong held = __atomic_load_n(&finding->key, RELAXED);
    if (held == 0) {
      // A table that is half full takes no more, so every search ends.
      if (__atomic_fetch_add(&launch->found, 1, RELAXED) >= launch->finding_room / 2) return 0;
      if (__sync_bool_compare_and_swap(&finding->key, 0, key)) held = key;
      else held = __atomic_load_n(&finding->key, RELAXED);
    }
    if (held == key) return __atomic_fetch_add(&finding->count, 1, RELAXED) ? 0 : finding;
  }
}

CALLED ulong __glasscl_check_position(global const Launch* launch, ulong group, ulong item) {
  ulong position = 0, stride = 1, rest = item ? item - 1 : 0;
  _Pragma("nounroll") for (int axis = 0; axis < 3; axis++) {
    position += stride * (group % launch->groups[axis] * launch->local_size[axis] + rest % launch->local_size[axis]);
    group /= launch->groups[axis], rest /= launch->local_size[axis], stride *= launch->global_size[axis];
  }
  return position;
}

CALLED void __glasscl_check_report(global Launch* launch, enum Kind kind, ulong site, ulong object, ulong detail,
                                   ulong more, ulong item) {
  global Finding* finding = __glasscl_check_count(launch, kind, site, 0);
  if (finding) finding->item = item, finding->object = object, finding->details[0] = detail, finding->details[1] = more;
}

HELPER ulong along(uint axis) { return __glasscl_global_id(axis) - __glasscl_global_offset(axis); }

ulong __glasscl_check_own_position(void) {
  return (along(2) * __glasscl_global_size(1) + along(1)) * __glasscl_global_size(0) + along(0);
}

void __glasscl_check_refuse(ulong position, ulong site, ulong object, ulong offset, ulong bytes) {
  __glasscl_check_report(LAUNCH, ACCESS, site, object, offset, bytes, position);
}

void __glasscl_check_use(ulong position, ulong site, bool is_unset, ulong origin) {
  if (RARELY(is_unset)) __glasscl_check_report(LAUNCH, UNSET, site, 0, origin, 0, position);
}

// The buffer that an address lies in, or `otherwise`.
CALLED ulong __glasscl_check_search(global const Launch* launch, ulong address, ulong otherwise) {
  for (ulong id = 0; id < launch->object_count; id++) {
    global const Object* object = OBJECT(launch, id);
    if (object->start && address - object->start < object->bytes) return id;
  }
  return otherwise;
}

ulong __glasscl_check_find(ulong address, ulong otherwise) { return __glasscl_check_search(LAUNCH, address, otherwise); }

HELPER bool is_outside(float at, ulong size, bool normalised) { return !(at >= 0 & (normalised ? at <= 1 : at < size)); }

// Only a sampler with no addressing mode leaves coordinates outside the image undefined.
void __glasscl_check_coordinates(ulong position, ulong site, ulong image, ulong sampler, float x, float y, float z) {
  global const ulong* size = OBJECT(LAUNCH, image)->image_size;
  bool normalised = sampler & CLK_NORMALIZED_COORDS_TRUE;
  bool outside = is_outside(x, size[0], normalised) | is_outside(y, size[1], normalised) | is_outside(z, size[2], normalised);
  if (RARELY(outside & (sampler & 0xe) == CLK_ADDRESS_NONE)) {
    __glasscl_check_report(LAUNCH, COORDINATE, site, image, (ulong)as_uint(y) << 32 | as_uint(x), as_uint(z), position);
  }
}

// Copies `unset` bits, where null stands for memory that is all set. If the target is an output, gives the index of
// the first byte that should have had a value, and counts the copy as set. Otherwise gives `bytes`.
CALLED ulong __glasscl_check_move_unset(global const Object* target, ulong offset, uchar* to, const uchar* from,
                                        ulong bytes) {
  ulong first = bytes, unset = 0;
  for (ulong index = bytes; from && target->required && index-- > 0;) {
    if (!from[index]) continue;
    unset++;
    if (target->required[(offset + index) % target->element]) first = index;
  }
  if (unset == bytes && first == bytes) first = 0;
  if (to && from && first == bytes) __builtin_memmove(to, from, bytes);
  else if (to) __builtin_memset(to, 0, bytes);
  return first;
}

void __glasscl_check_copy_unset(ulong position, ulong site, ulong target, ulong offset, uchar* to, const uchar* from,
                                ulong bytes, ulong origin) {
  ulong first = __glasscl_check_move_unset(OBJECT(LAUNCH, target), offset, to, from, bytes);
  __glasscl_check_use(position, site, first < bytes, origin + first);
}
