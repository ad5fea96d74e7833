/* result.h: results from the inside. A result never changes, so Deferreds share them freely. */
#ifndef CREEL_ASYNC_RESULT_H
#define CREEL_ASYNC_RESULT_H

#include "async/deferred.h"

struct creel_result {
    size_t references; /* 0 for a static one, which any thread may use */
    creel_code code;
    const char *message;
    const creel__tag *tag;
    void *data;
    creel_free_fn *free_data;
};

/* Defines a static result for a mistake in the calling code. The text says what to do instead. */
#define CREEL__MISUSE(name, text) \
    static const creel_result name = {.code = CREEL_MISUSE, .message = (text)}

extern const creel_result creel__empty_success, creel__cancellation;
/* Tags the NULL-terminated array behind creel_result_members. */
extern const creel__tag creel__members_tag;

/* Both return a reference. A success that holds nothing is creel__empty_success. */
const creel_result *creel__success_new(const creel__tag *tag, CREEL_TAKES void *data,
                                       creel_free_fn *free_data);
const creel_result *creel__failure_new(creel_code code, const char *format, va_list args);

/* Fails the current scope, for a misuse that the caller cannot see or could easily miss. */
void creel__report_misuse(const creel_result *misuse);

#endif
