/* names.c: the library's version, and the names of its codes. */
#include "base/memory.h"

const char *creel_version(void)
{
    return CREEL_VERSION;
}

const char *creel_code_name(creel_code code)
{
#define NAME(constant, name) name,
    static const char *const names[] = {CREEL_CODES(NAME)};

    return names[(size_t)code < CREEL__COUNT(names) ? code : CREEL_FAILED];
}
