/*
 * The memory that a host program and its glasscl process share, at the same address in both. A host thread puts the
 * raw arguments of an OpenCL call in a channel. The answer is a list of functions for that thread to call, which is
 * how glasscl reads and writes the host's memory and runs its callbacks. src/driver/link/layout.ts has the offsets.
 */
#include "wait.h"

enum { CHANNELS = 256, MOST_ARGUMENTS = 14, MOST_HINTS = 4, HINT_BYTES = 256, MOST_ACTIONS = 16, WILL_ACTIONS = 8192 };

/* Two threads of the stub's own wait on the first channels: one to copy memory, and one to run callbacks. */
enum { MOVER, NOTIFIER, FIRST_CALLER };

enum { FREE, WORKING, ASKING, HEARD };

typedef uint64_t Word;

/* The function's result replaces the first argument. */
typedef struct {
  Word (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word);
  Word arguments[9];
} Action;

/* Memory that the call is sure to want, sent along to save a round trip. */
typedef struct {
  Word address, bytes;
} Hint;

typedef struct {
  _Alignas(65536) Bell answered;
  _Atomic uint32_t state;
  uint32_t entry, hint_count, action_count, finished;
  Word result, arguments[MOST_ARGUMENTS];
  Hint hints[MOST_HINTS];
  char hinted[MOST_HINTS][HINT_BYTES];
  Action actions[MOST_ACTIONS];
  _Alignas(4096) char data[];
} Channel;

typedef struct {
  Bell asked;
  _Atomic uint32_t channels_used, host_gone;
  /* Set by glasscl if a tool is watching, so that the host waits at its exit for the tool to finish. */
  uint32_t watched;
  /* Addresses in the host. */
  const void *dispatch, *copy, *string_length, *current_folder, *print;
  Channel channels[CHANNELS];
  /* What the notifier does if glasscl dies: the callbacks that the host would otherwise await for ever. */
  Action will[WILL_ACTIONS];
} Shared;

/* The descriptors that the glasscl process starts with. Nothing is sent on the lifeline: it only closes. */
enum { LIFELINE_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };
