/* dashboard.h: the parts of `creel serve`.
 *
 * The server has one thread, and has the crawl file open only while it answers a request. So it
 * never holds a crawl back, follows a file that is replaced, and can fork. */
#ifndef CREEL_CLI_DASHBOARD_H
#define CREEL_CLI_DASHBOARD_H

#include "base/list.h"
#include "storage/query/activity.h"

#include <event2/http.h>

enum {
    CREEL__KEY_DIGITS = 32
};

typedef struct creel__dashboard {
    const char *path;
    int query_seconds;
    char key[CREEL__KEY_DIGITS + 1];
    struct event_base *base;
    creel__activity *activity;
    char *overview_stamp; /* of the file, while `overview` is true of it; else NULL */
    creel__buffer overview;
    creel__list queries;
    size_t query_count;
} creel__dashboard;

/* The files of page/, built in by cmake/Embed.cmake. The list ends with a NULL name. */
typedef struct creel__page_file {
    const char *name;
    const unsigned char *bytes;
    size_t len;
} creel__page_file;

extern const creel__page_file creel__page_files[];

/* routes.c */
void creel__dashboard_route(struct evhttp_request *request, void *dashboard);
void creel__dashboard_send_json(struct evhttp_request *request, int status, creel__span json);
CREEL_PRINTF(3, 4)
void creel__dashboard_refuse(struct evhttp_request *request, int status, const char *format, ...);

/* overview.c */
void creel__dashboard_overview(creel__dashboard *dashboard, struct evhttp_request *request);

/* queries.c */
void creel__dashboard_query(creel__dashboard *dashboard, struct evhttp_request *request);
void creel__dashboard_end_queries(creel__dashboard *dashboard);

/* rows.c: answers the JSON `question` with JSON; or gives false, and a message as plain text. */
bool creel__dashboard_rows(const char *path, creel__span question, creel__buffer *answer);

enum {
    CREEL__QUERY_MEGABYTES = 512
};

#endif
