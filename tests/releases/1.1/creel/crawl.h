/* crawl.h: the running crawl, as spiders and stages see it. */
#ifndef CREEL_CRAWL_H
#define CREEL_CRAWL_H

#include <creel/deferred.h>

/* The value of `-a NAME=VALUE` or `--secret NAME=ENV_VAR`, or NULL. */
CREEL_API const char *creel_arg(const creel_crawl *crawl, const char *name);
/* A setting as its type reads: seconds are a real, a size is an integer of bytes, a list is a list
 * of text. NULL when it has no value. */
CREEL_API const creel_value *creel_setting(const creel_crawl *crawl, const char *name);
/* The start URLs from the command line, or else the spider's own; for CREEL_EACH. */
CREEL_API const char **creel_start_urls(const creel_crawl *crawl);
/* The spider's `data_size` bytes, zeroed at first. They are not stored. */
CREEL_API void *creel_crawl_data(const creel_crawl *crawl);
/* The stage of that name, or NULL if it is absent or switched off. */
CREEL_API creel_stage *creel_crawl_stage(const creel_crawl *crawl, const char *name);

/* End the crawl soon, with exit status 0 or 1. What is unfinished stays pending. A page that calls
 * creel_stop from its callback or pipeline is finished first. */
CREEL_API void creel_stop(creel_crawl *crawl, const char *reason);
CREEL_API CREEL_PRINTF(2, 3) void creel_abort(creel_crawl *crawl, const char *format, ...);
/* Whether the crawl is ending. A hook that loops without end must check it. */
CREEL_API bool creel_stopping(const creel_crawl *crawl);

/* Starts `task` as a coroutine that the crawl waits for before it closes. A failure is recorded. */
CREEL_API void creel_background(creel_crawl *crawl, creel_task_fn *task, CREEL_TAKES void *data,
                                creel_free_fn *free_data);

/* Counters, shown by creel_stats. A page's counts are committed with the page. */
CREEL_API void creel_stats_add(creel_crawl *crawl, const char *name, int64_t amount);
CREEL_API int64_t creel_stats_get(const creel_crawl *crawl, const char *name);

/* Small durable state for this pass. A page sees its own changes at once, and other pages see them
 * when it is complete; so count with creel_state_add, which loses no update. */
CREEL_API const creel_value *creel_state(const creel_crawl *crawl, const char *key);
CREEL_API void creel_state_set_text(creel_crawl *crawl, const char *key, const char *text);
CREEL_API void creel_state_set_int(creel_crawl *crawl, const char *key, int64_t number);
CREEL_API void creel_state_set_value(creel_crawl *crawl, const char *key, const creel_value *value);
CREEL_API void creel_state_add(creel_crawl *crawl, const char *key, int64_t amount);

typedef enum creel_signal {
    CREEL_CRAWL_OPENED,
    CREEL_CRAWL_IDLE,
    CREEL_CRAWL_CLOSED,      /* reason */
    CREEL_REQUEST_SCHEDULED, /* request */
    CREEL_REQUEST_DROPPED,   /* request, reason */
    CREEL_REQUEST_SENT,      /* request; every attempt */
    CREEL_REQUEST_FAILED,    /* request, reason, and the response if there was one */
    CREEL_RESPONSE_RECEIVED, /* request, response; after the downloader middlewares */
    CREEL_ITEM_SCRAPED,      /* item */
    CREEL_ITEM_DROPPED,      /* item, reason */
    CREEL_ITEM_FAILED        /* item, reason */
} creel_signal;

/* Creel fills it in, and may add fields at the end. What does not apply is NULL. It is lent until
 * the handler returns. */
typedef struct creel_event {
    creel_signal signal;
    creel_crawl *crawl;
    const creel_request *request;
    const creel_response *response;
    const creel_item *item;
    const char *reason;
} creel_event;

typedef void creel_signal_fn(const creel_event *event, void *data);

/* Calls `handler` on the loop thread each time the signal is sent. Call it from an open hook. */
CREEL_API void creel_on(creel_crawl *crawl, creel_signal signal, creel_signal_fn *handler,
                        CREEL_TAKES void *data, creel_free_fn *free_data);

#endif
