/* The glasscl process's side of channel.h: the waiting that JavaScript cannot do. */
#define _GNU_SOURCE
#include "channel.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>

enum { NOBODY = -1, HOST_GONE = -2 };

static Shared *shared;

/* SIGINT stops a running kernel. It is repeated because another may have been just about to start. */
static void *watch_host(void *unused) {
  for (char byte; read(LIFELINE_DESCRIPTOR, &byte, 1) < 0 && errno == EINTR;) continue;
  shared->host_gone = true;
  ring(&shared->asked);
  for (;; usleep(50000)) kill(getpid(), SIGINT);
}

int glasscl_listen(Shared *memory) {
  shared = memory;
  pthread_t thread;
  return pthread_create(&thread, NULL, watch_host, NULL);
}

static bool hear(int index) {
  _Atomic uint32_t *state = &shared->channels[index].state;
  return *state == ASKING && (*state = HEARD);
}

/* Gives the next channel that is asking, in turn. It spins for `patience` nanoseconds, then sleeps if it may. */
int glasscl_next(uint64_t patience, bool may_sleep) {
  static uint32_t last;
  while (!shared->host_gone) {
    uint32_t seen = shared->asked.count, used = shared->channels_used;
    for (uint32_t turn = 0; turn < used; turn++)
      if ((last = (last + 1) % used) != MOVER && hear(last)) return last;
    if (spin_for_bell(&shared->asked, seen, patience)) continue;
    if (!may_sleep) return NOBODY;
    if (!shared->host_gone) sleep_for_bell(&shared->asked, seen, NULL);
  }
  return HOST_GONE;
}

/* Waits for one channel's thread to ask again. Gives false if the host has gone. */
bool glasscl_await(int index) {
  for (uint32_t seen = shared->asked.count; !shared->host_gone; seen = shared->asked.count) {
    if (hear(index) || shared->channels[index].state == HEARD) return true;
    if (!spin_for_bell(&shared->asked, seen, 200 * MICROSECOND)) sleep_for_bell(&shared->asked, seen, NULL);
  }
  return false;
}

void glasscl_answer(int index) {
  shared->channels[index].state = WORKING;
  ring(&shared->channels[index].answered);
}
