/* thread.c: how every thread of Creel's starts. */
#include "async/pool.h"
#include "base/memory.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    HANDLER_STACK_BYTES = 64 * 1024 /* beyond what the kernel needs for the signal's frame */
};

typedef struct launch {
    void *(*run)(void *);
    void *data;
    char name[16]; /* all that Linux keeps */
} launch;

size_t creel__core_count(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

void *creel__handler_stack_new(void)
{
    stack_t stack;

    if (sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & SS_DISABLE))
        return NULL;
    stack = (stack_t){.ss_size = HANDLER_STACK_BYTES + SIGSTKSZ};
    stack.ss_sp = creel__malloc(stack.ss_size);
    sigaltstack(&stack, NULL);
    return stack.ss_sp;
}

void creel__handler_stack_free(void *stack)
{
    if (stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(stack);
}

/* A hardened service's filter may kill the process for asking to be scheduled differently. */
static bool may_reschedule(void)
{
    return prctl(PR_GET_SECCOMP) <= 0;
}

void creel__thread_give_way(int steps)
{
    /* On Linux this changes only the calling thread. */
    if (may_reschedule())
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + steps);
}

static bool change_policy(int from, int to)
{
    return may_reschedule() && sched_getscheduler(0) == from &&
           sched_setscheduler(0, to, &(struct sched_param){0}) == 0;
}

bool creel__thread_begin_batching(void)
{
    return change_policy(SCHED_OTHER, SCHED_BATCH);
}

void creel__thread_end_batching(void)
{
    change_policy(SCHED_BATCH, SCHED_OTHER);
}

static void *thread_main(void *data)
{
    const launch thread = *(launch *)data;
    void *handler_stack = creel__handler_stack_new();

    free(data);
    pthread_setname_np(pthread_self(), thread.name);
    creel__thread_begin_batching();

    void *result = thread.run(thread.data);
    creel__handler_stack_free(handler_stack);
    return result;
}

bool creel__thread_start(pthread_t *thread, void *(*run)(void *), void *data, const char *name)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    launch *start = creel__malloc(sizeof *start);
    sigset_t blocked, previous;

    *start = (launch){.run = run, .data = data};
    snprintf(start->name, sizeof start->name, "%s", name);
    sigfillset(&blocked);
    for (size_t i = 0; i < CREEL__COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    /* The thread inherits the mask, so there is no moment at which it could take a signal. */
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(thread, NULL, thread_main, start);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error) {
        free(start);
        errno = error;
    }
    return !error;
}
