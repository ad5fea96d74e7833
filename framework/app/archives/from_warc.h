/* from_warc.h: a crawl whose answers come from an archive, and never from the network. */
#ifndef CREEL_APP_ARCHIVES_FROM_WARC_H
#define CREEL_APP_ARCHIVES_FROM_WARC_H

#include "engine/job/blueprint.h"
#include "http/secrets.h"
#include "storage/warc/captures.h"

/* Counted, because a thread that reads it can outlive a cancelled wait. */
typedef struct creel__warc_input {
    unsigned references;
    creel__arena arena;
    const char *path;
    const char *version; /* the source's name, which follows the files' sizes and times */
    creel__collection *collection;
    const creel__secrets *secrets; /* the launch's, so not for other threads */
    bool gives_starts;             /* the crawl has no other start, so it is given every page */
    creel_once *indexing;
    creel__captures index;
} creel__warc_input;

extern const creel_setting_row *const creel__from_warc_settings;

/* answers.c. On NULL, `*error` is in the arena. */
creel__warc_input *creel__warc_input_open(const char *path, creel__arena *arena,
                                          const char **error);
void creel__warc_input_unref(creel__warc_input *input);
/* Adds the stage that answers, behind all others. */
void creel__warc_input_add_stage(creel__warc_input *input, creel__blueprint *blueprint);
/* Whether that built-in stage must be left out. Most of those only deal with a live server. */
bool creel__warc_input_replaces(const creel__warc_input *input, const char *stage);

/* scans.c: these await. On false, the running scope has failed. */
/* Fills in `index`. */
bool creel__warc_input_index(creel__warc_input *input);
/* The `run` of a creel__source whose data is a creel__warc_input. */
void creel__warc_source_run(creel_crawl *crawl, void *data);
/* Where the source saw that request's page. False for a request that it did not make. */
bool creel__warc_source_place(const creel__warc_input *input, const creel_request *req,
                              creel__capture *capture);

#endif
