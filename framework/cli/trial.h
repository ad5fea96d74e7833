/* trial.h: one page through the real engine, with no crawl file and no link followed.
 *
 * The page comes from its URL, or from a file that stands in for the download. Calls that return an
 * exit status have said what went wrong. */
#ifndef CREEL_CLI_TRIAL_H
#define CREEL_CLI_TRIAL_H

#include "app/launch/launch.h"
#include "cli/command.h"

/* For every command that tries a page. */
extern const creel__option creel__trial_options[];

typedef struct creel__trial {
    /* Filled by the caller. Only the first three are required. */
    creel__args *args;
    creel__store *store;
    const char *source;          /* a URL, a file, or "-" */
    const char *spider;          /* as `creel run` takes it; NULL keeps the page in `response` */
    const char *base_url, *type; /* of a file */
    const char *callback;
    const creel_value *meta;
    bool may_fetch;           /* although the page is a file */
    creel_signal_fn *observe; /* sees the items and requests; its data is the trial */

    creel__launch *launch;
    creel__source start;
    const char *url;
    bool from_file;
    creel__buffer file;
    creel__fingerprint fingerprint; /* of the page's request */
    creel__state state;
    creel_response *response;
} creel__trial;

/* Returns an exit status: CREEL__EXIT_OK if the page was handled. */
int creel__trial_run(creel__trial *trial);
/* Whether this is the request for the page itself. */
bool creel__trial_owns(const creel__trial *trial, const creel_request *req);
void creel__trial_clear(creel__trial *trial);

#endif
