/* table.c: the hosts by name, with their limits and what each stage keeps for them. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <event2/event.h>
#include <math.h>
#include <stdlib.h>

/* One stage's limits and data for a host. */
typedef struct creel__host_share {
    struct creel__host_share *next;
    const creel__host_user *user;
    double delay;
    int concurrency;
    max_align_t data[];
} creel__host_share;

static const char *read_rules(const creel__control *control, creel__arena *arena, const char *name,
                              const char *replaces, creel__host_rules *rules)
{
    CREEL_EACH(member, creel_value_members(creel__control_setting(control, name))) {
        const char *entry = creel_value_text(member), *equals = strchr(entry, '=');
        const char *error = "it is not DOMAIN=VALUE";
        const creel_value *value =
            equals ? creel__settings_parse(control->settings, arena, replaces, equals + 1, &error)
                   : NULL;

        if (!value)
            return creel__arena_printf(arena, "%s: \"%s\": %s", name, entry, error);
        *CREEL__APPEND(arena, *rules) =
            (creel__host_rule){{entry, (size_t)(equals - entry)}, value};
    }
    return NULL;
}

const char *creel__host_table_configure(creel__hosts *hosts, creel__arena *arena)
{
    const creel__control *control = hosts->options.control;
    const char *error = read_rules(control, arena, "host_delay", "delay", &hosts->delays);

    hosts->delay = creel_value_real(creel__control_setting(control, "delay"), 0);
    hosts->delay_spread = creel_value_real(creel__control_setting(control, "delay_spread"), 0);
    hosts->per_host = creel_value_int(creel__control_setting(control, "concurrency_per_host"), 0);
    return error ? error
                 : read_rules(control, arena, "host_concurrency", "concurrency_per_host",
                              &hosts->concurrencies);
}

/* The value of the longest domain that holds the host, or NULL. */
static const creel_value *rule_for(const creel__host_rules *rules, const char *name)
{
    const creel__host_rule *best = NULL;

    for (size_t i = 0; i < rules->count; i++) {
        const creel__host_rule *rule = &rules->list[i];

        if (creel__host_in_domain(creel__span_of(name), rule->domain) &&
            (!best || rule->domain.len > best->domain.len))
            best = rule;
    }
    return best ? best->value : NULL;
}

creel__host *creel__host_named(creel__hosts *hosts, const char *name)
{
    if (hosts->recent && strcmp(hosts->recent->name, name) == 0)
        return hosts->recent;

    creel__table_entry *slot = creel__table_put(&hosts->table, name, strlen(name));
    if (!slot->value) {
        int64_t most = creel_value_int(rule_for(&hosts->concurrencies, name), hosts->per_host);
        uint32_t concurrency = most < 1 ? 1 : most > INT32_MAX ? INT32_MAX : (uint32_t)most;
        creel__host *host = creel__malloc(sizeof *host);

        *host = (creel__host){
            .name = slot->key,
            .hosts = hosts,
            .pace = creel__pace_new(creel_value_real(rule_for(&hosts->delays, name), hosts->delay),
                                    hosts->delay_spread),
            .set_concurrency = concurrency,
            .concurrency = concurrency};
        slot->value = host;
    }
    return hosts->recent = slot->value;
}

void creel__host_review(creel__host *host)
{
    if (host->waiting.first)
        creel__list_add(&host->hosts->turns, &host->turn);
    creel__wake(host->hosts->options.control);
}

void creel__hosts_review(creel__hosts *hosts, const char *name)
{
    creel__host_review(creel__host_named(hosts, name));
}

creel__host_load creel__hosts_load(creel__hosts *hosts, const char *name)
{
    const creel__host *host = creel__host_named(hosts, name);
    const creel__pace *pace = &host->pace;

    return (creel__host_load){
        .active = host->active,
        .concurrency = host->concurrency,
        .gap = fmax(pace->drawn_delay ? pace->drawn_delay : pace->set_delay, pace->stage_delay),
        .least_gap = fmax(pace->set_delay * (1 - pace->spread), pace->stage_delay),
        .paused_until = pace->paused_until};
}

static void free_host(void *data)
{
    creel__host *host = data;

    for (creel__host_share *share = host->shares, *next; share; share = next) {
        next = share->next;
        if (share->user->clear_data)
            share->user->clear_data(share->data);
        free(share);
    }
    if (host->timer)
        event_free(host->timer);
    free(host);
}

void creel__host_table_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->table, free_host);
}

static creel__host_share *share_of(creel__host *host, const creel__host_user *user)
{
    creel__host_share **link = &host->shares;

    while (*link && (*link)->user != user)
        link = &(*link)->next;
    if (!*link) {
        *link = creel__calloc(sizeof **link + user->data_size);
        (*link)->user = user;
    }
    return *link;
}

void *creel__hosts_data(creel__hosts *hosts, const char *name, const creel__host_user *user)
{
    return share_of(creel__host_named(hosts, name), user)->data;
}

void creel__hosts_limit(creel__hosts *hosts, const char *name, const creel__host_user *user,
                        double delay, int concurrency)
{
    creel__host *host = creel__host_named(hosts, name);
    creel__host_share *own = share_of(host, user);

    own->delay = delay;
    own->concurrency = concurrency;
    host->pace.stage_delay = 0;
    host->concurrency = host->set_concurrency;
    for (const creel__host_share *share = host->shares; share; share = share->next) {
        host->pace.stage_delay = fmax(host->pace.stage_delay, share->delay);
        if (share->concurrency > 0 && (uint32_t)share->concurrency < host->concurrency)
            host->concurrency = (uint32_t)share->concurrency;
    }
    creel__host_review(host);
}

void creel__hosts_pause(creel__hosts *hosts, const char *name, double seconds)
{
    creel__pace *pace = &creel__host_named(hosts, name)->pace;

    pace->paused_until = fmax(pace->paused_until, creel__now() + seconds);
}
