/* The functions of NVIDIA's driver API that hloopt calls, with the signatures of its documentation.

   Work is done at once, but shows as late as it may: a copy to the host lands, and a kernel's fault
   is reported, only when the stream is waited for. Unlike a GPU, it can be used after a fault. */

#include "machine.h"

/* What tests set and read. */
struct {
  const Kernel *(*decode)(const char *text, char *log, size_t room);
  int64_t capacity, allocated; /* In bytes. */
  int64_t live;                /* Allocations and modules. */
  int64_t status;
  char failing[64], log[1 << 16];
} controls;

typedef struct Download { struct Download *next; void *target; size_t size; char data[]; } Download;

static char context, stream;
static __thread void *contexts[16];
static __thread int depth;
static Download *downloads, **downloads_end = &downloads;
static int pending_fault;

#define LOG(...) do { size_t used = strlen(controls.log); \
  snprintf(controls.log + used, sizeof controls.log - used, __VA_ARGS__); } while (0)
#define MAY_FAIL() if (!strcmp(controls.failing, __func__)) return controls.status
#define ENTER() LOG("\n%s", __func__); MAY_FAIL()
#define IN_CONTEXT() ENTER(); if (contexts[depth] != &context) return INVALID_CONTEXT
#define ON_STREAM() IN_CONTEXT(); if (on != &stream) return INVALID_HANDLE

int cuGetErrorName(int status, const char **name) {
#define NAME(code) case code: *name = "CUDA_ERROR_" #code; return 0
  switch (status) {
    NAME(INVALID_VALUE); NAME(OUT_OF_MEMORY); NAME(NO_DEVICE); NAME(INVALID_CONTEXT);
    NAME(INVALID_PTX); NAME(INVALID_HANDLE); NAME(NOT_FOUND); NAME(ILLEGAL_ADDRESS);
    NAME(MISALIGNED_ADDRESS); NAME(LAUNCH_FAILED); NAME(UNKNOWN);
  }
  *name = NULL;
  return INVALID_VALUE;
}

int cuInit(unsigned flags) { ENTER(); return flags ? INVALID_VALUE : 0; }
int cuDeviceGet(int *device, int ordinal) { ENTER(); *device = 7 + ordinal; return 0; }

int cuDevicePrimaryCtxRetain(void **made, int device) {
  ENTER();
  *made = &context;
  return device == 7 ? 0 : INVALID_VALUE;
}

int cuCtxGetCurrent(void **current) { *current = contexts[depth]; return 0; }

int cuCtxPushCurrent_v2(void *chosen) {
  MAY_FAIL();
  if (depth == 15) return INVALID_VALUE;
  contexts[++depth] = chosen;
  return 0;
}

int cuCtxPopCurrent_v2(void **popped) {
  if (!depth) return INVALID_CONTEXT;
  if (popped) *popped = contexts[depth];
  depth--;
  MAY_FAIL();
  return 0;
}

int cuStreamCreate(void **made, unsigned flags) { IN_CONTEXT(); *made = &stream; return flags > 1; }

static int finish(void) {
  for (Download *done; (done = downloads); free(done)) {
    memcpy(done->target, done->data, done->size);
    downloads = done->next;
  }
  downloads_end = &downloads;
  int status = pending_fault;
  pending_fault = 0;
  return status;
}

int cuCtxSynchronize(void) { IN_CONTEXT(); return finish(); }

int cuStreamSynchronize(void *on) {
  int status = finish(); /* Even if it is to fail, since the targets may then be freed. */
  ON_STREAM();
  return status;
}

int cuMemAlloc_v2(Word *address, size_t size) {
  IN_CONTEXT();
  LOG(" %zu", size);
  if (!size) return INVALID_VALUE;
  if (controls.allocated + size > controls.capacity) return OUT_OF_MEMORY;
  *address = allocate(size);
  controls.allocated += size, controls.live++;
  return 0;
}

int cuMemFree_v2(Word address) {
  IN_CONTEXT();
  Word size = release(address);
  if (!size) return INVALID_VALUE;
  controls.allocated -= size, controls.live--;
  return 0;
}

int cuMemcpyHtoDAsync_v2(Word target, const void *source, size_t size, void *on) {
  ON_STREAM();
  LOG(" %zu", size);
  if (!global_bytes(target, size)) return INVALID_VALUE;
  memcpy(global_bytes(target, size), source, size);
  return 0;
}

int cuMemcpyDtoHAsync_v2(void *target, Word source, size_t size, void *on) {
  ON_STREAM();
  LOG(" %zu", size);
  if (!global_bytes(source, size)) return INVALID_VALUE;
  Download *download = *downloads_end = malloc(sizeof(Download) + size);
  *download = (Download){.target = target, .size = size};
  memcpy(download->data, global_bytes(source, size), size);
  downloads_end = &download->next;
  return 0;
}

int cuModuleLoadDataEx(const Kernel **module, const char *image, unsigned count, int *options, void **values) {
  enum { ERROR_LOG_BUFFER = 5, ERROR_LOG_BUFFER_SIZE_BYTES = 6 };
  IN_CONTEXT();
  char *log = NULL;
  size_t room = 0;
  for (unsigned at = 0; at < count; at++) {
    if (options[at] == ERROR_LOG_BUFFER) log = values[at];
    else if (options[at] == ERROR_LOG_BUFFER_SIZE_BYTES) room = (size_t)values[at];
    else return INVALID_VALUE;
  }
  if (!(*module = controls.decode(image, log, room))) return INVALID_PTX;
  controls.live++;
  return 0;
}

int cuModuleUnload(const Kernel *module) { IN_CONTEXT(); controls.live--; return 0; }

int cuModuleGetFunction(const Kernel **function, const Kernel *module, const char *name) {
  IN_CONTEXT();
  for (*function = module; (*function)->name; ++*function)
    if (!strcmp((*function)->name, name)) return 0;
  return NOT_FOUND;
}

int cuLaunchKernel(const Kernel *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                   unsigned bz, unsigned shared, void *on, void **parameters, void **extra) {
  ON_STREAM();
  LOG(" %ux%ux%u %ux%ux%u", gx, gy, gz, bx, by, bz);
  Word threads = (Word)bx * by * bz;
  if (!gx || !gy || !gz || gx >> 31 || gy > 65535 || gz > 65535) return INVALID_VALUE;
  if (!threads || threads > MOST_THREADS || bz > 64 || shared || extra) return INVALID_VALUE;
  if (!pending_fault) pending_fault = launch(function, (unsigned[]){gx, gy, gz, bx, by, bz}, parameters);
  return 0;
}
