/* worker.h: a process that answers one request's question.
 *
 * SQLite cannot interrupt one long call of a function, nor count what Creel's functions allocate,
 * but the kernel's limits cover both; and the page goes on refreshing meanwhile. */
#ifndef CREEL_CLI_DASHBOARD_WORKER_H
#define CREEL_CLI_DASHBOARD_WORKER_H

#include "cli/dashboard/dashboard.h"

#include <event2/bufferevent.h>
#include <sys/types.h>

/* Writes to standard output, and gives NULL or a message. `question` is NULL unless it was JSON. */
typedef const char *creel__work_fn(const creel__dashboard *dashboard, creel__arena *arena,
                                   const creel_value *question);

typedef struct creel__worker {
    const creel__dashboard *dashboard;
    pid_t process;              /* 0 once it has been waited for */
    struct bufferevent *output; /* the owner sets its callbacks, and enables reading */
    struct event *client_left;
    char *message; /* why it failed, in memory that the process shares */
} creel__worker;

/* The process is killed if the request's client leaves. On false, the request has been refused. */
bool creel__worker_start(creel__worker *worker, const creel__dashboard *dashboard,
                         struct evhttp_request *request, creel__work_fn *work);
/* Call it before replying to that request, unless the worker has been waited for. */
void creel__worker_forget_client(creel__worker *worker);
/* Kills the process unless its output has ended, and waits for it. Gives an HTTP status; unless
 * that is HTTP_OK, `message` says what went wrong. */
int creel__worker_wait(creel__worker *worker, bool output_ended);
/* Kills the process if it still runs. */
void creel__worker_free(creel__worker *worker);

/* All that a buffer holds, lent until it changes. */
creel__span creel__contents(struct evbuffer *buffer);

#endif
