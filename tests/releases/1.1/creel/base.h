/* base.h: what every other header builds on.
 *
 * Ownership, everywhere: arguments are borrowed, setters copy, and getters lend. Whatever a
 * callback or hook gets or makes lives until it returns, so spider code never frees. A parameter
 * marked CREEL_TAKES is consumed, even when the call fails. Accessors accept NULL and give NULL or
 * their fallback; setters ignore a NULL object. Text is UTF-8.
 *
 * The exceptions are in deferred.h: a Deferred is counted, and a semaphore, a once or a queue has a
 * _free. A crawl, a stage and their data last until the crawl has closed. What is made outside any
 * crawl or coroutine, as in an embedding program's main, lasts as long as its thread.
 *
 * Enums may gain members, at the end. Names that end in "_" only serve the macros. */
#ifndef CREEL_BASE_H
#define CREEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CREEL_VERSION_MAJOR 1
#define CREEL_VERSION_MINOR 1
#define CREEL_VERSION "1.1.0"

#ifdef __cplusplus
#define CREEL_API extern "C" __attribute__((visibility("default")))
#else
#define CREEL_API __attribute__((visibility("default")))
#endif
#define CREEL_TAKES
#define CREEL_MUST_USE __attribute__((warn_unused_result))
#define CREEL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Runs the next statement for each member of a NULL-terminated array: nodes, values or strings. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator. */
#define CREEL_EACH(name, array)                                           \
    for (__typeof__(**(array)) *const *name##_next_ = (array), *name = 0; \
         name##_next_ && (name = *name##_next_++) != 0;)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct creel_crawl creel_crawl;
typedef struct creel_deferred creel_deferred;
typedef struct creel_item creel_item;
typedef struct creel_node creel_node;
typedef struct creel_request creel_request;
typedef struct creel_response creel_response;
typedef struct creel_result creel_result;
typedef struct creel_stage creel_stage;
typedef struct creel_value creel_value;

/* Releases the data stored with a callback. It runs exactly once; NULL means nothing to release. */
typedef void creel_free_fn(void *data);

/* Every way a piece of work can end: the code, and the name it has in the crawl file. */
#define CREEL_CODES(X)                    \
    X(CREEL_OK, "ok")                     \
    X(CREEL_FAILED, "failed")             \
    X(CREEL_DROPPED, "dropped")           \
    X(CREEL_CANCELLED, "cancelled")       \
    X(CREEL_MISUSE, "misuse")             \
    X(CREEL_TIMEOUT, "timeout")           \
    X(CREEL_NO_SUCH_HOST, "dns")          \
    X(CREEL_NO_CONNECTION, "connect")     \
    X(CREEL_BAD_TLS, "tls")               \
    X(CREEL_BROKEN_CONNECTION, "network") \
    X(CREEL_TRUNCATED, "truncated")       \
    X(CREEL_TOO_LARGE, "too_large")       \
    X(CREEL_BAD_STATUS, "http")           \
    X(CREEL_FORBIDDEN, "forbidden")       \
    X(CREEL_BAD_REDIRECT, "redirect")     \
    X(CREEL_BAD_CONTENT, "content")       \
    X(CREEL_CRASHED, "crash")

#define CREEL_CODE_ENUMERATOR_(code, name) code,
typedef enum creel_code {
    CREEL_CODES(CREEL_CODE_ENUMERATOR_)
} creel_code;

typedef enum creel_level {
    CREEL_DEBUG,
    CREEL_INFO,
    CREEL_WARNING,
    CREEL_ERROR
} creel_level;

/* The version of the running library, such as "1.1.0". */
CREEL_API const char *creel_version(void);
CREEL_API const char *creel_code_name(creel_code code);

/* Writes a line to the log, without control codes or secrets. Any thread may call it. */
CREEL_API CREEL_PRINTF(2, 3) void creel_log(creel_level level, const char *format, ...);

/* Records a warning against the current page in creel_errors; the page carries on. */
CREEL_API CREEL_PRINTF(1, 2) void creel_warn(const char *format, ...);

/* Makes the running callback or hook fail when it returns. A page that fails stores no rows. */
CREEL_API CREEL_PRINTF(1, 2) void creel_error(const char *format, ...);

/* Text, and zeroed memory, that live as long as the current page or coroutine. */
CREEL_API CREEL_PRINTF(1, 2) const char *creel_format(const char *format, ...);
CREEL_API void *creel_alloc(size_t size);

#endif
