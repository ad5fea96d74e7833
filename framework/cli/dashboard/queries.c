/* queries.c: each query runs in a process of its own. SQLite cannot interrupt one long call of a
 * function, nor count what Creel's functions allocate, but the kernel's limits cover both; and the
 * page goes on refreshing meanwhile. */
#include "cli/dashboard/dashboard.h"

#include "storage/query/browse.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_AT_ONCE = 4,
    EXIT_REFUSED = 3,
    NICENESS = 10
};

typedef struct query {
    creel__link link;
    creel__dashboard *dashboard;
    struct evhttp_request *request;
    pid_t process;
    struct bufferevent *answer;
    struct event *client_left;
} query;

static creel__span contents(struct evbuffer *buffer)
{
    size_t len = evbuffer_get_length(buffer);

    return (creel__span){len ? (const char *)evbuffer_pullup(buffer, -1) : "", len};
}

static void limit_this_process(int seconds)
{
    /* A sanitizer's own maps are far past any such limit. */
#if !defined(CREEL__ASAN) && !defined(__SANITIZE_THREAD__)
    const rlim_t bytes = (rlim_t)CREEL__QUERY_MEGABYTES << 20;

    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
#endif
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpriority(PRIO_PROCESS, 0, NICENESS);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGALRM, SIG_DFL);
    alarm((unsigned)seconds);
}

static _Noreturn void answer_in_child(const creel__dashboard *dashboard, creel__span question,
                                      int out)
{
    creel__buffer answer = {0};

    dup2(out, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1); /* or the server's port and connections would stay open */
    limit_this_process(dashboard->query_seconds);

    bool answered = creel__dashboard_rows(dashboard->path, question, &answer);
    if (fwrite(answer.data, 1, answer.len, stdout) != answer.len || fflush(stdout) != 0)
        _exit(EXIT_FAILURE);
    _exit(answered ? EXIT_SUCCESS : EXIT_REFUSED);
}

/* Waits for the process, replies, and frees the query. */
static void finish(query *its)
{
    creel__dashboard *dashboard = its->dashboard;
    creel__span answer = contents(bufferevent_get_input(its->answer));
    int status = -1;

    while (waitpid(its->process, &status, 0) < 0 && errno == EINTR)
        continue;
    creel__list_remove(&dashboard->queries, &its->link);
    if (!--dashboard->query_count)
        creel__tidy_after_readers(dashboard->path);
    event_free(its->client_left);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS)
        creel__dashboard_send_json(its->request, HTTP_OK, answer);
    else if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_REFUSED)
        creel__dashboard_refuse(its->request, HTTP_BADREQUEST, "%.*s", (int)answer.len,
                                answer.data);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        creel__dashboard_refuse(its->request, HTTP_BADREQUEST,
                                "the query ran past its time limit of %d s; `creel sql` has none",
                                dashboard->query_seconds);
    else
        creel__dashboard_refuse(its->request, HTTP_INTERNAL,
                                "the query was ended, perhaps at its memory limit of %d MB",
                                CREEL__QUERY_MEGABYTES);
    bufferevent_free(its->answer);
    free(its);
}

static void on_answer_end(struct bufferevent *answer, short what, void *data)
{
    query *its = data;

    if (!(what & BEV_EVENT_EOF))
        kill(its->process, SIGKILL);
    finish(its);
}

/* libevent does not watch a connection while its reply is awaited. */
static void on_client_readable(evutil_socket_t socket, short what, void *data)
{
    const query *its = data;
    char byte;

    if (recv(socket, &byte, 1, MSG_PEEK) <= 0)
        kill(its->process, SIGKILL);
}

static void watch(creel__dashboard *dashboard, struct evhttp_request *request, pid_t process,
                  int answer)
{
    evutil_socket_t client = bufferevent_getfd(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
    query *its = creel__malloc(sizeof *its);

    evutil_make_socket_nonblocking(answer);
    *its = (query){
        .dashboard = dashboard,
        .request = request,
        .process = process,
        .answer = bufferevent_socket_new(dashboard->base, answer, BEV_OPT_CLOSE_ON_FREE),
        .client_left = event_new(dashboard->base, client, EV_READ, on_client_readable, its),
    };
    bufferevent_setcb(its->answer, NULL, NULL, on_answer_end, its);
    bufferevent_enable(its->answer, EV_READ);
    event_add(its->client_left, NULL);
    creel__list_add(&dashboard->queries, &its->link);
    dashboard->query_count++;
}

void creel__dashboard_query(creel__dashboard *dashboard, struct evhttp_request *request)
{
    int ends[2];

    if (dashboard->query_count == MOST_AT_ONCE) {
        creel__dashboard_refuse(request, HTTP_SERVUNAVAIL, "%d queries are running already",
                                MOST_AT_ONCE);
        return;
    }
    if (pipe(ends) != 0) {
        creel__dashboard_refuse(request, HTTP_INTERNAL, "cannot run a query: %s", strerror(errno));
        return;
    }

    pid_t process = fork();
    if (process == 0)
        answer_in_child(dashboard, contents(evhttp_request_get_input_buffer(request)), ends[1]);
    if (process > 0) {
        watch(dashboard, request, process, ends[0]);
    } else {
        creel__dashboard_refuse(request, HTTP_INTERNAL, "cannot run a query: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
}

void creel__dashboard_end_queries(creel__dashboard *dashboard)
{
    for (creel__link *link = dashboard->queries.first, *next; link; link = next) {
        query *its = CREEL__CONTAINER(link, query, link);

        next = link->next;
        kill(its->process, SIGKILL);
        finish(its);
    }
}
