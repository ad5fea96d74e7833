/* base.h: the rules that every function follows, and the log.
 *
 * These rules hold everywhere, unless a function's description says otherwise.
 *
 * You free nothing. A function borrows its arguments, a setter keeps a copy, and a getter lends.
 * Whatever a callback or hook gets or makes lives until it returns, so do not keep such a pointer
 * for later. A parameter marked CREEL_TAKES is consumed, even when the call fails. If it is the
 * `data` beside a `free_data`, Creel calls `free_data(data)` when it has no more use for it.
 *
 * A few things live longer. A Deferred is counted, and a semaphore, a once and a queue each have a
 * function that frees them. A crawl, a stage and their data last until the crawl has closed. What
 * is made outside any crawl or coroutine, as in an embedding program's main, lasts as long as its
 * thread.
 *
 * NULL is harmless, so calls can be nested without checks. A getter that is given NULL returns
 * NULL, 0, false, an empty array or its fallback. A setter ignores a NULL object.
 *
 * A function that "fails the running callback" acts as if you had called creel_error. It returns as
 * usual, and the callback or hook fails when it ends. With the setting `memory_limit`, a call that
 * would take too much memory for a tree, matches, links or items does that too.
 *
 * Text is UTF-8. An array ends with NULL, and CREEL_EACH walks through it. Later versions may add
 * members at the end of an enum. Names that end in "_" only serve the macros. */
#ifndef CREEL_BASE_H
#define CREEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first number of the headers' version. */
#define CREEL_VERSION_MAJOR 1

/* The second number of the headers' version. A plugin needs a Creel that is at least this new. */
#define CREEL_VERSION_MINOR 1

/* The version of the headers, as text. */
#define CREEL_VERSION "1.1.0"

/* Marks a function that the library exports. */
#ifdef __cplusplus
#define CREEL_API extern "C" __attribute__((visibility("default")))
#else
#define CREEL_API __attribute__((visibility("default")))
#endif

/* Marks a parameter that the function consumes, even when the call fails. Do not use or free that
 * argument afterwards. */
#define CREEL_TAKES

/* Marks a function whose result you must use or release. The compiler warns if you ignore it. */
#define CREEL_MUST_USE __attribute__((warn_unused_result))

/* Marks a function that takes a format and arguments, as printf does. The compiler checks them. */
#define CREEL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Runs the next statement for each member of an array that ends with NULL, and calls the member
 * `name`. An example is `CREEL_EACH(card, creel_css(page, ".card")) { ... }`. A NULL array counts
 * as empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator. */
#define CREEL_EACH(name, array)                                           \
    for (__typeof__(**(array)) *const *name##_next_ = (array), *name = 0; \
         name##_next_ && (name = *name##_next_++) != 0;)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A running crawl. A callback gets it from creel_response_crawl, and a stage from
 * creel_stage_crawl. */
typedef struct creel_crawl creel_crawl;

/* A result that may come later. */
typedef struct creel_deferred creel_deferred;

/* A row on its way to a table. */
typedef struct creel_item creel_item;

/* An element, an attribute or a piece of text in an HTML or XML tree, or the whole document. */
typedef struct creel_node creel_node;

/* Something to fetch. */
typedef struct creel_request creel_request;

/* What came back for a request. */
typedef struct creel_response creel_response;

/* What a Deferred fired with: a success or a failure. */
typedef struct creel_result creel_result;

/* One middleware, filter or processor in one crawl. Its hooks are given it as `self`. */
typedef struct creel_stage creel_stage;

/* Typed data, as in JSON. */
typedef struct creel_value creel_value;

/* Releases the `data` that you gave to Creel with it. Creel calls it exactly once. Pass NULL in its
 * place when there is nothing to release. */
typedef void creel_free_fn(void *data);

/* Lists every way in which a piece of work can end. Each row has a member of creel_code, and the
 * name that the crawl file uses for it. */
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

/* How a piece of work ended. CREEL_CODES lists the members. */
typedef enum creel_code {
    CREEL_CODES(CREEL_CODE_ENUMERATOR_)
} creel_code;

/* How serious a line of the log is. */
typedef enum creel_level {
    CREEL_DEBUG,
    CREEL_INFO,
    CREEL_WARNING,
    CREEL_ERROR
} creel_level;

/* Returns the version of the running library, such as "1.1.0". The text is static. */
CREEL_API const char *creel_version(void);

/* Returns the name that a code has in the crawl file, such as "timeout". The text is static. An
 * unknown code gives "failed". */
CREEL_API const char *creel_code_name(creel_code code);

/* Writes a line to the log. Control codes in it are escaped, and secrets become "***". Any thread
 * may call it. */
CREEL_API CREEL_PRINTF(2, 3) void creel_log(creel_level level, const char *format, ...);

/* Records a warning against the current page, in the view `creel_errors`. The page carries on.
 * Outside a crawl, the warning goes to the log. */
CREEL_API CREEL_PRINTF(1, 2) void creel_warn(const char *format, ...);

/* Makes the running callback or hook fail when it returns. A page that fails stores no rows. The
 * call itself returns as usual, and only the first message is kept. Outside a callback, hook or
 * coroutine, the message goes to the log. */
CREEL_API CREEL_PRINTF(1, 2) void creel_error(const char *format, ...);

/* Returns text made as by printf. It lives as long as the current page or coroutine, so a long loop
 * should use a buffer of its own. */
CREEL_API CREEL_PRINTF(1, 2) const char *creel_format(const char *format, ...);

/* Returns zeroed memory, aligned for any type, that lives as long as the current page or coroutine.
 * It never returns NULL: the program aborts if memory runs out. */
CREEL_API void *creel_alloc(size_t size);

#endif
