/* idle.c: what becomes of a host that nothing refers to.
 *
 * It lingers briefly with its connections, since a redirect or an inner fetch may lead to it again.
 * Then it is idle, and when many are, the oldest are written out. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <errno.h>

static const double linger_seconds = 1;

enum {
    MOST_LINGERING = 16
};

static creel__host *oldest(const creel__list *list)
{
    return CREEL__CONTAINER(list->first, creel__host, unused);
}

static void disconnect(creel__hosts *hosts, size_t kept)
{
    double cutoff = hosts->lingering.first ? creel__now() - linger_seconds : 0;

    while (hosts->lingering.first &&
           (hosts->lingering_count > kept || oldest(&hosts->lingering)->unused_since < cutoff)) {
        creel__host *host = creel__host_ref(oldest(&hosts->lingering));

        creel__downloader_close_host(hosts->downloader, host->name);
        host->connected = false;
        creel__host_unref(host);
    }
}

static void write_out(creel__hosts *hosts, size_t kept)
{
    while (hosts->idle_count > kept && !hosts->scratch_failed) {
        creel__host *host = oldest(&hosts->idle);

        if (creel__shares_save(host)) {
            creel__host_remove(host);
        } else {
            hosts->scratch_failed = true;
            creel_log(CREEL_WARNING,
                      "cannot write a scratch file beside %s: %s; idle hosts stay in memory",
                      hosts->scratch.path, strerror(errno));
        }
    }
}

void creel__idle_trim(creel__hosts *hosts)
{
    disconnect(hosts, MOST_LINGERING);
    write_out(hosts, hosts->most_idle);
}

void creel__idle_shed(creel__hosts *hosts)
{
    disconnect(hosts, 0);
    write_out(hosts, 0);
}
