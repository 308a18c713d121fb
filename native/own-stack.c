/*
 * Calls another OpenCL platform on the thread's own stack, as a C program would. koffi makes its calls on a stack of
 * its own. Intel's runtime takes that for a stack that is nearly full, and then does no work on the calling thread.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>

/* More than Node ever uses of the main thread's stack. */
enum { NODE_BYTES = 1100 << 10 };

typedef uintptr_t Word;
typedef Word (*Function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

static Word apply(Function function, const Word *w) {
  return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
}

#if defined(__x86_64__)
__attribute__((naked)) static Word on_stack(Function function, const Word *words, Word (*call)(), char *top) {
  __asm__("push %rbp; mov %rsp, %rbp; mov %rcx, %rsp; call *%rdx; leave; ret");
}
#endif

/* A function with fewer parameters ignores the rest. */
Word glasscl_call(Function function, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k) {
  static _Thread_local char *top;
  if (!top) {
    pthread_attr_t attributes;
    void *bottom;
    size_t bytes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    top = (char *)bottom + bytes - NODE_BYTES;
  }
  return on_stack(function, (Word[]){a, b, c, d, e, f, g, h, i, j, k}, apply, top);
}
