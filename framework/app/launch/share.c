/* share.c: makes a run one worker of a crawl that is shared through Redis. */
#include "app/launch/launch.h"

static bool is_lease(const creel_value *value)
{
    return value->real >= 1 && value->real <= 86400;
}

static bool is_crawl_name(const creel_value *value)
{
    return !strchr(value->bytes.data, ':');
}

static const creel__setting_check lease = {is_lease, "from 1 s to a day"};
static const creel__setting_check crawl_name = {is_crawl_name, "a name without a colon"};

static const creel__setting_spec settings[] = {
    {"redis", CREEL_SETTING_TEXT, NULL,
     "Share the crawl through redis://HOST:PORT/DB, rediss:// or unix:///PATH",
     .scope = CREEL__PER_WORKER, .form = CREEL__SERVER_URL},
    {"redis_password", CREEL_SETTING_SECRET, NULL,
     "Redis's password, if the URL in the setting redis has none", .scope = CREEL__PER_WORKER},
    {"redis_crawl", CREEL_SETTING_TEXT, NULL,
     "Name of the shared crawl; if unset, the spider's name", .scope = CREEL__PER_WORKER,
     .check = &crawl_name},
    {"redis_lease", CREEL_SETTING_SECONDS, "30",
     "How long a worker may be silent before others take over its requests and hosts",
     .scope = CREEL__PER_WORKER, .check = &lease},
    {"redis_wait", CREEL_SETTING_BOOL, "false",
     "When the shared queue is empty, wait for more work instead of exiting",
     .scope = CREEL__PER_WORKER},
    {0},
};

const creel_setting_row *const creel__share_settings = CREEL__SETTINGS_IN(settings);

#ifdef CREEL_WITH_REDIS

static bool read_options(creel__launch *launch, const char *url)
{
    creel__fleet_options *fleet = launch->fleet =
        creel__arena_zalloc(&launch->arena, sizeof *fleet);
    const creel__redis_tls_files files = {
        creel__settings_text(launch->settings, "ca_file"),
        creel__settings_text(launch->settings, "client_cert"),
        creel__settings_text(launch->settings, "client_key"),
        creel__settings_text(launch->settings, "client_key_password")};
    const char *error = creel__redis_address_parse(
        &launch->arena, url, creel__settings_text(launch->settings, "redis_password"), files,
        &fleet->address);

    fleet->crawl = creel__settings_text(launch->settings, "redis_crawl");
    fleet->waits = creel_value_bool(creel__settings_get(launch->settings, "redis_wait"), false);
    fleet->lease_seconds =
        creel_value_real(creel__settings_get(launch->settings, "redis_lease"), 0);
    return !error || creel__launch_misuse(launch, "the setting redis cannot be used: %s", error);
}

/* A secret is learnt as "ARG" or "setting:NAME", and its parts under longer names. */
static const creel_value *name_secrets(creel__launch *launch)
{
    static const char prefix[] = "setting:";
    creel_value *names = creel__container_new(&launch->arena, CREEL_MAP);

    for (size_t i = 0; i < launch->secrets.count; i++) {
        const creel__spelling *secret = &launch->secrets.list[i];
        bool is_setting = secret->kind != CREEL__SECRET_ARGUMENT;

        if (secret->kind == CREEL__SECRET_UNMARKED || secret->kind == CREEL__SECRET_FORMER)
            continue;

        const char *name = secret->name + (is_setting ? strlen(prefix) : 0);

        creel_value_set_bool(names,
                             creel__arena_printf(&launch->arena, "%s %.*s",
                                                 is_setting ? "setting" : "argument",
                                                 (int)strcspn(name, ":"), name),
                             true);
    }
    return names;
}

void creel__launch_share(creel__launch *launch)
{
    creel__setup *setup = creel__crawl_setup(launch->crawl);

    if (!launch->fleet)
        return;
    launch->fleet->spider = launch->spider->name;
    launch->fleet->file_name =
        creel__mask_text(&launch->secrets, CREEL__HIDE_IN_MESSAGE, &launch->arena, launch->db);
    launch->fleet->secrets = name_secrets(launch);
    launch->fleet->has_start =
        *setup->start_urls || setup->source_count || launch->spider->start || launch->spider->idle;
    setup->frontier = creel__redis_frontier_new(launch->fleet);
}

#else

static bool read_options(creel__launch *launch, const char *url)
{
    return creel__launch_fail(launch, "the setting redis needs a Creel that was built with "
                                      "hiredis, and this one was not");
}

void creel__launch_share(creel__launch *launch)
{
}

#endif

bool creel__launch_plan_sharing(creel__launch *launch)
{
    const char *url = creel__settings_text(launch->settings, "redis");

    /* A replay fetches nothing, whatever the crawl that it replays was told. */
    if (!url || launch->replay)
        return true;
    if (launch->again)
        return creel__launch_misuse(launch, "a shared crawl has one pass; for another, give it a "
                                            "new name with -s redis_crawl=NAME, and new files");
    return read_options(launch, url);
}

bool creel__launch_check_sharing(creel__launch *launch)
{
    const char *held = creel__file_shared_crawl(launch->file);
    creel__fleet_options *fleet = launch->fleet;

    if (!fleet)
        return !held || creel__launch_misuse(launch,
                                             "%s is one worker's part of a shared crawl; give it "
                                             "-s redis=URL, or join the parts with `creel merge`",
                                             launch->db);
    if (!held && !creel__file_is_new(launch->file))
        return creel__launch_misuse(
            launch, "%s holds a crawl that is not shared; a worker needs a file of its own",
            launch->db);
    if (held && fleet->crawl && strcmp(held, fleet->crawl) != 0)
        return creel__launch_misuse(launch, "%s is part of the shared crawl \"%s\", not \"%s\"",
                                    launch->db, held, fleet->crawl);
    if (!fleet->crawl)
        fleet->crawl = held ? creel__arena_strdup(&launch->arena, held) : launch->spider_name;
    return true;
}
