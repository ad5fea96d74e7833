/* lessons.h: what render=auto has learnt of one host, and what it does with the next page.
 *
 * Pages are put in groups by their scripts and by the pattern of their paths. A sample is a page
 * that is drawn and then compared with how it was sent. Nothing here waits or reads a clock. */
#ifndef CREEL_MIDDLEWARES_RENDER_LESSONS_H
#define CREEL_MIDDLEWARES_RENDER_LESSONS_H

#include "shell.h"

#include <creel/value.h>

#define CREEL__MOST_GROUPS 128

typedef struct creel__page_group {
    uint32_t scripts;
    uint32_t pattern; /* a hash; 0 for shells, whose path says nothing */
    int64_t pages, unchanged_samples;
    bool needs_browser;
} creel__page_group;

/* A zeroed one knows nothing. */
typedef struct creel__lessons {
    creel__page_group *groups;
    size_t count;
    int64_t unchanged_samples; /* of pages that are not shells */
    bool is_sampling;
} creel__lessons;

typedef enum creel__treatment {
    CREEL__LEAVE_AS_SENT,
    CREEL__DRAW,
    CREEL__SAMPLE,
    CREEL__ASK_AGAIN /* when the sample that is being drawn has been judged */
} creel__treatment;

/* After CREEL__SAMPLE, creel__lessons_learn must follow. */
creel__treatment creel__lessons_decide(creel__lessons *lessons, const char *path,
                                       creel__outline outline);
/* Returns how many pages were left as sent in a group that now proves to need the browser. */
int64_t creel__lessons_learn(creel__lessons *lessons, const char *path, creel__outline outline,
                             bool changed);

const creel_value *creel__lessons_save(const creel__lessons *lessons);
void creel__lessons_load(creel__lessons *lessons, const creel_value *saved);

#endif
