/* sanitizer.h: the address sanitizer's hooks. They are weak, and NULL unless its runtime is in the
 * process: --debug preloads it into a program that was not built for it. */
#ifndef CREEL_BASE_SANITIZER_H
#define CREEL_BASE_SANITIZER_H

#include <stdbool.h>
#include <stddef.h>

__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack,
                                                          size_t size);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_stack,
                                                           size_t *old_size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

static inline bool creel__asan_is_loaded(void)
{
    return __builtin_expect(__asan_unpoison_memory_region != NULL, 0);
}

#endif
