#include "cli/dashboard/worker.h"

#include "storage/file/db.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_REFUSED = 3,
    NICENESS = 10,
    MESSAGE_BYTES = 8192,
    /* A sort's temporary file or the search index may grow to this many times the crawl file, and a
     * gigabyte more. A query that never ends must not fill the disk. */
    MOST_FILE_GROWTH = 10
};

creel__span creel__contents(struct evbuffer *buffer)
{
    size_t len = evbuffer_get_length(buffer);

    return (creel__span){len ? (const char *)evbuffer_pullup(buffer, -1) : "", len};
}

static void limit_this_process(const char *path)
{
    const rlim_t file_bytes =
        (rlim_t)(MOST_FILE_GROWTH * creel__side_size(path, "") + ((int64_t)1 << 30));

    /* A sanitizer's own maps are far past any such limit. */
#if !defined(CREEL__ASAN) && !defined(__SANITIZE_THREAD__)
    const rlim_t bytes = (rlim_t)CREEL__QUERY_MEGABYTES << 20;

    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
#endif
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, file_bytes});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpriority(PRIO_PROCESS, 0, NICENESS);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static _Noreturn void work_in_child(const creel__worker *worker, creel__work_fn *work,
                                    creel__span json, int out)
{
    creel__arena arena = {0};
    const char *problem;

    dup2(out, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1); /* or the server's port and connections would stay open */
    limit_this_process(worker->dashboard->path);
    problem = work(worker->dashboard, &arena, creel__json_parse(&arena, json, NULL, &problem));
    if (!problem)
        _exit(fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE);
    if (strcmp(problem, "out of memory") == 0)
        problem = creel__arena_printf(&arena, "%s: a query may use %d MB", problem,
                                      CREEL__QUERY_MEGABYTES);
    snprintf(worker->message, MESSAGE_BYTES, "%s", problem);
    _exit(EXIT_REFUSED);
}

/* libevent does not watch a connection while its reply is awaited. */
static void on_client_readable(evutil_socket_t socket, short what, void *data)
{
    const creel__worker *worker = data;
    char byte;

    if (recv(socket, &byte, 1, MSG_PEEK) <= 0)
        kill(worker->process, SIGKILL);
}

static void watch(creel__worker *worker, struct evhttp_request *request, int output)
{
    struct event_base *base = worker->dashboard->base;
    evutil_socket_t client = bufferevent_getfd(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));

    evutil_make_socket_nonblocking(output);
    worker->output = bufferevent_socket_new(base, output, BEV_OPT_CLOSE_ON_FREE);
    worker->client_left = event_new(base, client, EV_READ, on_client_readable, worker);
    event_add(worker->client_left, NULL);
}

bool creel__worker_start(creel__worker *worker, const creel__dashboard *dashboard,
                         struct evhttp_request *request, creel__work_fn *work)
{
    int ends[2] = {-1, -1};
    char *message =
        mmap(NULL, MESSAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    *worker = (creel__worker){.dashboard = dashboard, .message = message};
    worker->process = message != MAP_FAILED && pipe(ends) == 0 ? fork() : -1;
    if (worker->process == 0)
        work_in_child(worker, work, creel__contents(evhttp_request_get_input_buffer(request)),
                      ends[1]);
    if (worker->process > 0) {
        close(ends[1]);
        watch(worker, request, ends[0]);
        return true;
    }
    creel__dashboard_refuse(request, HTTP_INTERNAL, "cannot run a query: %s", strerror(errno));
    if (ends[0] >= 0) {
        close(ends[0]);
        close(ends[1]);
    }
    if (message != MAP_FAILED)
        munmap(message, MESSAGE_BYTES);
    return false;
}

void creel__worker_forget_client(creel__worker *worker)
{
    event_del(worker->client_left);
}

int creel__worker_wait(creel__worker *worker, bool output_ended)
{
    int status = -1;

    creel__worker_forget_client(worker);
    if (!output_ended)
        kill(worker->process, SIGKILL);
    while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
        continue;
    worker->process = 0;
    if (output_ended && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS)
        return HTTP_OK;
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_REFUSED)
        return HTTP_BADREQUEST;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        snprintf(worker->message, MESSAGE_BYTES,
                 "the query ran past its time limit of %d s; a download has none, nor has "
                 "`creel sql`",
                 worker->dashboard->query_seconds);
        return HTTP_BADREQUEST;
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ)
        snprintf(
            worker->message, MESSAGE_BYTES,
            "the query needs more room on disk than it may have here; `creel sql` has no limit");
    else
        snprintf(worker->message, MESSAGE_BYTES,
                 "the query was ended, perhaps at its memory limit of %d MB",
                 CREEL__QUERY_MEGABYTES);
    return HTTP_INTERNAL;
}

void creel__worker_free(creel__worker *worker)
{
    if (worker->process)
        creel__worker_wait(worker, false);
    event_free(worker->client_left);
    bufferevent_free(worker->output);
    munmap(worker->message, MESSAGE_BYTES);
}
