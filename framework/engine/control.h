/* control.h: what the crawl gives each module below it: where the run stands, and two ways to tell
 * it something. Only the crawl changes the fields. */
#ifndef CREEL_ENGINE_CONTROL_H
#define CREEL_ENGINE_CONTROL_H

#include "base/settings.h"

#include <creel/creel.h>

typedef enum creel__ending {
    CREEL__RUNNING,
    CREEL__FINISHED, /* nothing is left to do in this pass */
    CREEL__STOPPED,  /* a limit was reached, or creel_stop called */
    CREEL__INTERRUPTED,
    CREEL__ABORTED,
    CREEL__NEVER_OPENED /* an open hook failed, or the spider is unsound; nothing was fetched */
} creel__ending;

typedef struct creel__control {
    creel_crawl *crawl;
    struct event_base *base;
    const creel__settings *settings;
    /* Has the crawl look, soon, at what can go on. */
    void (*wake)(creel_crawl *crawl);
    /* The first ending stands, unless a failure follows one that was going well. */
    CREEL_PRINTF(3, 4)
    void (*end)(creel_crawl *crawl, creel__ending ending, const char *format, ...);

    _Atomic creel__ending ending;
    uint32_t depth_limit; /* UINT32_MAX for none */
    bool loaded;          /* what the store knows has been read */
    bool opened;          /* every open hook has succeeded */
    bool starting;        /* a start source is running */
    bool closing;         /* the close hooks have begun */
    bool short_of_memory;
} creel__control;

static inline void creel__wake(const creel__control *control)
{
    control->wake(control->crawl);
}

static inline bool creel__running(const creel__control *control)
{
    return control->ending == CREEL__RUNNING;
}

static inline const creel_value *creel__control_setting(const creel__control *control,
                                                        const char *name)
{
    return creel__settings_get(control->settings, name);
}

#endif
