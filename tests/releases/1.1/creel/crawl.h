/* crawl.h: the running crawl: its settings, state, counters and signals. */
#ifndef CREEL_CRAWL_H
#define CREEL_CRAWL_H

#include <creel/deferred.h>

/* Returns the value given with `-a NAME=VALUE` or `--secret NAME=ENV_VAR`, or NULL if there is
 * none. */
CREEL_API const char *creel_arg(const creel_crawl *crawl, const char *name);

/* Returns a setting's value, or NULL if the setting is unknown or has no value. A time is a real
 * number of seconds, a size is an integer number of bytes, and a list is a list of text. */
CREEL_API const creel_value *creel_setting(const creel_crawl *crawl, const char *name);

/* Returns an array of the start URLs. They are those of the command line, or else the spider's own.
 * A NULL crawl gives NULL. */
CREEL_API const char **creel_start_urls(const creel_crawl *crawl);

/* Returns the spider's own memory, which is as large as its `data_size` and zeroed at first. It
 * lasts for this run, and is not stored in the crawl file. */
CREEL_API void *creel_crawl_data(const creel_crawl *crawl);

/* Returns the stage of that name, or NULL if the crawl has none or it is switched off. */
CREEL_API creel_stage *creel_crawl_stage(const creel_crawl *crawl, const char *name);

/* Ends the crawl soon, with exit status 0. Unfinished requests stay pending. A page that calls it
 * from its callback or from an item hook is finished first. `reason` may be NULL. */
CREEL_API void creel_stop(creel_crawl *crawl, const char *reason);

/* Ends the crawl soon, with this message and exit status 1. Unfinished requests stay pending, and
 * so does the page that calls it. */
CREEL_API CREEL_PRINTF(2, 3) void creel_abort(creel_crawl *crawl, const char *format, ...);

/* Returns whether the crawl is ending. A hook that loops without end must check it. A NULL crawl
 * gives true. */
CREEL_API bool creel_stopping(const creel_crawl *crawl);

/* Starts `task` as a coroutine, and the crawl waits for it before it closes. If the task fails, the
 * failure is recorded and the run fails. The task is not started again after a kill. Calling this
 * fails a parallel callback. */
CREEL_API void creel_background(creel_crawl *crawl, creel_task_fn *task, CREEL_TAKES void *data,
                                creel_free_fn *free_data);

/* Adds `amount` to the named counter, which the view `creel_stats` shows. What a page adds is
 * committed with that page. */
CREEL_API void creel_stats_add(creel_crawl *crawl, const char *name, int64_t amount);

/* Returns a counter's value, including what the current page has added. An unknown counter gives
 * 0. */
CREEL_API int64_t creel_stats_get(const creel_crawl *crawl, const char *name);

/* Returns the value that the spider's state has for `key`, or NULL if it has none.
 *
 * The state is a few small values that the crawl file keeps for this pass, so they survive a kill.
 * A page sees its own changes at once. Other pages see them when that page is complete. */
CREEL_API const creel_value *creel_state(const creel_crawl *crawl, const char *key);

/* Sets a key of the spider's state to a copy of `text`. NULL text clears the key. */
CREEL_API void creel_state_set_text(creel_crawl *crawl, const char *key, const char *text);

/* Sets a key of the spider's state to an integer. To count, use creel_state_add. */
CREEL_API void creel_state_set_int(creel_crawl *crawl, const char *key, int64_t number);

/* Sets a key of the spider's state to a copy of `value`. A NULL value clears the key. */
CREEL_API void creel_state_set_value(creel_crawl *crawl, const char *key, const creel_value *value);

/* Adds `amount` to a key of the spider's state. A key that holds no number counts as 0. No update
 * is lost when two pages add at the same time, as one could be if each read the key and then set
 * it. */
CREEL_API void creel_state_add(creel_crawl *crawl, const char *key, int64_t amount);

/* The events that creel_on can listen for. Each comment names the fields of creel_event that are
 * set. */
typedef enum creel_signal {
    CREEL_CRAWL_OPENED,
    CREEL_CRAWL_IDLE,
    CREEL_CRAWL_CLOSED,      /* reason */
    CREEL_REQUEST_SCHEDULED, /* request */
    CREEL_REQUEST_DROPPED,   /* request, reason */
    CREEL_REQUEST_SENT,      /* request; sent for every attempt */
    CREEL_REQUEST_FAILED,    /* request, reason, and the response if there was one */
    CREEL_RESPONSE_RECEIVED, /* request, response; sent after the downloader middlewares */
    CREEL_ITEM_SCRAPED,      /* item */
    CREEL_ITEM_DROPPED,      /* item, reason */
    CREEL_ITEM_FAILED        /* item, reason */
} creel_signal;

/* What a signal's handler is told. A field that does not apply is NULL. The event is lent until the
 * handler returns. Later versions may add fields at the end. */
typedef struct creel_event {
    creel_signal signal;
    creel_crawl *crawl;
    const creel_request *request;
    const creel_response *response;
    const creel_item *item;
    const char *reason;
} creel_event;

/* Handles a signal. It runs on the loop thread, and cannot await. If it fails, the failure is only
 * logged. */
typedef void creel_signal_fn(const creel_event *event, void *data);

/* Has `handler` called with `data` each time that the signal is sent, until the crawl ends. Call it
 * from an open hook. With a NULL handler it only releases `data`. */
CREEL_API void creel_on(creel_crawl *crawl, creel_signal signal, creel_signal_fn *handler,
                        CREEL_TAKES void *data, creel_free_fn *free_data);

#endif
