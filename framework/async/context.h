/* context.h: moving the processor from one stack to another.
 *
 * ucontext makes a system call at each switch, so x86-64 and arm64 have a few instructions of their
 * own. Defining CREEL_UCONTEXT selects ucontext there too. */
#ifndef CREEL_ASYNC_CONTEXT_H
#define CREEL_ASYNC_CONTEXT_H

#include <stddef.h>

#if !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__))
#define CREEL_UCONTEXT 1
#endif

#ifdef CREEL_UCONTEXT
#include <ucontext.h>
typedef ucontext_t creel__context;
#else
typedef struct creel__context {
    void *stack_pointer;
} creel__context;
#endif

/* The first switch to `context` calls `entry`, which never returns. Both ends of the stack are
 * aligned to 16 bytes. */
void creel__context_init(creel__context *context, char *stack, size_t size, void (*entry)(void));
void creel__context_switch(creel__context *from, creel__context *to);

#endif
