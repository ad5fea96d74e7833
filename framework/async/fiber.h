/* fiber.h: functions that run on a stack of their own, and can stop in the middle.
 *
 * Each thread keeps its finished fibers for reuse, so starting one makes no system call. */
#ifndef CREEL_ASYNC_FIBER_H
#define CREEL_ASYNC_FIBER_H

#include <stdbool.h>

#if defined(__SANITIZE_THREAD__)
#define CREEL__TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define CREEL__TSAN 1
#endif
#endif

enum {
    /* In the process. Each takes two of the 65,530 mappings that Linux allows by default. */
    CREEL__MAX_FIBERS = 16384,
    CREEL__FIBER_STORAGE_BYTES = 128
};

typedef struct creel__fiber creel__fiber;

/* A fiber that will call `run` with its storage. NULL past the cap, or without address space. */
creel__fiber *creel__fiber_new(void (*run)(void *storage));
/* CREEL__FIBER_STORAGE_BYTES for the caller's use. */
void *creel__fiber_storage(creel__fiber *fiber);
/* Runs it until it yields (false) or its function returns (true). */
bool creel__fiber_resume(creel__fiber *fiber);
/* From inside the fiber. */
void creel__fiber_yield(creel__fiber *fiber);
/* Its function must have returned. */
void creel__fiber_free(creel__fiber *fiber);
/* Gives the stacks that this thread keeps for reuse back to the system. */
void creel__fibers_trim(void);

#endif
