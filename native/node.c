/* What glasscl needs from Node that JavaScript cannot ask for. src/support/node-addon.ts describes each function. */
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* Node-API is a stable ABI, so its headers need not be installed. */
typedef void *Handle;
typedef Handle Function(Handle env, Handle call);
int napi_get_cb_info(Handle env, Handle call, size_t *count, Handle *values, Handle *receiver, void **data);
int napi_get_value_int64(Handle env, Handle value, int64_t *result);
int napi_create_int64(Handle env, int64_t value, Handle *result);
int napi_create_function(Handle env, const char *name, size_t, Function *, void *data, Handle *result);
int napi_set_named_property(Handle env, Handle object, const char *name, Handle value);
int napi_create_external_arraybuffer(Handle env, void *, size_t, void (*)(Handle, void *, void *), void *, Handle *);
int napi_add_env_cleanup_hook(Handle env, void (*)(void *), void *);
int napi_remove_env_cleanup_hook(Handle env, void (*)(void *), void *);

static Handle argument(Handle env, Handle call, size_t index) {
  Handle values[4];
  napi_get_cb_info(env, call, &(size_t){4}, values, NULL, NULL);
  return values[index];
}

static int64_t number(Handle env, Handle call, size_t index) {
  int64_t value = 0;
  napi_get_value_int64(env, argument(env, call, index), &value);
  return value;
}

/* A std::shared_ptr<v8::BackingStore>, in the layout that libstdc++ keeps for good. */
typedef struct Counts {
  struct { void (*destructors[2])(), (*dispose)(struct Counts *), (*destroy)(struct Counts *); } *methods;
  _Atomic int owners, observers;
} Counts;
typedef struct { void *store; Counts *counts; } Store;

/* v8::ArrayBuffer::GetBackingStore, to which a handle of Node-API is `this`. */
void get_backing_store(Store *result, Handle buffer) __asm__("_ZN2v811ArrayBuffer15GetBackingStoreEv");

static void drop_store(void *held) {
  Counts *counts = ((Store *)held)->counts;
  free(held);
  if (!counts || --counts->owners > 0) return;
  counts->methods->dispose(counts);
  if (--counts->observers == 0) counts->methods->destroy(counts);
}

static Handle hold(Handle env, Handle call) {
  Handle result;
  Store *held = malloc(sizeof *held);
  get_backing_store(held, argument(env, call, 0));
  napi_add_env_cleanup_hook(env, drop_store, held);
  napi_create_int64(env, (int64_t)held, &result);
  return result;
}

static Handle letGo(Handle env, Handle call) {
  Store *held = (Store *)number(env, call, 0);
  napi_remove_env_cleanup_hook(env, drop_store, held);
  drop_store(held);
  return NULL;
}

typedef struct { void *start; size_t length; } Mapping;

static void unmap(Handle env, void *data, void *mapping) {
  munmap(((Mapping *)mapping)->start, ((Mapping *)mapping)->length);
  free(mapping);
}

static Handle ownMapping(Handle env, Handle call) {
  Handle result = NULL;
  Mapping *mapping = malloc(sizeof *mapping);
  *mapping = (Mapping){(void *)number(env, call, 2), number(env, call, 3)};
  napi_create_external_arraybuffer(env, (void *)number(env, call, 0), number(env, call, 1), unmap, mapping, &result);
  return result;
}

void glasscl_end_child(pid_t child) {
  if (waitpid(child, NULL, WNOHANG) == 0 && kill(child, SIGKILL) == 0) waitpid(child, NULL, 0);
}

Handle napi_register_module_v1(Handle env, Handle exports) {
  Handle function;
#define EXPORT(name) \
  napi_create_function(env, NULL, 0, name, NULL, &function), napi_set_named_property(env, exports, #name, function)
  EXPORT(hold), EXPORT(letGo), EXPORT(ownMapping);
  return exports;
}
