/*
 * How one thread waits for another: watch for a moment, yield for a short while, then sleep on a futex. Pure spinning
 * wastes a whole time slice when the awaited thread needs this core, and a futex takes up to 50 microseconds to wake.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND 1000ull
#define MILLISECOND 1000000ull
#define SECOND 1000000000ull

/* A counter that can be waited on, also across processes. */
typedef struct {
  _Atomic uint32_t count, sleepers;
} Bell;

static inline uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static inline uint64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

static inline void ring(Bell *bell) {
  bell->count++;
  if (bell->sleepers) syscall(SYS_futex, &bell->count, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Whether the bell rang within `patience` nanoseconds of spinning. */
static inline bool spin_for_bell(Bell *bell, uint32_t seen, uint64_t patience) {
  /*
   * A bell that rang during a slow yield shows that others want this core. A sleeper gets it back sooner than a spinner
   * does, so spinning is off for a while, and for longer each time that they are found to be still there.
   */
  static _Thread_local uint64_t crowded_until, crowded_for;
  for (uint64_t start = now(), time = start; bell->count == seen;) {
    if (time - start >= patience) return false;
    if (time - start >= 4 * MICROSECOND) {
      if (time < crowded_until) return false;
      sched_yield();
    }
    uint64_t before = time;
    time = now();
    if (time - before <= MILLISECOND || bell->count == seen) continue;
    if (time > crowded_until + crowded_for + 8 * MILLISECOND) crowded_for = 2 * MILLISECOND;
    else if (crowded_for < 100 * MILLISECOND) crowded_for *= 4;
    crowded_until = time + crowded_for;
  }
  return true;
}

/* Sleeps until the bell's count is no longer `seen`, a signal arrives or `limit` (which may be null) has passed. */
static inline void sleep_for_bell(Bell *bell, uint32_t seen, const struct timespec *limit) {
  bell->sleepers++;
  syscall(SYS_futex, &bell->count, FUTEX_WAIT, seen, limit, NULL, 0);
  bell->sleepers--;
}
