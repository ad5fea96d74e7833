/* queries.c: questions whose answers are small, and are sent whole. */
#include "cli/dashboard/worker.h"

#include <event2/event.h>
#include <stdlib.h>

enum {
    MOST_AT_ONCE = 4
};

typedef struct query {
    creel__link link;
    creel__dashboard *dashboard;
    struct evhttp_request *request;
    creel__worker worker;
} query;

/* Waits for the process, replies, and frees the query. */
static void finish(query *its, bool answer_ended)
{
    creel__dashboard *dashboard = its->dashboard;
    int status = creel__worker_wait(&its->worker, answer_ended);

    creel__list_remove(&dashboard->queries, &its->link);
    if (!--dashboard->query_count && !dashboard->download_count)
        creel__tidy_after_readers(dashboard->path);
    if (status == HTTP_OK)
        creel__dashboard_send_json(its->request, status,
                                   creel__contents(bufferevent_get_input(its->worker.output)));
    else
        creel__dashboard_refuse(its->request, status, "%s", its->worker.message);
    creel__worker_free(&its->worker);
    free(its);
}

static void on_answer_end(struct bufferevent *answer, short what, void *data)
{
    finish(data, what & BEV_EVENT_EOF);
}

void creel__dashboard_query(creel__dashboard *dashboard, struct evhttp_request *request)
{
    if (dashboard->query_count == MOST_AT_ONCE) {
        creel__dashboard_refuse(request, HTTP_SERVUNAVAIL, "%d queries are running already",
                                MOST_AT_ONCE);
        return;
    }

    query *its = creel__malloc(sizeof *its);
    *its = (query){.dashboard = dashboard, .request = request};
    if (!creel__worker_start(&its->worker, dashboard, request, creel__dashboard_answer)) {
        free(its);
        return;
    }
    bufferevent_setcb(its->worker.output, NULL, NULL, on_answer_end, its);
    bufferevent_enable(its->worker.output, EV_READ);
    creel__list_add(&dashboard->queries, &its->link);
    dashboard->query_count++;
}

void creel__dashboard_end_queries(creel__dashboard *dashboard)
{
    for (creel__link *link = dashboard->queries.first, *next; link; link = next) {
        next = link->next;
        finish(CREEL__CONTAINER(link, query, link), false);
    }
}
