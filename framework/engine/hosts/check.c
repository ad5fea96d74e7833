/* check.c: asks a site that has answered whether it still does.
 *
 * A check takes no slot, since requests that hang may hold them all. It still keeps to the site's
 * delay and to any pause that the site has asked for. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <stdlib.h>

static const double avoid_seconds = 60;

typedef enum rank {
    PREFERRED,
    MAYBE_SLOW,
    AVOIDED,
    TROUBLED
} rank;

struct creel__check {
    creel__witnesses *witnesses;
    creel__witness *witness; /* another site may take its place meanwhile */
    creel__arena arena;
    creel__transfer *transfer;
    creel__checked_fn *checked;
    void *data;
    double started_at;
};

static void free_check(creel__check *check)
{
    creel__arena_clear(&check->arena);
    free(check);
}

/* A slow check settles nothing, so a run of them would hold every failure in doubt. */
static void rate_witness(const creel__check *check, bool answered)
{
    double now = creel__now();
    bool was_slow = now - check->started_at > CREEL__SLOW_CHECK_SECONDS;

    if (check->witness->asked_at == check->started_at)
        check->witness->avoided_until = was_slow || !answered ? now + avoid_seconds : 0;
    if (was_slow || !answered)
        check->witnesses->wary_until = answered ? now + avoid_seconds : 0;
}

static void on_ended(void *data, const creel__transfer_end *end)
{
    creel__check *check = data;

    rate_witness(check, end->answered);
    check->checked(check->data, end, check->started_at);
    creel__response_free(end->response);
    free_check(check);
}

static double free_at(creel__hosts *hosts, const creel__witness *witness, const creel__site *site)
{
    creel__host_load load = creel__hosts_load(hosts, witness->host);

    return fmax(load.paused_until,
                fmax(witness->asked_at, site ? site->answered_at : 0) + load.gap);
}

/* The last sites to answer are often the slowest ones, and the first are the quickest. */
static rank rank_of(const creel__witnesses *all, const creel__witness *witness,
                    const creel__site *site, double now)
{
    if (site && site->failed_at > site->answered_at)
        return TROUBLED;
    if (now < witness->avoided_until)
        return AVOIDED;
    return now < all->wary_until && witness >= all->list + CREEL__LASTING_WITNESSES ? MAYBE_SLOW
                                                                                    : PREFERRED;
}

/* Those of a rank take turns, and one that has had trouble is asked only if all have. */
static creel__witness *choose(creel__hosts *hosts, creel__witnesses *all, double *wait)
{
    double now = creel__now();

    *wait = INFINITY;
    for (rank wanted = PREFERRED; wanted < TROUBLED || (wanted == TROUBLED && isinf(*wait));
         wanted++) {
        for (size_t tried = 0; tried < all->count; tried++) {
            creel__witness *witness = &all->list[all->next++ % all->count];
            const creel__site *site = creel__witness_site(hosts, witness);

            if (rank_of(all, witness, site, now) != wanted)
                continue;
            *wait = fmin(*wait, free_at(hosts, witness, site) - now);
            if (*wait <= 0)
                return witness;
        }
    }
    return NULL;
}

static creel_request *request_for(const creel__hosts *hosts, creel__arena *arena, const char *link,
                                  const char *proxy)
{
    const creel__control *control = hosts->options.control;
    double timeout = creel_value_real(creel__control_setting(control, "connect_timeout"), 0);
    creel__url url;

    if (!creel__url_split(link, &url))
        return NULL;

    creel_request *req = creel__request_new(arena, &url);
    req->settings = control->settings;
    req->inner = true;
    req->fresh = true;
    creel_request_set_header(req, "User-Agent",
                             creel_value_text(creel__control_setting(control, "user_agent")));
    creel_request_override(req, "proxy", *proxy ? proxy : "none");
    creel_request_override(req, "max_body", "64kB");
    if (timeout > 0 && timeout < creel_value_real(creel__control_setting(control, "timeout"), 0))
        creel_request_override(req, "timeout", creel__arena_printf(arena, "%.3f", timeout));
    return req;
}

creel__check *creel__check_start(creel__hosts *hosts, const char *proxy, bool asks_for_page,
                                 creel__checked_fn *checked, void *data, double *wait)
{
    static const creel__transfer_events events = {.ended = on_ended};
    creel__witnesses *all = creel__witnesses_for(hosts, proxy);
    creel__witness *witness = choose(hosts, all, wait);

    if (!witness)
        return NULL;

    const creel__site *site = creel__witness_site(hosts, witness);
    creel__check *check = creel__malloc(sizeof *check);

    *check = (creel__check){.witnesses = all,
                            .witness = witness,
                            .checked = checked,
                            .data = data,
                            .started_at = creel__now()};

    creel_request *req = request_for(
        hosts, &check->arena,
        creel__arena_printf(&check->arena, "%s%s", witness->origin,
                            asks_for_page && site && site->page ? site->page : "/robots.txt"),
        proxy);
    witness->asked_at = check->started_at;
    if (!req) {
        free_check(check);
        *wait = 1;
        return NULL;
    }
    req->from_public = witness->is_public;
    check->transfer = creel__transfer_start(hosts->downloader, req, &events, check);
    return check;
}

void creel__check_cancel(creel__check *check)
{
    if (!check)
        return;
    creel__transfer_cancel(check->transfer);
    free_check(check);
}
