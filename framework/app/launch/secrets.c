/* secrets.c: which parts of a command are secrets. http/secrets.h does the masking. */
#include "app/inputs/url_list.h"
#include "app/launch/launch.h"
#include "text/ascii.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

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

static bool is_among(creel__span word, const char *const *words)
{
    while (*words && !creel__ascii_equals(word, *words))
        words++;
    return *words != NULL;
}

/* Any part of the name counts, since sites run words together, as in "X-Mysitetoken". */
bool creel__header_is_secret(creel__span name)
{
    CREEL_EACH(hint, CREEL_LIST("auth", "cookie", "key", "secret", "session", "token"))
        for (size_t at = 0, len = strlen(hint); at + len <= name.len; at++)
            if (strncasecmp(name.data + at, hint, len) == 0)
                return true;
    return false;
}

/* Whether a page could hold this text by chance: it is short, or is words such as "Jane Smith". */
static bool is_ordinary_text(const char *text)
{
    enum {
        SHORTEST_TOKEN = 8,
        LONGEST_WORD = 15
    };
    size_t letters = 0;

    if (strlen(text) < SHORTEST_TOKEN)
        return true;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == ' ')
            letters = 0;
        else if (*at < 0x80 &&
                 (!(islower(*at) || (isupper(*at) && !letters)) || ++letters > LONGEST_WORD))
            return false;
    }
    return true;
}

static creel__secret_kind kind_of_header(creel__span name, const char *value)
{
    if (!creel__header_is_secret(name))
        return CREEL__SECRET_FORMER;
    return is_among(name, CREEL_LIST("authorization", "proxy-authorization", "cookie")) ||
                   !is_ordinary_text(value)
               ? CREEL__SECRET_SETTING
               : CREEL__SECRET_GUESSED;
}

/* The part of a value, or of a list's entry, that may be a secret. `kind` comes in as that of the
 * entry before, since a list is also split at the commas inside a header's value. */
static creel__span secret_in(const creel__setting_spec *row, const creel_value *value,
                             creel__secret_kind *kind)
{
    if (creel_value_type(value) != CREEL_TEXT)
        return creel__span_of(NULL);

    const char *text = value->bytes.data, *colon = text + strcspn(text, ":=\"");

    if (row->form == CREEL__HEADER) {
        if (*colon != ':')
            return value->bytes;

        const char *content = colon + 1 + strspn(colon + 1, " \t");

        *kind =
            kind_of_header(creel__ascii_trim((creel__span){text, (size_t)(colon - text)}), content);
        return creel__span_of(content);
    }
    *kind = row->scope == CREEL__PER_WORKER ? CREEL__SECRET_UNMARKED : CREEL__SECRET_SETTING;
    return row->type == CREEL_SETTING_SECRET ? value->bytes
                                             : password_in(text, row->form == CREEL__SERVER_URL);
}

bool creel__setting_is_secret(const creel__setting *setting)
{
    creel__secret_kind kind = CREEL__SECRET_FORMER;

    CREEL_EACH(member, creel_value_members(setting->value)) {
        if (secret_in(setting->row, member, &kind).len && kind != CREEL__SECRET_FORMER)
            return true;
    }
    return secret_in(setting->row, setting->value, &kind).len && kind != CREEL__SECRET_FORMER;
}

static void learn(creel__launch *launch, creel__secret_kind kind, const char *name,
                  creel__span text)
{
    creel__secrets_learn(&launch->secrets, &launch->arena, kind, name, text, false);
}

static void withhold(creel__launch *launch, const char *kind, const char *name, const char *how)
{
    creel_value_set_text(launch->withheld, creel__arena_printf(&launch->arena, "%s/%s", kind, name),
                         how);
}

void creel__launch_learn_secret_arguments(creel__launch *launch)
{
    creel__arena *arena = &launch->arena;
    creel_value *plain = creel__container_new(arena, CREEL_MAP);

    CREEL_EACH(arg, creel_value_members(launch->args)) {
        creel__span password = password_in(arg->bytes.data, false);

        learn(launch, CREEL__SECRET_ARGUMENT, creel__arena_printf(arena, "%s:password", arg->key),
              password);
        if (!creel_value_get(launch->secret_args, arg->key))
            creel_value_set_value(password.len ? launch->secret_args : plain, arg->key, arg);
    }
    launch->args = plain;
    CREEL_EACH(secret, creel_value_members(launch->secret_args)) {
        learn(launch, CREEL__SECRET_ARGUMENT, secret->key, secret->bytes);
        withhold(launch, "arg", secret->key,
                 creel__arena_printf(arena, "--secret %s=ENV_VAR", secret->key));
    }
}

static void learn_value(creel__launch *launch, const creel__setting_spec *row, const char *name,
                        const creel_value *value, creel__secret_kind *kind)
{
    creel__span secret = secret_in(row, value, kind);
    bool in_url = row->form != CREEL__HEADER && row->type != CREEL_SETTING_SECRET;

    creel__secrets_learn(&launch->secrets, &launch->arena, *kind, name, secret, in_url);
    if (!secret.len || row->form != CREEL__HEADER || *kind != CREEL__SECRET_SETTING)
        return;

    /* In "Bearer TOKEN", the token is as secret without its scheme. */
    const char *space = secret.data + strcspn(secret.data, " =");

    if (*space == ' ')
        learn(launch, *kind, creel__arena_printf(&launch->arena, "%s:token", name),
              creel__span_of(space + strspn(space, " ")));
}

void creel__launch_learn_secret_settings(creel__launch *launch)
{
    creel__arena *arena = &launch->arena;
    const creel__setting *setting;

    for (size_t i = 0; (setting = creel__settings_at(launch->settings, i)); i++) {
        const creel__setting_spec *row = setting->row;
        const char *name = creel__arena_printf(arena, "setting:%s", row->name);
        creel__secret_kind kind = CREEL__SECRET_FORMER;

        learn_value(launch, row, name, setting->value, &kind);
        for (size_t n = 0; n < creel_value_count(setting->value); n++)
            learn_value(launch, row, creel__arena_printf(arena, "%s:%zu", name, n),
                        setting->value->members[n], &kind);
        if (setting->origin >= CREEL__FROM_CONFIG && creel__setting_is_secret(setting))
            withhold(launch, "setting", row->name,
                     creel__arena_printf(arena, "-s %s=...", row->name));
    }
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
    const char *name = creel__url_unescaped(arena, (creel__span){user, strcspn(user, ":@")});

    return set_once(launch, "http_auth_origin", origin) && set_once(launch, "http_user", name) &&
                   set_once(launch, "http_password",
                            creel__url_unescaped(arena, password_in(text, false)))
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

        /* An earlier run settled it, and its marks must stay as they are until they are restored.
         */
        if (launch->applied_recipe && creel__has_mark(text)) {
            creel_value_set_text(settled, NULL, text);
            continue;
        }
        learn(launch, CREEL__SECRET_UNMARKED, "start URL", password_in(text, !url));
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
