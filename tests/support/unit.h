/* unit.h: what every unit test includes. */
#ifndef CREEL_TESTS_UNIT_H
#define CREEL_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The bytes of a file of public test data, with a NUL after them; the caller frees them.
 * Skips the running test, saying so, when the data is not present. `len` may be NULL. */
char *read_vector(const char *relative_path, size_t *len);

/* The next number of a sequence that `state` seeds. */
uint64_t next_random(uint64_t *state);

#endif
