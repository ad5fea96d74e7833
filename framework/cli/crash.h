/* crash.h: a plugin that crashes costs its page, and not the crawl.
 *
 * The signal handler only notes the crash in a file in memory, and starts the program anew. The new
 * process reports it, and hands the engine the suspects. */
#ifndef CREEL_CLI_CRASH_H
#define CREEL_CLI_CRASH_H

#include "app/launch/launch.h"

typedef struct creel__crash {
    int signal;
    int64_t done;  /* how many requests were */
    bool stopping; /* the user had asked it to */
    creel__fingerprint page;
    char url[2048], where[128]; /* either may be empty */
    int frame_count;
    struct {
        char file[256];
        uintptr_t offset;
    } frames[24];
} creel__crash;

typedef CREEL__ARRAY(creel__crash) creel__crashes;

/* crash.c */
/* Those that this process was restarted after, oldest first. Call it once, before the next. */
creel__crashes creel__crashes_inherit(creel__arena *arena);
void creel__crashes_catch(creel__arena *arena, char **argv, const creel_crawl *crawl);
/* From now on a crash ends the process. */
void creel__crashes_release(void);

/* crash_report.c: logs the last crash, and tells the crawl (if there is one) of the suspects. False
 * if the crashes show that going on is of no use. */
bool creel__crashes_review(creel__arena *arena, creel__crashes crashes, creel_crawl *crawl);

#endif
