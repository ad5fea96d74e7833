/* fiber.c: one mapping holds a guard, a stack, and at the top the fiber's record. A fiber runs one
 * function after another in a loop, so its stack is set up once and sanitizers see every frame
 * return. */
#include "async/fiber.h"

#include "async/context.h"
#include "base/sanitizer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define WITH_ASAN(call) (creel__asan_is_loaded() ? (void)(call) : (void)0)
#ifdef CREEL__TSAN
#include <sanitizer/tsan_interface.h>
#define WITH_TSAN(...) __VA_ARGS__
#else
#define WITH_TSAN(...)
#endif

enum {
    STACK_BYTES = 1024 * 1024,
    GUARD_BYTES = 256 * 1024, /* wide, so that a large frame does not step over it */
    MAX_IDLE = 256
};

struct creel__fiber {
    _Alignas(64) char storage[CREEL__FIBER_STORAGE_BYTES];
    void (*run)(void *storage); /* NULL once it has returned */
    creel__fiber *next_idle;
    char *mapping;
    creel__context own, resumer;
    /* For the sanitizers. */
    const void *resumer_stack;
    size_t resumer_stack_size;
    void *own_thread, *resumer_thread;
};

static atomic_uint mapped_count;
static _Thread_local creel__fiber *idle, *entering;
static _Thread_local unsigned idle_count;
static pthread_key_t trim_key;

static char *stack_of(const creel__fiber *fiber)
{
    return fiber->mapping + GUARD_BYTES;
}

bool creel__fiber_resume(creel__fiber *fiber)
{
    void *fake_stack = NULL;

    entering = fiber;
    WITH_ASAN(__sanitizer_start_switch_fiber(&fake_stack, stack_of(fiber), STACK_BYTES));
    WITH_TSAN(fiber->resumer_thread = __tsan_get_current_fiber());
    WITH_TSAN(__tsan_switch_to_fiber(fiber->own_thread, 0));
    creel__context_switch(&fiber->resumer, &fiber->own);
    WITH_ASAN(__sanitizer_finish_switch_fiber(fake_stack, NULL, NULL));
    return !fiber->run;
}

static void arrive(creel__fiber *fiber, void *fake_stack)
{
    WITH_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &fiber->resumer_stack,
                                              &fiber->resumer_stack_size));
}

/* `fake_stack` is NULL when the fiber will never run again. */
static void leave(creel__fiber *fiber, void **fake_stack)
{
    WITH_ASAN(__sanitizer_start_switch_fiber(fake_stack, fiber->resumer_stack,
                                             fiber->resumer_stack_size));
    WITH_TSAN(__tsan_switch_to_fiber(fiber->resumer_thread, 0));
    creel__context_switch(&fiber->own, &fiber->resumer);
}

void creel__fiber_yield(creel__fiber *fiber)
{
    void *fake_stack = NULL;

    leave(fiber, &fake_stack);
    arrive(fiber, fake_stack);
}

static void serve(void)
{
    creel__fiber *fiber = entering;

    arrive(fiber, NULL);
    while (fiber->run) {
        fiber->run(fiber->storage);
        fiber->run = NULL;
        creel__fiber_yield(fiber);
    }
    leave(fiber, NULL);
}

static void unmap_fiber(creel__fiber *fiber)
{
    char *mapping = fiber->mapping;

    WITH_ASAN(creel__fiber_resume(fiber)); /* with nothing to run, it leaves for good */
    WITH_ASAN(__asan_unpoison_memory_region(stack_of(fiber), STACK_BYTES));
    WITH_TSAN(__tsan_destroy_fiber(fiber->own_thread));
    munmap(mapping, GUARD_BYTES + STACK_BYTES);
    mapped_count--;
}

void creel__fibers_trim(void)
{
    for (creel__fiber *fiber; (fiber = idle); idle_count--) {
        idle = fiber->next_idle;
        unmap_fiber(fiber);
    }
}

static void trim_at_thread_exit(void *unused)
{
    creel__fibers_trim();
}

static void create_trim_key(void)
{
    pthread_key_create(&trim_key, trim_at_thread_exit);
}

static char *map_stack(void)
{
    char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

    if (mapping == MAP_FAILED)
        return NULL;
    if (mprotect(mapping + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, GUARD_BYTES + STACK_BYTES);
        return NULL;
    }
    return mapping;
}

static creel__fiber *map_fiber(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *mapping = mapped_count++ < CREEL__MAX_FIBERS ? map_stack() : NULL;

    if (!mapping) {
        mapped_count--;
        return NULL;
    }
    pthread_once(&once, create_trim_key);
    pthread_setspecific(trim_key, &trim_key);

    creel__fiber *fiber = (creel__fiber *)(mapping + GUARD_BYTES + STACK_BYTES) - 1;
    fiber->mapping = mapping;
    creel__context_init(&fiber->own, stack_of(fiber), STACK_BYTES - sizeof *fiber, serve);
    WITH_TSAN(fiber->own_thread = __tsan_create_fiber(0));
    return fiber;
}

creel__fiber *creel__fiber_new(void (*run)(void *storage))
{
    creel__fiber *fiber = idle;

    if (fiber) {
        idle = fiber->next_idle;
        idle_count--;
    } else if (!(fiber = map_fiber())) {
        return NULL;
    }
    fiber->run = run;
    return fiber;
}

void *creel__fiber_storage(creel__fiber *fiber)
{
    return fiber->storage;
}

void creel__fiber_free(creel__fiber *fiber)
{
    if (idle_count == MAX_IDLE) {
        unmap_fiber(fiber);
        return;
    }
    fiber->next_idle = idle;
    idle = fiber;
    idle_count++;
}
