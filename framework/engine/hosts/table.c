/* table.c: the hosts that are in memory, by name, with the limits that the settings give them. */
#include "engine/hosts/private.h"

#include "base/clock.h"

#include <event2/event.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WINDOW_PER_IDLE_HOST = 50
};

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

static bool is_given(const creel__control *control, const char *name)
{
    const creel_value *value = creel__control_setting(control, name);
    const char *text = creel_value_text(value);

    return creel_value_count(value) || (text && *text && strcmp(text, "none") != 0);
}

const char *creel__host_table_configure(creel__hosts *hosts, creel__arena *arena)
{
    const creel__control *control = hosts->options.control;
    const char *error = read_rules(control, arena, "host_delay", "delay", &hosts->delays);
    const char *grouping = creel_value_text(creel__control_setting(control, "polite_by"));

    hosts->grouping = strcmp(grouping, "domain") == 0    ? CREEL__BY_DOMAIN
                      : strcmp(grouping, "address") == 0 ? CREEL__BY_ADDRESS
                                                         : CREEL__BY_NAME;
    hosts->has_proxy = is_given(control, "proxy") || is_given(control, "proxies") ||
                       is_given(control, "proxies_file");
    hosts->most_idle = (size_t)creel_value_int(creel__control_setting(control, "queue_window"), 0) /
                       WINDOW_PER_IDLE_HOST;
    hosts->scratch.path =
        hosts->options.scratch_path ? hosts->options.scratch_path : P_tmpdir "/creel";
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

creel__host *creel__host_ref(creel__host *host)
{
    creel__hosts *hosts = host->hosts;

    if (host->refs++ == 0) {
        creel__list_remove(host->connected ? &hosts->lingering : &hosts->idle, &host->unused);
        --*(host->connected ? &hosts->lingering_count : &hosts->idle_count);
    }
    return host;
}

void creel__host_unref(creel__host *host)
{
    creel__hosts *hosts = host->hosts;

    if (--host->refs == 0) {
        host->unused_since = creel__now();
        creel__list_add(host->connected ? &hosts->lingering : &hosts->idle, &host->unused);
        ++*(host->connected ? &hosts->lingering_count : &hosts->idle_count);
    }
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
            .refs = 1};
        slot->value = host;
        creel__shares_load(host);
        creel__host_unref(host);
    }
    return hosts->recent = slot->value;
}

creel__host *creel__hosts_ref(creel__hosts *hosts, const char *name)
{
    return creel__host_ref(creel__host_named(hosts, name));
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

    creel__shares_free(host->shares);
    if (host->timer)
        event_free(host->timer);
    free(host);
}

void creel__host_remove(creel__host *host)
{
    creel__hosts *hosts = host->hosts;

    creel__host_ref(host); /* which takes it off the idle list */
    creel__list_remove(&hosts->turns, &host->turn);
    if (host->server && host->server != host)
        creel__host_unref(host->server);
    hosts->recent = NULL;
    free_host(creel__table_remove(&hosts->table, host->name, strlen(host->name)));
}

void creel__host_table_clear(creel__hosts *hosts)
{
    creel__table_clear(&hosts->table, free_host);
    creel__table_clear(&hosts->pinned, creel__shares_free);
    creel__scratch_clear(&hosts->scratch);
}

void *creel__hosts_data(creel__hosts *hosts, const char *name, const creel__host_user *user)
{
    return creel__share_data(creel__host_named(hosts, name), user);
}

void creel__hosts_limit(creel__hosts *hosts, const char *name, const creel__host_user *user,
                        double delay, int concurrency)
{
    creel__host *host = creel__host_named(hosts, name);

    creel__share_limit(host, user, delay, concurrency);
    creel__host_review(host->server ? host->server : host);
}

void creel__hosts_pause(creel__hosts *hosts, const char *name, double seconds)
{
    creel__host *host = creel__host_named(hosts, name);
    double until = host->pace.paused_until = fmax(host->pace.paused_until, creel__now() + seconds);

    if (host->server && !host->cut_off)
        host->server->pace.paused_until = fmax(host->server->pace.paused_until, until);
}
