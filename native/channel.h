/*
 * The memory that a host program and its glasscl process share, at the same address in both. A host thread puts the
 * raw arguments of an OpenCL call in a channel. The answer is a list of functions for that thread to call, which is
 * how glasscl reads and writes the host's memory and runs its callbacks. A call that is known to succeed is posted
 * instead, and gets no answer. src/driver/link/layout.ts has the offsets.
 */
#include "wait.h"

enum { CHANNELS = 256, MOST_ACTIONS = 16, WILL_ACTIONS = 8192, POST_BYTES = 1 << 18, SPARES = 2048 };
enum { MOST_ARGUMENTS = 14, MOST_HINTS = 4, HINT_BYTES = 256, HANDLES_AT = 32 << 20, HANDLES_BYTES = 95 << 20 };

/* Two threads of the stub's own wait on the first channels: one to copy memory, and one to run callbacks. */
enum { MOVER, NOTIFIER, FIRST_CALLER };

enum { FREE, WORKING, ASKING, HEARD };

typedef uint64_t Word;

/* What the host knows as an object. */
typedef struct {
  _Alignas(32) const void *dispatch;
  /* Never used again. glasscl changes it to withdraw the permits that name the object. */
  Word serial;
  /* The host's own count, with posted calls. */
  _Atomic uint32_t references;
  /* Objects of one kin can stand in for one another in a list or as a value. It is at least 2. */
  uint32_t kin;
} Handle;

/* The function's result replaces the first argument. */
typedef struct {
  Word (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word);
  Word arguments[9];
} Action;

typedef struct {
  uint8_t entry, argument_count;
  uint16_t bytes;
  /* If a posted call makes an object: the offset of the spare handle that it took, and when. */
  uint32_t made;
  Word time;
  /* The arguments, and then hints: the address, size and contents of memory that the call is sure to want. */
  Word words[MOST_ARGUMENTS + MOST_HINTS * (2 + HINT_BYTES / 8)];
} Request;

typedef struct {
  _Alignas(65536) Bell answered;
  _Atomic uint32_t state;
  uint8_t action_count, finished;
  /* The call would have been posted if there had been room. */
  bool overflowed;
  /* Not 0 if calls like this one may be posted. It is the kin of what they make. */
  uint32_t permit;
  Word result;
  Request request;
  Action actions[MOST_ACTIONS];
  _Alignas(4096) char data[];
} Channel;

typedef struct {
  Bell asked;
  /* `posted` and `taken` count bytes, and wrap. A request that might not fit at the end of `posts` goes at its start. */
  _Atomic uint32_t channels_used, host_gone, posted;
  /* Set by glasscl if a tool is watching, so that the host waits at its exit for the tool to finish. */
  uint32_t watched;
  _Alignas(64) _Atomic uint32_t taken;
  /* Addresses in the host. */
  _Alignas(64) const void *dispatch;
  const void *copy, *string_length, *current_folder, *print;
  /* The stub takes these in order, and leaves 0. */
  _Alignas(4096) _Atomic uint32_t spares[SPARES];
  Channel channels[CHANNELS];
  char posts[POST_BYTES];
  /* What the notifier does if glasscl dies: the callbacks that the host would otherwise await for ever. */
  Action will[WILL_ACTIONS];
} Shared;

/* The descriptors that the glasscl process starts with. Nothing is sent on the lifeline: it only closes. */
enum { LIFELINE_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };
