/* The glasscl process's side of channel.h: the waiting that JavaScript cannot do. */
#define _GNU_SOURCE
#include "channel.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>

enum { NOBODY = -1, HOST_GONE = -2, POSTS = -3, CARRIED = -4 };

static Shared *shared;

/* SIGINT stops a running kernel. It is repeated because another may have been just about to start. */
static void *watch_host(void *unused) {
  for (char byte; read(LIFELINE_DESCRIPTOR, &byte, 1) < 0 && errno == EINTR;) continue;
  shared->host_gone = true;
  ring(&shared->asked);
  for (;; usleep(50000)) kill(getpid(), SIGINT);
}

/* A thread that runs a long launch in the place of the one that answers calls. */
static struct {
  Bell given;
  void (*run)(void *), *job;
  _Atomic bool done;
} carrier;

static void *carry(void *unused) {
  for (uint32_t seen = 0;; seen++) {
    while (carrier.given.count == seen) sleep_for_bell(&carrier.given, seen, NULL);
    carrier.run(carrier.job);
    carrier.done = true;
    ring(&shared->asked);
  }
}

void glasscl_carry(void (*run)(void *), void *job) {
  carrier.run = run, carrier.job = job;
  ring(&carrier.given);
}

int glasscl_listen(Shared *memory) {
  shared = memory;
  pthread_t thread;
  return pthread_create(&thread, NULL, watch_host, NULL) || pthread_create(&thread, NULL, carry, NULL);
}

static bool hear(int index) {
  _Atomic uint32_t *state = &shared->channels[index].state;
  return *state == ASKING && (*state = HEARD);
}

/*
 * Gives the next channel that is asking, in turn, or else other news. The posts up to `taken` are done with. It spins
 * for `patience` nanoseconds, then sleeps if it may.
 */
int glasscl_next(uint32_t taken, uint64_t patience, bool may_sleep) {
  static uint32_t last;
  atomic_store_explicit(&shared->taken, taken, memory_order_release);
  for (uint32_t seen = shared->asked.count; !shared->host_gone; seen = shared->asked.count) {
    uint32_t used = shared->channels_used;
    if (carrier.done && atomic_exchange(&carrier.done, false)) return CARRIED;
    for (uint32_t turn = 0; turn < used; turn++)
      if ((last = (last + 1) % used) != MOVER && hear(last)) return last;
    if (shared->posted != taken) return POSTS;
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
