/* secrets.c: finds what must reach neither the log nor the crawl file. */
#include "app/inputs/url_list.h"
#include "app/launch/launch.h"
#include "base/log.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

static const char *unescaped(creel__arena *arena, creel__span text)
{
    creel__buffer plain = {0};

    creel__url_unescape(&plain, text, false);
    return creel__buffer_move(&plain, arena);
}

/* The password in "scheme://user:password@host", of any scheme; empty if there is none. */
static creel__span password_in(const char *text, bool scheme_is_optional)
{
    const char *slashes = strstr(text, "://");

    if (!slashes && !scheme_is_optional)
        return creel__span_of(NULL);

    const char *user = slashes ? slashes + 3 : text;
    /* A proxy has no path, so a "/" or "#" before the "@" is a password's, left unescaped. */
    const char *at = memrchr(user, '@', scheme_is_optional ? strlen(user) : strcspn(user, "/?#"));
    const char *colon = at ? memchr(user, ':', (size_t)(at - user)) : NULL;

    return colon ? (creel__span){colon + 1, (size_t)(at - colon - 1)} : creel__span_of(NULL);
}

/* The value in a "Name: value" whose name says that it is a credential. */
static creel__span credential_in(const char *header)
{
    static const char *const marks[] = {"auth", "cookie", "token", "key", "secret", "session"};
    const char *colon = strchr(header, ':');

    for (size_t i = 0; colon && i < CREEL__COUNT(marks); i++) {
        const char *found = strcasestr(header, marks[i]);

        if (found && found < colon)
            return creel__span_of(colon + 1 + strspn(colon + 1, " \t"));
    }
    return creel__span_of(NULL);
}

static creel__span secret_in(const creel__setting_spec *row, const creel_value *value)
{
    if (creel_value_type(value) != CREEL_TEXT)
        return creel__span_of(NULL);
    if (row->type == CREEL_SETTING_SECRET)
        return value->bytes;
    if (row->form == CREEL__HEADER)
        return credential_in(value->bytes.data);
    return password_in(value->bytes.data, row->form == CREEL__SERVER_URL);
}

bool creel__setting_is_secret(const creel__setting *setting)
{
    CREEL_EACH(member, creel_value_members(setting->value)) {
        if (secret_in(setting->row, member).len)
            return true;
    }
    return secret_in(setting->row, setting->value).len > 0;
}

/* The name stands for the secret in the crawl file, so it must be the same in every run. */
static void hide(creel__launch *launch, const char *name, creel__span secret)
{
    creel__arena *arena = &launch->arena;

    if (!secret.len)
        return;

    const char *spellings[] = {creel__arena_copy(arena, secret.data, secret.len),
                               unescaped(arena, secret)};
    for (size_t i = 0; i < (strcmp(spellings[0], spellings[1]) != 0 ? 2 : 1); i++) {
        creel__log_hide(spellings[i]);
        if (name)
            creel_value_set_text(launch->hidden,
                                 i ? creel__arena_printf(arena, "%s:unescaped", name) : name,
                                 spellings[i]);
    }
}

static void withhold(creel__launch *launch, const char *kind, const char *name, const char *how)
{
    creel_value_set_text(launch->withheld, creel__arena_printf(&launch->arena, "%s/%s", kind, name),
                         how);
}

static void hide_arguments(creel__launch *launch)
{
    creel__arena *arena = &launch->arena;
    creel_value *plain = creel__container_new(arena, CREEL_MAP);

    CREEL_EACH(arg, creel_value_members(launch->args)) {
        creel__span password = password_in(arg->bytes.data, false);

        hide(launch, creel__arena_printf(arena, "%s:password", arg->key), password);
        if (!creel_value_get(launch->secrets, arg->key))
            creel_value_set_value(password.len ? launch->secrets : plain, arg->key, arg);
    }
    launch->args = plain;
    CREEL_EACH(secret, creel_value_members(launch->secrets)) {
        hide(launch, secret->key, secret->bytes);
        withhold(launch, "arg", secret->key,
                 creel__arena_printf(arena, "--secret %s=ENV_VAR", secret->key));
    }
}

void creel__launch_hide_secrets(creel__launch *launch)
{
    const creel__setting *setting;

    hide_arguments(launch);
    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const char *name = setting->row->name;

        if (!creel__setting_is_secret(setting))
            continue;
        /* Redis's password is no part of the crawl, and a merged file is resumed without it. */
        bool is_redis = setting->row->scope == CREEL__PER_WORKER;

        hide(launch, is_redis ? NULL : creel__arena_printf(&launch->arena, "setting:%s", name),
             secret_in(setting->row, setting->value));
        for (size_t n = 0; n < creel_value_count(setting->value); n++)
            hide(launch, creel__arena_printf(&launch->arena, "setting:%s:%zu", name, n),
                 secret_in(setting->row, setting->value->members[n]));
        if (setting->origin >= CREEL__FROM_CONFIG)
            withhold(launch, "setting", name,
                     creel__arena_printf(&launch->arena, "-s %s=...", name));
    }
}

creel_value *creel__launch_mask(creel__launch *launch, creel__masking masking,
                                const creel_value *value)
{
    creel_value *copy = creel__value_copy(&launch->arena, value);
    creel__secrets secrets = {0};

    creel__secrets_learn(&secrets, &launch->arena, launch->secrets);
    creel__mask_value(&secrets, masking, &launch->arena, copy);
    return copy;
}

static bool set_once(creel__launch *launch, const char *name, const char *text)
{
    const creel__setting *setting = creel__settings_find(launch->settings, name);

    if (setting && setting->origin == CREEL__FROM_COMMAND_LINE && strcmp(setting->text, text) != 0)
        return creel__launch_misuse(launch,
                                    "a crawl has one user and password, for one site, but the "
                                    "start URLs and settings disagree on %s",
                                    name);

    const char *error = creel__settings_set(launch->settings, name, text, CREEL__FROM_COMMAND_LINE);

    return !error || creel__launch_fail(launch, "%s", error);
}

/* Left in the URL, a password would be stored with it, and with every relative link after it. */
static const char *without_login(creel__launch *launch, const char *text)
{
    creel__arena *arena = &launch->arena;
    creel__url url;

    if (!creel__url_split(text, &url) || text[url.host_start - 1] != '@')
        return text;

    const char *user = strstr(text, "://") + 3, *host = text + url.host_start;
    const char *bare = creel__arena_printf(arena, "%.*s%s", (int)(user - text), text, host);
    const char *origin = creel__arena_copy(arena, bare, url.path_start - (size_t)(host - user));
    const char *name = unescaped(arena, (creel__span){user, strcspn(user, ":@")});

    return set_once(launch, "http_auth_origin", origin) && set_once(launch, "http_user", name) &&
                   set_once(launch, "http_password", unescaped(arena, password_in(text, false)))
               ? bare
               : NULL;
}

bool creel__launch_settle_start_urls(creel__launch *launch)
{
    creel_value *settled = creel__container_new(&launch->arena, CREEL_LIST);
    struct stat status;

    CREEL_EACH(typed, creel_value_members(launch->start_urls)) {
        const char *text = typed->bytes.data;
        const char *url = creel__url_as_typed(&launch->arena, typed->bytes);

        hide(launch, NULL, password_in(text, !url));
        if (!strstr(text, "://") && stat(text, &status) == 0 && S_ISREG(status.st_mode))
            return creel__launch_misuse(
                launch, "%s is a file, not a URL; give a list of URLs with --urls", text);
        if (!url)
            return creel__launch_misuse(launch, "\"%s\" is not an http or https URL", text);
        if (!(url = without_login(launch, url)))
            return false;
        creel_value_set_text(settled, NULL, url);
    }
    launch->start_urls = settled;
    return true;
}
