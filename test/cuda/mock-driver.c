/*
 * A stand-in for libcuda.so.1, with one sm_90 GPU. It is as strict as cuda.h says the real one may be, and hands each
 * launch to simulator.js, which runs beside the caller as a GPU would.
 *
 * MOCK_CUDA_LOG names a file for a line about each copy, load and launch. MOCK_CUDA_FAIL is `FUNCTION STATUS`.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT = 201, NOT_FOUND = 500, NOT_READY = 600, FAULT = 700 };

/* No address on the device is one that the host has. */
#define BASE 0x700000000ull
#define MEMORY_BYTES (1ull << 31)
#define SHARED_BYTES (100 * 1024)

typedef struct {
  char *ptx, *entry;
  unsigned dynamic_bytes;
} Module;

static struct { uint64_t start, end; } blocks[4096];
static int block_count, launches_pending, fault, results;
static _Thread_local int has_context;
static char *memory;
static FILE *requests;

static int injected(const char *function) {
  const char *failure = getenv("MOCK_CUDA_FAIL");
  return failure && !strncmp(failure, function, strlen(function)) ? atoi(strchr(failure, ' ')) : SUCCESS;
}

static void note(const char *event, uint64_t amount) {
  FILE *log = getenv("MOCK_CUDA_LOG") ? fopen(getenv("MOCK_CUDA_LOG"), "a") : NULL;
  if (log) fprintf(log, "%s %lu\n", event, amount), fclose(log);
}

static int await_launches(int milliseconds) {
  for (char faulted = 1; launches_pending; launches_pending--) {
    if (poll(&(struct pollfd){results, POLLIN}, 1, milliseconds) < 1) return NOT_READY;
    if (read(results, &faulted, 1) < 1 || faulted) fault = FAULT;
  }
  return fault;
}

#define TRY(status) for (int failure = (status); failure;) return failure
#define IN_CONTEXT() TRY(injected(__func__) ?: !has_context ? INVALID_CONTEXT : fault)
#define IN_ORDER() IN_CONTEXT(); TRY(await_launches(-1))

static int check_range(uint64_t address, size_t bytes) {
  for (int i = 0; i < block_count; i++)
    if (address >= blocks[i].start && address + bytes <= blocks[i].end) return SUCCESS;
  return INVALID_VALUE;
}

int cuInit(unsigned flags) {
  TRY(injected(__func__));
  if (memory) return SUCCESS;
  int file = memfd_create("device", 0), down[2], up[2];
  if (flags || ftruncate(file, MEMORY_BYTES) || pipe2(down, O_CLOEXEC) || pipe2(up, O_CLOEXEC)) return INVALID_VALUE;
  memory = mmap(0, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (fork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(down[0], 0), dup2(up[1], 1), fcntl(2, F_SETFD, 0), dup2(file, 3);
    _exit(execl(NODE, NODE, SIMULATOR, NULL));
  }
  close(down[0]), close(up[1]);
  requests = fdopen(down[1], "w"), results = up[0];
  return SUCCESS;
}

int cuGetErrorName(int status, const char **name) {
  *name = status == FAULT ? "CUDA_ERROR_ILLEGAL_ADDRESS" : status == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
  return *name ? SUCCESS : INVALID_VALUE;
}

int cuGetErrorString(int status, const char **text) {
  *text = status == FAULT ? "an illegal memory access" : status == OUT_OF_MEMORY ? "out of memory" : NULL;
  return *text ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGet(int *device, int ordinal) { return *device = 7, ordinal ? INVALID_VALUE : SUCCESS; }
int cuDeviceGetName(char *name, int room, int device) { return snprintf(name, room, "Mock GPU"), device != 7; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = MEMORY_BYTES, device != 7; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = blocks, device != 7; }
int cuCtxSetCurrent(void *context) { return !(has_context = context == blocks); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  static const int values[] = {[13] = 1500000, [16] = 4, [38] = 1 << 20, [75] = 9, [76] = 0, [97] = SHARED_BYTES};
  return *value = values[attribute], device != 7;
}

int cuModuleLoadDataEx(Module **module, const char *ptx, unsigned count, int *options, void **values) {
  for (unsigned i = 0; i < count; i++)
    if (options[i] == 5 && injected(__func__)) strcpy(values[i], "what the assembler said");
  IN_CONTEXT();
  note("load", strlen(ptx));
  *module = calloc(1, sizeof(Module));
  (*module)->ptx = strdup(ptx);
  return SUCCESS;
}

int cuModuleGetFunction(Module **function, Module *module, const char *name) {
  IN_CONTEXT();
  char heading[256];
  snprintf(heading, sizeof heading, ".entry %s(", name);
  *function = module;
  return (module->entry = strstr(module->ptx, heading)) ? SUCCESS : NOT_FOUND;
}

int cuModuleUnload(Module *module) {
  IN_ORDER();
  return free(module->ptx), free(module), SUCCESS;
}

int cuFuncSetAttribute(Module *function, int attribute, int value) {
  IN_CONTEXT();
  return function->dynamic_bytes = value, attribute != 8 || value > SHARED_BYTES;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  IN_CONTEXT();
  *address = ((block_count ? blocks[block_count - 1].end : BASE) + 512) & -256;
  if (*address + bytes > BASE + MEMORY_BYTES || block_count == 4096) return OUT_OF_MEMORY;
  memset(memory + (*address - BASE), 0xcd, bytes < 65536 ? bytes : 65536);
  blocks[block_count].start = *address, blocks[block_count++].end = *address + bytes;
  return bytes ? SUCCESS : INVALID_VALUE;
}

int cuMemFree_v2(uint64_t address) {
  IN_ORDER();
  for (int i = 0; i < block_count; i++)
    if (blocks[i].start == address) return note("free", blocks[i].end - address), blocks[i].start = -1, SUCCESS;
  return INVALID_VALUE;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) {
  IN_ORDER();
  TRY(check_range(to, bytes));
  return note("upload", bytes), memcpy(memory + (to - BASE), from, bytes), SUCCESS;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
  IN_ORDER();
  TRY(check_range(from, bytes));
  return note("download", bytes), memcpy(to, memory + (from - BASE), bytes), SUCCESS;
}

int cuMemsetD8_v2(uint64_t to, unsigned char byte, size_t bytes) {
  IN_ORDER();
  TRY(check_range(to, bytes));
  return memset(memory + (to - BASE), byte, bytes), SUCCESS;
}

int cuLaunchKernel(Module *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned dynamic_bytes, void *stream, unsigned char **parameters, void **extra) {
  IN_CONTEXT();
  if (!gx || !gy || !gz || gy > 65535 || gz > 65535 || bx * by * bz > 1024 || bz > 64) return INVALID_VALUE;
  if (stream || extra || dynamic_bytes > (function->dynamic_bytes ?: 48 * 1024)) return INVALID_VALUE;
  note("launch", (uint64_t)gx * gy * gz);
  fprintf(requests, "{\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],\"dynamicBytes\":%u", gx, gy, gz, bx, by, bz, dynamic_bytes);
  fprintf(requests, ",\"blocks\":[[0,0]");
  for (int i = 0; i < block_count; i++) fprintf(requests, ",[%lu,%lu]", blocks[i].start, blocks[i].end);
  fprintf(requests, "],\"parameters\":\"");
  /* The driver knows each parameter's size from the PTX: `.param .u32 name` or `.param .align 8 .b8 name[144]`. */
  for (char *line = function->entry; line = strchr(line, '\n') + 1, *line != ')'; parameters++) {
    int bytes = line[9] == 'a' ? atoi(strchr(line, '[') + 1) : atoi(line + 10) / 8;
    for (int i = 0; i < bytes; i++) fprintf(requests, "%02x", (*parameters)[i]);
    fputc(' ', requests);
  }
  fprintf(requests, "\"}\n%s%c", function->ptx, 0);
  return fflush(requests), launches_pending++, SUCCESS;
}

int cuStreamQuery(void *stream) {
  IN_CONTEXT();
  /* A short wait leaves the simulator a core. */
  return await_launches(1);
}

int cuStreamSynchronize(void *stream) {
  IN_ORDER();
  return SUCCESS;
}
