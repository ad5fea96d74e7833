/* dashboard.h: the parts of `creel serve`.
 *
 * The server has one thread, and has the crawl file open only while it answers a request. So it
 * never holds a crawl back, follows a file that is replaced, and can fork. */
#ifndef CREEL_CLI_DASHBOARD_H
#define CREEL_CLI_DASHBOARD_H

#include "base/list.h"
#include "storage/query/activity.h"
#include "storage/query/browse.h"

#include <event2/http.h>

enum {
    CREEL__KEY_DIGITS = 32,
    CREEL__QUERY_MEGABYTES = 512
};

typedef struct creel__dashboard {
    const char *path;
    int query_seconds;
    char key[CREEL__KEY_DIGITS + 1];
    struct event_base *base;
    creel__activity *activity;
    char *overview_stamp; /* of the file, while `overview` is true of it; else NULL */
    creel__buffer overview;
    creel__list queries, downloads;
    size_t query_count, download_count;
} creel__dashboard;

/* The files of page/, built in by cmake/Embed.cmake. The list ends with a NULL name. */
typedef struct creel__page_file {
    const char *name;
    const unsigned char *bytes;
    size_t len;
} creel__page_file;

extern const creel__page_file creel__page_files[];

/* routes.c */
void creel__dashboard_route(struct evhttp_request *request, void *data); /* the dashboard */
/* Writes CREEL__KEY_DIGITS random digits and a NUL. On false, errno says why. */
bool creel__dashboard_make_key(char *key);
bool creel__dashboard_key_is(const char *key, const char *given);
/* The content type, and the headers that every reply has. */
void creel__dashboard_add_headers(struct evhttp_request *request, const char *type);
void creel__dashboard_send_json(struct evhttp_request *request, int status, creel__span json);
CREEL_PRINTF(3, 4)
void creel__dashboard_refuse(struct evhttp_request *request, int status, const char *format, ...);

/* overview.c */
void creel__dashboard_overview(creel__dashboard *dashboard, struct evhttp_request *request);

/* queries.c */
void creel__dashboard_query(creel__dashboard *dashboard, struct evhttp_request *request);
void creel__dashboard_end_queries(creel__dashboard *dashboard);

/* downloads.c */
void creel__dashboard_prepare_download(creel__dashboard *dashboard, struct evhttp_request *request);
void creel__dashboard_download(creel__dashboard *dashboard, struct evhttp_request *request);
void creel__dashboard_end_downloads(creel__dashboard *dashboard);

/* answers.c: these run in a worker, and write to standard output. Each gives NULL, or a message. */
const char *creel__dashboard_answer(const creel__dashboard *dashboard, creel__arena *arena,
                                    const creel_value *question);
const char *creel__dashboard_export(const creel__dashboard *dashboard, creel__arena *arena,
                                    const creel_value *question);

/* rows.c: these append members of a JSON object. On false, the reader has the error. */
bool creel__dashboard_write_result(creel__buffer *out, creel__reader *reader, const char *sql);
bool creel__dashboard_write_page(creel__buffer *out, creel__reader *reader, creel__arena *arena,
                                 const creel__listing *listing, const creel_value *question);

/* NULL unless the member is a text. */
static inline const char *creel__text_in(const creel_value *question, const char *name)
{
    const creel_value *member = creel_value_get(question, name);

    return creel_value_type(member) == CREEL_TEXT ? member->bytes.data : NULL;
}

#endif
