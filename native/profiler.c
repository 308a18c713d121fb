/*
 * What the profiler needs on the threads that run kernels: a timer's signal that notes where a thread is, and the
 * functions that instrumented code calls. src/tools/profile/recorder.ts owns the memory, and has the same layouts.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SIGNAL_SAMPLE (SIGRTMIN + 8)

typedef struct {
  uint64_t block, thread, item[3], active, start, end;
} Span;

typedef struct {
  /* Where a thread was, and the word on top of its stack. */
  struct {
    uint64_t counter, top;
  } *samples;
  uint64_t sample_capacity;
  _Atomic uint64_t samples_taken;
  _Atomic uint64_t *counts;
  /* Spans are kept until there are `span_limit`, and after that until their block has `least_each`. */
  Span *spans;
  uint64_t span_capacity, span_limit, least_each;
  _Atomic uint64_t *spans_of_block;
  _Atomic uint64_t spans_used;
} Recorder;

/* A signal may still be on its way when its timer has gone, so it cannot carry this pointer. */
static Recorder *_Atomic attached;
static _Atomic uint32_t handlers_running;
static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

static void on_sample(int number, siginfo_t *info, void *opaque) {
  handlers_running++;
  Recorder *recorder = attached;
  if (recorder && recorder->sample_capacity) {
    greg_t *registers = ((ucontext_t *)opaque)->uc_mcontext.gregs;
    uint64_t index = recorder->samples_taken++;
    /* Once there is no room, a sample replaces another by lot, and each has the same chance to stay. */
    if (index >= recorder->sample_capacity) index = (index * 0x9e3779b97f4a7c15 >> 16) % (index + 1);
    if (index < recorder->sample_capacity) {
      recorder->samples[index].counter = registers[REG_RIP];
      recorder->samples[index].top = *(uint64_t *)registers[REG_RSP];
    }
  }
  handlers_running--;
}

void glasscl_attach(Recorder *recorder) {
  pthread_mutex_lock(&one_at_a_time);
  struct sigaction action = {.sa_sigaction = on_sample, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigfillset(&action.sa_mask);
  sigaction(SIGNAL_SAMPLE, &action, NULL);
  attached = recorder;
}

/* Once this returns, no handler touches the recorder. */
void glasscl_detach(void) {
  attached = NULL;
  while (handlers_running) continue;
  pthread_mutex_unlock(&one_at_a_time);
}

/* Clocks of CPU time tick only with the scheduler, which is too coarse. Thread 0 is the caller. Gives -1 on failure. */
intptr_t glasscl_start_timer(pid_t thread, long first, long period) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL_SAMPLE};
  event._sigev_un._tid = thread ? thread : gettid();
  timer_t timer;
  if (timer_create(CLOCK_MONOTONIC, &event, &timer)) return -1;
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = first, .it_interval.tv_nsec = period}, 0);
  return (intptr_t)timer;
}

void glasscl_stop_timer(timer_t timer) { timer_delete(timer); }

void glasscl_add_counts(const uint64_t *counts, uint64_t length) {
  for (uint64_t i = 0; i < length; i++)
    if (counts[i]) attached->counts[i] += counts[i];
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static _Thread_local Span *open_span;
static _Thread_local pid_t this_thread;

void __glasscl_probe_begin(uint32_t block, uint64_t x, uint64_t y, uint64_t z, uint32_t active, uint32_t lanes) {
  Recorder *recorder = attached;
  open_span = NULL;
  if (recorder->spans_used >= recorder->span_limit && recorder->spans_of_block[block] >= recorder->least_each) return;
  recorder->spans_of_block[block]++;
  uint64_t index = recorder->spans_used++;
  if (index >= recorder->span_capacity) return;
  if (!this_thread) this_thread = gettid();
  open_span = &recorder->spans[index];
  *open_span = (Span){block, this_thread, {x, y, z}, active};
  open_span->start = now();
}

void __glasscl_probe_end(uint32_t active, uint32_t lanes) {
  if (open_span) open_span->end = now();
}
