/*
 * The OpenCL driver as the host program loads it. It knows nothing of OpenCL: it starts a private glasscl process and
 * forwards each call to it. src/driver/link/stub.ts appends the entry points and defines what is `extern` here.
 */
#define _GNU_SOURCE
#include "channel.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "post.h"

#pragma GCC visibility push(hidden)
extern void *const dispatch[];
extern const char node_path[], start_path[], main_path[], layout_version[];
#pragma GCC visibility pop

/* Far from where the kernel, V8 and the sanitisers put things, so that it is free in both processes. */
#define PREFERRED_ADDRESS ((void *)0x680000000000)

static int lifeline = -1;
static _Atomic bool lost;

static void lose(const char *why) {
  if (!atomic_exchange(&lost, true)) fprintf(stderr, "glasscl: %s; OpenCL calls fail from now on\n", why);
}

static void copy(char *to, const char *from, Word width, Word rows, Word slices, Word to_row, Word to_slice,
                 Word from_row, Word from_slice) {
  for (Word z = 0; z < slices; z++)
    for (Word y = 0; y < rows; y++) memmove(to + z * to_slice + y * to_row, from + z * from_slice + y * from_row, width);
}

static void print(const char *text, Word bytes) {
  fwrite(text, 1, bytes, stdout);
  fflush(stdout);
}

static void act(Action *action) {
  Word *a = action->arguments;
  a[0] = action->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
}

static bool await_answer(Channel *channel, uint32_t seen) {
  spin_for_bell(&channel->answered, seen, 20 * MICROSECOND);
  while (channel->answered.count == seen && !lost) {
    sleep_for_bell(&channel->answered, seen, &(struct timespec){.tv_nsec = 250 * MILLISECOND});
    if (channel->answered.count == seen && poll(&(struct pollfd){lifeline, POLLIN}, 1, 0) > 0)
      lose("the process that runs the kernels has died");
  }
  return !lost;
}

static bool converse(Channel *channel) {
  do {
    uint32_t seen = channel->answered.count;
    channel->state = ASKING;
    ring(&shared->asked);
    if (!await_answer(channel, seen)) return false;
    for (uint32_t i = 0; i < channel->action_count; i++) act(&channel->actions[i]);
  } while (!channel->finished);
  return true;
}

static void *help(void *channel) {
  while (converse(channel)) continue;
  if (channel == &shared->channels[NOTIFIER] && lifeline >= 0)
    for (Action *action = shared->will; action < shared->will + WILL_ACTIONS; action++)
      if (action->function) act(action);
  return NULL;
}

/* The shell leaves at once, so the host has no child that its own `wait` could find. */
static bool spawn_glasscl(int far_end, int memory, Word bytes) {
  char address[24], size[24];
  snprintf(address, sizeof address, "%lu", (Word)shared);
  snprintf(size, sizeof size, "%lu", bytes);
  const char *script = "unset NODE_OPTIONS NODE_EXTRA_CA_CERTS LD_PRELOAD; \"$0\" \"$@\" &";
  /* The quick start is a bundle, whose modules an observer could not share. */
  const char *program = getenv("GLASSCL_OBSERVER") ? main_path : start_path;
  const char *words[] = {"sh", "-c", script, node_path, program, layout_version, address, size, NULL};
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, far_end, LIFELINE_DESCRIPTOR);
  posix_spawn_file_actions_adddup2(&files, memory, MEMORY_DESCRIPTOR);
  /* Some hosts mark even this one to be closed on exec. */
  if (fcntl(STDERR_FILENO, F_GETFD) >= 0) posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, MEMORY_DESCRIPTOR + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t shell;
  errno = posix_spawn(&shell, "/bin/sh", &files, &attributes, (char **)words, environ);
  bool started = errno == 0;
  if (started) waitpid(shell, NULL, 0);
  posix_spawn_file_actions_destroy(&files);
  return started;
}

static void disown_after_fork(void) {
  close(lifeline);
  lifeline = -1;
}

/* Out of the way of the numbers that the new process's descriptors will have. */
static int lift(int descriptor) {
  int lifted = fcntl(descriptor, F_DUPFD_CLOEXEC, MEMORY_DESCRIPTOR + 1);
  close(descriptor);
  return lifted;
}

static bool try_to_start(void) {
  /* Only addresses: a page costs nothing until it is touched. */
  Word bytes = ((Word)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / (1ull << 30) + 4) * 16 << 30;
  int ends[2], memory = lift(memfd_create("glasscl", MFD_CLOEXEC));
  if (ftruncate(memory, bytes) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return false;
  shared = mmap(PREFERRED_ADDRESS, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0);
  if (shared == MAP_FAILED) return false;
  madvise(shared, bytes, MADV_DONTDUMP);
  shared->dispatch = dispatch, shared->copy = copy, shared->print = print;
  shared->string_length = strlen, shared->current_folder = getcwd;
  shared->channels_used = FIRST_CALLER;
  lifeline = lift(ends[0]);
  int far_end = lift(ends[1]);
  bool started = spawn_glasscl(far_end, memory, bytes);
  close(far_end);
  close(memory);
  pthread_atfork(NULL, NULL, disown_after_fork);

  /* The host's signals are for the host's own threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  for (int i = 0; started && i < FIRST_CALLER; i++) started = !(errno = pthread_create(&thread, NULL, help, &shared->channels[i]));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

static void start(void) {
  if (try_to_start()) return;
  perror("glasscl");
  lose("the process that runs the kernels could not be started");
}

__attribute__((destructor)) static void wait_for_tool(void) {
  if (lost || lifeline < 0 || !shared->watched) return;
  int last = lifeline;
  lifeline = -1, lost = true;
  shutdown(last, SHUT_WR);
  while (poll(&(struct pollfd){last, POLLIN}, 1, -1) < 0 && errno == EINTR) continue;
}

static Channel *take_channel(void) {
  for (; !lost; sched_yield())
    for (uint32_t i = FIRST_CALLER; i < CHANNELS; i++) {
      Channel *channel = &shared->channels[i];
      if (channel->state != FREE || !atomic_compare_exchange_strong(&channel->state, &(uint32_t){FREE}, WORKING)) continue;
      for (uint32_t used = shared->channels_used; used <= i;) atomic_compare_exchange_weak(&shared->channels_used, &used, i + 1);
      return channel;
    }
  return NULL;
}

/* Says whether glasscl answered, and if so sets `result`. */
static bool forward(int entry, const Parameter *parameters, const Word *arguments, int count, Word *result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  if (lifeline < 0) lose("a forked process cannot share its parent's OpenCL");
  if (lost) return false;
  Call call = {parameters, arguments, entry, count};
  int outcome = post(&call);
  *result = 0;
  if (outcome == POSTED) return true;
  Channel *channel = take_channel();
  if (!channel) return false;
  pack(&call, &channel->request);
  channel->overflowed = outcome == NO_ROOM, channel->permit = 0;
  if (!converse(channel)) return false;
  *result = channel->result;
  if (channel->permit && call.wanted.bytes) keep_permit(&call, channel->permit);
  channel->state = FREE;
  return true;
}
