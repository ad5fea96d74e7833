/* watchdog.c: names a callback that does not return. It has a thread, as the loop may be the one
 * stuck. */
#include "engine/job/private.h"

#include "async/timer.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

typedef struct creel__watchdog {
    creel__jobs *jobs;
    double limit;
    pthread_t thread;
    pthread_cond_t wake;
    bool quit;
} creel__watchdog;

static void look(const creel__watchdog *watchdog, double last_look, double now)
{
    for (const creel__link *link = watchdog->jobs->open.first; link; link = link->next) {
        const creel__job *job = CREEL__CONTAINER(link, creel__job, link);
        double since = job->busy_since;
        const char *where = job->where;

        if (job->kind == CREEL__PAGE && since && since + watchdog->limit > last_look &&
            since + watchdog->limit <= now)
            creel_log(CREEL_WARNING, "%s: %s has not returned after %g s", job->request->url.text,
                      where ? where : "a hook", watchdog->limit);
    }
}

static void *watch(void *data)
{
    creel__watchdog *watchdog = data;
    pthread_mutex_t *lock = &watchdog->jobs->lock;

    pthread_mutex_lock(lock);
    for (double last_look = creel__now(); !watchdog->quit;) {
        creel__cond_wait_for(&watchdog->wake, lock, fmin(fmax(watchdog->limit / 2, 0.01), 1));

        double now = creel__now();
        look(watchdog, last_look, now);
        last_look = now;
    }
    pthread_mutex_unlock(lock);
    return NULL;
}

creel__watchdog *creel__watchdog_new(creel__jobs *jobs)
{
    double limit =
        creel_value_real(creel__control_setting(jobs->context.control, "slow_callback"), 0);

    if (limit <= 0)
        return NULL;

    creel__watchdog *watchdog = creel__calloc(sizeof *watchdog);
    watchdog->jobs = jobs;
    watchdog->limit = limit;
    creel__cond_init(&watchdog->wake);
    if (creel__thread_start(&watchdog->thread, watch, watchdog, "creel-watchdog"))
        return watchdog;
    free(watchdog);
    return NULL;
}

void creel__watchdog_free(creel__watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->jobs->lock);
    watchdog->quit = true;
    pthread_cond_signal(&watchdog->wake);
    pthread_mutex_unlock(&watchdog->jobs->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->wake);
    free(watchdog);
}
