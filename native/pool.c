/*
 * The thread pool. A launch is a range of units. Each thread owns an equal share of it, takes chunks from its front,
 * and then helps with the others' shares, so the caller never waits for a worker that has not turned up.
 *
 * Kernels run on a stack of our own. A signal handler abandons one by sending its thread back to `run_guarded`.
 */
#define _GNU_SOURCE
#include "wait.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MAX_THREADS = 1024, STACK_BYTES = 64 << 20, GUARD_BYTES = 64 << 20, SIGNAL_STACK_BYTES = 64 << 10 };
enum { KEPT_SCRATCH_BYTES = 128 << 20 };
#define SIGNAL_STOP (SIGRTMIN + 7)

/* src/runtime/cpu/pool.ts has the same two lists. */
enum { DONE, BAD_ADDRESS, STACK_OVERFLOW, TRAP, TIMED_OUT, INTERRUPTED, ABORTED, NO_MEMORY };
typedef void Entry(const void *launch, const void *arguments, void *scratch, uint64_t begin, uint64_t end);
typedef struct {
  Entry *entry;
  const void *launch, *arguments;
  uint64_t scratch_bytes, units, threads, timeout, expect_short, interruptible, count_cpu_time, bracketed;
  void *worker;
  _Atomic uint64_t status, threads_used, work_time;
  uint64_t elapsed, fault_address, fault_pc, fault_caller;
} Job;

/* A thread that runs kernels. Runners are reused and never freed, so a signal handler may walk their list. */
typedef struct Runner {
  struct Runner *next;
  _Atomic pid_t thread;
  Job *_Atomic job;
  _Atomic bool in_kernel, interrupted;
  bool opened;
  volatile bool watching;
  timer_t watch;
  char *stack, *scratch;
  uint64_t scratch_bytes;
  jmp_buf escape;
} Runner;

static Runner *_Atomic runners;
static pthread_key_t runner_key;
static struct sigaction previous_actions[NSIG];

/* One launch at a time has the workers. */
static struct {
  _Atomic bool taken;
  uint64_t workers, least_chunk;
  pthread_t threads[MAX_THREADS];
  /* The core that the workers keep off. */
  int reserved_core;
  _Alignas(64) Bell posted;
  Job *_Atomic job;
  _Alignas(64) _Atomic uint32_t inside;
  Bell left;
  struct {
    _Alignas(64) _Atomic uint64_t next;
    uint64_t end;
  } shares[MAX_THREADS];
} pool;

#if defined(__x86_64__)
#define PROGRAM_COUNTER(context) (context)->uc_mcontext.gregs[REG_RIP]
#define STACK_POINTER(context) (context)->uc_mcontext.gregs[REG_RSP]
/* Right for a leaf function, such as memcpy. */
#define RETURN_ADDRESS(context) *(uint64_t *)STACK_POINTER(context)
__attribute__((naked)) static void call_on_stack(Runner *runner, uint64_t index, void (*function)(), char *top) {
  __asm__("push %rbp; mov %rsp, %rbp; mov %rcx, %rsp; call *%rdx; leave; ret");
}
#endif

static char *map_after_guard(uint64_t guard_bytes, uint64_t bytes) {
  char *start = mmap(NULL, guard_bytes + bytes + 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return NULL;
  if (mprotect(start + guard_bytes, bytes, PROT_READ | PROT_WRITE) == 0) return start + guard_bytes;
  munmap(start, guard_bytes + bytes + 4096);
  return NULL;
}

static bool start_timer(Runner *runner, timer_t *timer, uint64_t reason, uint64_t delay) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGNAL_STOP, .sigev_value = {reason}};
  event._sigev_un._tid = runner->thread;
  if (timer_create(CLOCK_MONOTONIC, &event, timer)) return false;
  return !timer_settime(*timer, 0, &(struct itimerspec){.it_value = {delay / SECOND, delay % SECOND}}, NULL);
}

/*
 * Node waits for a worker's launch before it ends the worker, and runs none of its JavaScript that could stop it. So
 * while a worker has a launch, a timer asks Node whether the worker may go on, which only reads two flags.
 */
__attribute__((weak)) bool worker_may_go_on(void *worker) __asm__("_ZNK15node_napi_env__16can_call_into_jsEv");

static void watch_worker(Runner *runner) {
  runner->watching = true;
  if (!start_timer(runner, &runner->watch, ABORTED, 50 * MILLISECOND)) runner->watching = false;
}

static void stop_watching(Runner *runner) {
  if (runner->watching) timer_delete(runner->watch);
  runner->watching = false;
}

static void retire_runner(void *runner) {
  stop_watching(runner);
  ((Runner *)runner)->thread = 0;
}

static Runner *this_runner(void) {
  Runner *runner = pthread_getspecific(runner_key);
  if (runner) return runner;
  for (runner = runners; runner; runner = runner->next)
    if (atomic_compare_exchange_strong(&runner->thread, &(pid_t){0}, gettid())) break;
  if (!runner) {
    char *stack = map_after_guard(GUARD_BYTES, STACK_BYTES + SIGNAL_STACK_BYTES);
    if (!stack || !(runner = calloc(1, sizeof *runner))) return NULL;
    runner->stack = stack;
    runner->thread = gettid();
    runner->next = runners;
    while (!atomic_compare_exchange_weak(&runners, &runner->next, runner)) continue;
  }
  sigaltstack(&(stack_t){.ss_sp = runner->stack + STACK_BYTES, .ss_size = SIGNAL_STACK_BYTES}, NULL);
  pthread_setspecific(runner_key, runner);
  return runner;
}

/* Idle lanes point before local memory, as in a[id - step]. A masked load there is slow unless the page is present. */
enum { MARGIN_BYTES = 32 << 10 };

static bool reserve_scratch(Runner *runner, uint64_t bytes) {
  bool is_wasteful = runner->scratch_bytes > 2 * bytes + KEPT_SCRATCH_BYTES;
  if (runner->scratch && bytes <= runner->scratch_bytes && !is_wasteful) return true;
  if (runner->scratch) munmap(runner->scratch - MARGIN_BYTES - 4096, runner->scratch_bytes + MARGIN_BYTES + 2 * 4096);
  runner->scratch_bytes = (bytes | 0xfffff) + 1;
  char *margin = map_after_guard(4096, MARGIN_BYTES + runner->scratch_bytes);
  runner->scratch = margin ? margin + MARGIN_BYTES : NULL;
  if (!margin) return false;
  mprotect(margin, MARGIN_BYTES, PROT_READ);
  for (int at = 0; at < MARGIN_BYTES; at += 4096) (void)((volatile char *)margin)[at];
  return true;
}

/* Ends a launch that has no other outcome yet, and says whether this was the first reason. Safe in a signal handler. */
bool glasscl_stop(Job *job, uint64_t reason) {
  if (!atomic_compare_exchange_strong(&job->status, &(uint64_t){DONE}, reason)) return false;
  for (Runner *runner = runners; runner; runner = runner->next)
    if (runner->job == job) tgkill(getpid(), runner->thread, SIGNAL_STOP);
  return true;
}

static void escape(void) { _longjmp(((Runner *)pthread_getspecific(runner_key))->escape, 1); }

/* Returning from the handler, where a jump would not, restores the signal mask and the protection keys that V8 uses. */
static void abandon_kernel(Runner *runner, ucontext_t *context) {
  runner->in_kernel = false;
  PROGRAM_COUNTER(context) = (greg_t)escape;
  STACK_POINTER(context) = (greg_t)(runner->stack + STACK_BYTES - sizeof(void *));
}

static void pass_on(int number, siginfo_t *info, void *context) {
  struct sigaction *previous = &previous_actions[number];
  if (previous->sa_handler == SIG_DFL) {
    signal(number, SIG_DFL);
    raise(number);
  } else if (previous->sa_flags & SA_SIGINFO) previous->sa_sigaction(number, info, context);
  else if (previous->sa_handler != SIG_IGN) previous->sa_handler(number);
}

static void on_fault(int number, siginfo_t *info, void *opaque) {
  Runner *runner = pthread_getspecific(runner_key);
  if (!runner || !runner->in_kernel || info->si_code <= 0) return pass_on(number, info, opaque);
  ucontext_t *context = opaque;
  Job *job = runner->job;
  char *address = info->si_addr, *top = (char *)STACK_POINTER(context);
  bool overflow = top < runner->stack + 4096 && address < runner->stack;
  if (glasscl_stop(job, overflow ? STACK_OVERFLOW : number == SIGSEGV || number == SIGBUS ? BAD_ADDRESS : TRAP)) {
    job->fault_address = (uint64_t)address;
    job->fault_pc = PROGRAM_COUNTER(context);
    job->fault_caller = top >= runner->stack && top < runner->stack + STACK_BYTES ? RETURN_ADDRESS(context) : 0;
  }
  abandon_kernel(runner, context);
}

static void on_stop(int number, siginfo_t *info, void *opaque) {
  Runner *runner = pthread_getspecific(runner_key);
  Job *job = runner ? runner->job : NULL;
  int alarm = info->si_code == SI_TIMER ? info->si_value.sival_int : DONE;
  if (runner && alarm == ABORTED) stop_watching(runner);
  if (!job) return;
  if (alarm == ABORTED && job->worker && worker_may_go_on(job->worker)) watch_worker(runner);
  else if (alarm == TIMED_OUT || (alarm == ABORTED && job->worker)) glasscl_stop(job, alarm);
  if (atomic_exchange(&runner->interrupted, false) && job->interruptible) glasscl_stop(job, INTERRUPTED);
  if (job->status == DONE || !runner->in_kernel) return;
  if (!job->fault_pc && job->status >= TIMED_OUT) job->fault_pc = PROGRAM_COUNTER((ucontext_t *)opaque);
  abandon_kernel(runner, opaque);
}

static void on_interrupt(int number, siginfo_t *info, void *context) {
  for (Runner *runner = runners; runner; runner = runner->next) {
    if (!runner->job) continue;
    runner->interrupted = true;
    tgkill(getpid(), runner->thread, SIGNAL_STOP);
  }
  pass_on(number, info, context);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART}, previous;
  sigaction(number, NULL, &previous);
  if (previous.sa_sigaction == handler) return;
  previous_actions[number] = previous;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, NULL);
}

/* Node replaces the handler whenever a program gains its first listener. */
void glasscl_catch_interrupts(void) { handle(SIGINT, on_interrupt); }

__attribute__((constructor)) static void start(void) {
  pthread_key_create(&runner_key, retire_runner);
  int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
  for (unsigned i = 0; i < sizeof faults / sizeof *faults; i++) handle(faults[i], on_fault);
  handle(SIGNAL_STOP, on_stop);
}

static void call_entry(Runner *runner, uint64_t begin, uint64_t end) {
  Job *job = runner->job;
  runner->in_kernel = true;
  if (job->status == DONE) job->entry(job->launch, job->arguments, runner->scratch, begin, end);
  atomic_store_explicit(&runner->in_kernel, false, memory_order_release);
}

/* BRACKETS in src/opencl/artifact.ts. */
enum { OPEN = 1, CLOSE = 2 };

static void run_units(Runner *runner, uint64_t begin, uint64_t end) {
  if (runner->job->bracketed && !runner->opened) {
    runner->opened = true;
    call_entry(runner, OPEN, 0);
  }
  call_entry(runner, begin, end);
}

static void close_bracket(Runner *runner, uint64_t unused) { call_entry(runner, CLOSE, 0); }

/* Chunks shrink as a share runs out, so that threads finish together even when units differ in cost. */
static void run_shares(Runner *runner, uint64_t index) {
  Job *job = runner->job;
  bool worked = false;
  for (uint64_t turn = 0; turn < job->threads; turn++) {
    __auto_type share = &pool.shares[(index + turn) % job->threads];
    for (uint64_t begin = share->next; begin < share->end && job->status == DONE; begin = share->next) {
      uint64_t rest = share->end - begin, size = rest / 8 > pool.least_chunk ? rest / 8 : pool.least_chunk;
      uint64_t end = begin + (size < rest ? size : rest);
      if (!atomic_compare_exchange_weak(&share->next, &begin, end)) continue;
      if (!worked && index > 0) job->threads_used++;
      worked = true;
      run_units(runner, begin, end);
    }
  }
}

static uint64_t read_work_clock(Job *job) {
  return read_clock(job->count_cpu_time ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

static void run_guarded(Runner *runner, uint64_t index, void (*function)(Runner *, uint64_t)) {
  Job *job = runner->job;
  uint64_t start = read_work_clock(job);
  if (!reserve_scratch(runner, job->scratch_bytes)) glasscl_stop(job, NO_MEMORY);
  else if (!_setjmp(runner->escape)) {
    runner->opened = false;
    call_on_stack(runner, index, function, runner->stack + STACK_BYTES);
    if (runner->opened) call_on_stack(runner, index, close_bracket, runner->stack + STACK_BYTES);
  }
  job->work_time += read_work_clock(job) - start;
}

static void *serve(void *opaque) {
  uint64_t index = (uint64_t)opaque;
  Runner *runner = this_runner();
  /* The thread must not end: setting the affinity of one that has ended sets the caller's own. */
  while (!runner) pause();
  for (bool needed = true;;) {
    uint32_t seen = pool.posted.count;
    pool.inside++;
    Job *job = pool.job;
    if (job && (needed = index < job->threads)) {
      runner->job = job;
      run_guarded(runner, index, run_shares);
      runner->job = NULL;
    }
    if (--pool.inside == 0) ring(&pool.left);
    if (!spin_for_bell(&pool.posted, seen, needed ? 200 * MICROSECOND : 0)) sleep_for_bell(&pool.posted, seen, NULL);
  }
}

/* A worker that wakes while no core is idle may be queued behind the caller, and Linux takes milliseconds to move it. */
static void reserve_core(void) {
  int core = sched_getcpu();
  cpu_set_t others;
  if (core == pool.reserved_core || sched_getaffinity(0, sizeof others, &others) || CPU_COUNT(&others) < 2) return;
  pool.reserved_core = core;
  CPU_CLR(core, &others);
  for (uint64_t i = 0; i < pool.workers; i++) pthread_setaffinity_np(pool.threads[i], sizeof others, &others);
}

static void post(Job *job, uint64_t first) {
  uint64_t start = read_work_clock(job);
  for (; pool.workers + 1 < job->threads; pool.workers++) {
    if (pthread_create(&pool.threads[pool.workers], NULL, serve, (void *)(pool.workers + 1))) break;
    pthread_setname_np(pool.threads[pool.workers], "glasscl");
    pool.reserved_core = -1;
  }
  reserve_core();
  uint64_t units = job->units - first, each = units / job->threads, spare = units % job->threads;
  for (uint64_t i = 0; i < job->threads; i++) {
    pool.shares[i].next = first;
    pool.shares[i].end = first += each + (i < spare);
  }
  pool.least_chunk = each / 64 + 1;
  pool.job = job;
  ring(&pool.posted);
  job->work_time -= read_work_clock(job) - start;
}

/* The caller works alone while the launch looks short, or while another launch has the workers. */
static void lead(Runner *runner, uint64_t start) {
  Job *job = runner->job;
  if (job->threads == 1) return run_units(runner, 0, job->units);
  for (uint64_t next = 0, end; next < job->units && job->status == DONE; next = end) {
    bool is_short = job->expect_short && (next == 0 || now() - start < 10 * MICROSECOND);
    if (!is_short && !atomic_exchange(&pool.taken, true)) {
      post(job, next);
      return run_shares(runner, 0);
    }
    end = is_short && next > 0 ? job->units : next + (job->units - next + 7) / 8;
    run_units(runner, next, end);
  }
}

/* Launches of one code that share a job. Their units are numbered one launch after another. */
typedef struct {
  Entry *entry;
  uint64_t argument_words, count;
  struct { uint64_t begin, end, first_argument, launch[14]; } members[];
} Series;

/* An entry point whose launch is a series. */
void glasscl_run_series(const Series *series, const uint64_t *shared, void *scratch, uint64_t begin, uint64_t end) {
  uint64_t arguments[series->argument_words], index = 0;
  for (uint64_t word = 1; word < series->argument_words; word++) arguments[word] = shared[word];
  for (uint64_t last = series->count - 1; index < last;) {
    uint64_t middle = (index + last) / 2;
    if (series->members[middle].end > begin) last = middle;
    else index = middle + 1;
  }
  for (__auto_type member = &series->members[index]; begin < end; begin = member++->end) {
    arguments[0] = member->first_argument;
    uint64_t until = end < member->end ? end : member->end;
    series->entry(member->launch, arguments, scratch, begin - member->begin, until - member->begin);
  }
}

static void dismiss_workers(void) {
  pool.job = NULL;
  for (uint32_t seen = pool.left.count; pool.inside; seen = pool.left.count)
    if (!spin_for_bell(&pool.left, seen, 200 * MICROSECOND)) sleep_for_bell(&pool.left, seen, NULL);
  pool.taken = false;
}

void glasscl_run(Job *job) {
  uint64_t start = now();
  Runner *runner = this_runner();
  if (!runner) return (void)glasscl_stop(job, NO_MEMORY);
  runner->job = job;
  timer_t timer;
  if (job->timeout && !start_timer(runner, &timer, TIMED_OUT, job->timeout)) job->status = NO_MEMORY, job->timeout = 0;
  if (job->worker && worker_may_go_on && !runner->watching) watch_worker(runner);
  run_guarded(runner, start, lead);
  if (pool.job == job) dismiss_workers();
  runner->job = NULL;
  if (job->timeout) timer_delete(timer);
  job->elapsed = now() - start;
}
