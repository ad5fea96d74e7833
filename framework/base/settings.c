#include "base/settings.h"

#include "base/nearest.h"
#include "base/own_text.h"
#include "base/table.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>

struct creel__settings {
    creel__arena arena;
    creel__table by_name;
    creel__setting **ordered;
    size_t count;
    bool hides_any;
};

typedef struct unit {
    const char *name;
    double factor;
} unit;

static const unit no_units[] = {{"", 1}, {0}};
static const unit time_units[] = {{"", 1},     {"s", 1},    {"ms", 1e-3}, {"m", 60},
                                  {"min", 60}, {"h", 3600}, {"d", 86400}, {0}};
static const unit size_units[] = {{"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},
                                  {"KiB", 0x1p10}, {"M", 0x1p20},  {"MB", 0x1p20},  {"MiB", 0x1p20},
                                  {"G", 0x1p30},   {"GB", 0x1p30}, {"GiB", 0x1p30}, {0}};

static const struct {
    const char *name, *expected;
} types[] = {
    [CREEL_SETTING_TEXT] = {"text", NULL},
    [CREEL_SETTING_BOOL] = {"boolean", "true or false"},
    [CREEL_SETTING_INT] = {"integer", "a whole number, 0 or more"},
    [CREEL_SETTING_REAL] = {"number", "a number such as 0.5"},
    [CREEL_SETTING_SECONDS] = {"time", "a time such as 1.5, 500ms, 30s, 2m, 1h or 7d"},
    [CREEL_SETTING_SIZE] = {"size", "a size such as 512KB, 64MB or 2GB"},
    [CREEL_SETTING_LIST] = {"list", NULL},
    [CREEL_SETTING_SECRET] = {"secret", NULL},
};

const char *creel__setting_type_name(creel_setting_type type)
{
    return types[type].name;
}

const char *creel__origin_name(creel__origin origin)
{
    static const char *const names[] = {"default",     "spider",     "config file",
                                        "environment", "crawl file", "command line"};

    return names[origin];
}

static bool read_bool(const char *text, int64_t *truth)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < CREEL__COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *truth = (int64_t)(i % 2);
            return true;
        }
    }
    return false;
}

static bool read_integer(const char *text, int64_t *number)
{
    char *end = NULL;

    errno = 0;
    *number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

/* A decimal number that is not negative, and its unit. The host program's locale plays no part. */
static bool read_quantity(const char *text, const unit *units, double limit, double *number)
{
    if (!isdigit((unsigned char)*text) && *text != '.')
        return false;

    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    char *end = NULL;

    *number = strtod_l(text, &end, plain);
    freelocale(plain);
    if (end == text || strpbrk(text, "xX"))
        return false;
    end += strspn(end, " ");
    for (; units->name; units++) {
        if (strcasecmp(end, units->name) == 0) {
            *number *= units->factor;
            return *number <= limit;
        }
    }
    return false;
}

static creel__span trimmed(const char *text, size_t len)
{
    while (len && isspace((unsigned char)text[len - 1]))
        len--;
    for (; len && isspace((unsigned char)*text); len--)
        text++;
    return (creel__span){text, len};
}

static creel_value *read_list(creel__arena *arena, const char *text)
{
    creel_value *list = creel__container_new(arena, CREEL_LIST);
    creel__buffer member = {0};

    do {
        for (member.len = 0; *text && *text != ','; text++) {
            text += text[0] == '\\' && text[1] == ',';
            creel__buffer_add_char(&member, *text);
        }

        creel_value word = {.type = CREEL_TEXT};

        word.bytes = trimmed(creel__buffer_text(&member), member.len);
        if (word.bytes.len)
            creel__container_add(list, creel__span_of(NULL), creel__value_new(arena, word));
    } while (*text++);
    creel__buffer_free(&member);
    return list;
}

static bool read_scalar(creel_setting_type type, const char *text, creel_value *value)
{
    double number = 0;
    bool negative = *text == '-', ok = false;

    switch (type) {
    case CREEL_SETTING_BOOL:
        value->type = CREEL_BOOL;
        return read_bool(text, &value->integer);
    case CREEL_SETTING_INT:
        value->type = CREEL_INT;
        return read_integer(text, &value->integer);
    case CREEL_SETTING_REAL:
        ok = read_quantity(text + negative, no_units, 1e300, &number);
        *value = (creel_value){.type = CREEL_REAL, .real = negative ? -number : number};
        return ok;
    case CREEL_SETTING_SECONDS:
        value->type = CREEL_REAL;
        return read_quantity(text, time_units, 1e10, &value->real);
    default:
        ok = read_quantity(text, size_units, 0x1p62, &number);
        *value = (creel_value){.type = CREEL_INT, .integer = ok ? (int64_t)number : 0};
        return ok;
    }
}

static creel_value *read_value(const creel__setting_spec *row, creel__arena *arena,
                               const char *text, const char **error)
{
    creel_value value = {.type = CREEL_NULL};

    if (!*text && !row->fallback)
        return creel__value_new(arena, value);
    if (row->type == CREEL_SETTING_LIST)
        return read_list(arena, text);
    if (row->type == CREEL_SETTING_TEXT || row->type == CREEL_SETTING_SECRET)
        return creel__value_new(arena,
                                (creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(text)});

    creel__span word = trimmed(text, strlen(text));

    if (read_scalar(row->type, creel__arena_copy(arena, word.data, word.len), &value))
        return creel__value_new(arena, value);
    *error = creel__arena_printf(arena, "the setting %s must be %s, not \"%s\"", row->name,
                                 types[row->type].expected, text);
    return NULL;
}

creel__settings *creel__settings_new(void)
{
    return creel__calloc(sizeof(creel__settings));
}

void creel__settings_free(creel__settings *settings)
{
    if (!settings)
        return;
    creel__table_clear(&settings->by_name, NULL);
    creel__arena_clear(&settings->arena);
    free(settings);
}

static creel__setting *find(const creel__settings *settings, const char *name)
{
    creel__setting *setting = creel__table_get(&settings->by_name, name, strlen(name));

    return setting && setting->hides && creel__is_own_text(name) ? setting->hides : setting;
}

const creel__setting *creel__settings_find(const creel__settings *settings, const char *name)
{
    return settings && name ? find(settings, name) : NULL;
}

const char *creel__settings_override_key(const creel__settings *settings, const char *name)
{
    const creel__setting *setting =
        settings && settings->hides_any ? creel__settings_find(settings, name) : NULL;

    return setting && setting->hidden_name ? setting->hidden_name : name;
}

const creel__setting *creel__settings_at(const creel__settings *settings, size_t index)
{
    return index < settings->count ? settings->ordered[index] : NULL;
}

const creel_value *creel__settings_get(const creel__settings *settings, const char *name)
{
    const creel__setting *setting = creel__settings_find(settings, name);

    return setting ? setting->value : NULL;
}

const char *creel__settings_text(const creel__settings *settings, const char *name)
{
    return creel_value_text(creel__settings_get(settings, name));
}

creel_value *creel__settings_parse(const creel__settings *settings, creel__arena *arena,
                                   const char *name, const char *text, const char **error)
{
    const creel__setting *setting = creel__settings_find(settings, name);
    creel__nearest nearest = {.typed = name ? name : ""};

    *error = NULL;
    if (setting)
        return read_value(setting->row, arena, text ? text : "", error);
    for (size_t i = 0; i < settings->count; i++)
        creel__nearest_offer(&nearest, settings->ordered[i]->row->name);
    *error = creel__arena_printf(arena, "there is no setting \"%s\"%s", nearest.typed,
                                 creel__nearest_hint(&nearest, arena, ""));
    return NULL;
}

const char *creel__settings_set(creel__settings *settings, const char *name, const char *text,
                                creel__origin origin)
{
    const char *error = NULL;
    creel_value *value = creel__settings_parse(settings, &settings->arena, name, text, &error);

    if (!value)
        return error;

    creel__setting *setting = find(settings, name);

    if (origin >= setting->origin) {
        setting->text = creel__arena_strdup(&settings->arena, text);
        setting->value = value->type == CREEL_NULL ? NULL : value;
        setting->origin = origin;
    }
    return NULL;
}

const char *creel__setting_fault(const creel__setting_spec *row, const creel_value *value)
{
    bool passes =
        !row->check || creel_value_type(value) == CREEL_NULL || row->check->accepts(value);

    return passes ? NULL : row->check->expected;
}

const char *creel__settings_add(creel__settings *settings, const creel__setting_spec *row)
{
    creel__arena *arena = &settings->arena;

    if ((size_t)row->type >= CREEL__COUNT(types))
        return creel__arena_printf(arena, "the setting %s has an unknown type", row->name);

    creel__table_entry *entry = creel__table_put(&settings->by_name, row->name, strlen(row->name));
    creel__setting *setting = entry->value;

    if (setting) {
        if (setting->row->type == row->type) {
            setting->row->scope = row->scope;
            return NULL;
        }
        return creel__arena_printf(arena, "the setting %s is declared both as %s and as %s",
                                   row->name, types[setting->row->type].name,
                                   types[row->type].name);
    }
    entry->value = setting = creel__arena_zalloc(arena, sizeof *setting);
    setting->row = creel__arena_alloc(arena, sizeof *row);
    *setting->row = *row;
    settings->ordered =
        creel__arena_extend(arena, settings->ordered, settings->count, sizeof *settings->ordered);
    settings->ordered[settings->count++] = setting;
    if (!row->fallback)
        return NULL;
    return creel__settings_set(settings, row->name, row->fallback, CREEL__FROM_DEFAULT);
}

/* A plugin's row has no room for a scope or a form. So a request may override it, and the manual
 * gives names with which a plugin asks for a form. */
static creel__setting_spec spec_for_plugin(const creel_setting_row *row)
{
    creel__setting_spec spec = {row->name, row->type, row->fallback, row->help,
                                .scope = CREEL__PER_REQUEST};
    const char *last_word = strrchr(row->name, '_');

    if (row->type == CREEL_SETTING_TEXT && last_word &&
        (strcmp(last_word, "_file") == 0 || strcmp(last_word, "_dir") == 0))
        spec.form = CREEL__PATH;
    else if (strncmp(row->name, "prox", 4) == 0)
        spec.form = CREEL__SERVER_URL;
    return spec;
}

/* A plugin that declares one of these knew of it, and means to share it. The list never grows. */
static bool was_in_first_release(creel__arena *arena, const char *name)
{
    static const char names[] =
        " allow_offsite allow_private allow_status allowed_domains autothrottle"
        " autothrottle_max_delay body_budget ca_file cache cache_expiry client_cert client_key"
        " client_key_password concurrency concurrency_per_host connect_timeout constant convert"
        " cookie_jar cookies cookies_file decimal_mark delay delay_spread depth_limit "
        "depth_priority"
        " dns_cache_time encoding files files_dir files_max_age files_max_size files_required"
        " files_timeout follow_redirects force_encoding hash hash_field headers host_concurrency"
        " host_delay http2 http_auth_origin http_password http_user keep max_body max_connections"
        " max_errors max_failed max_items max_links_per_page max_pages max_pages_per_host"
        " max_redirects max_time max_url_length memory_limit meta_refresh meta_refresh_max_delay"
        " min_items normalize outage_limit proxies proxy queue_window redis redis_crawl redis_lease"
        " redis_password redis_wait referer_policy replay require resolve retries retry_max_wait"
        " retry_status retry_wait revalidate robots robots_agent robots_max_delay slow_callback"
        " stall_timeout stay_on_host store_bodies store_links threads timeout timestamp trim unique"
        " user_agent verify_tls ";

    return strstr(names, creel__arena_printf(arena, " %s ", name)) != NULL;
}

/* Takes a later setting of Creel's out of the table, if it has that name, and returns it. */
static creel__setting *make_way(creel__settings *settings, const char *name)
{
    creel__setting *own = creel__table_get(&settings->by_name, name, strlen(name));
    size_t kept = 0;

    if (!own || own->is_plugins || was_in_first_release(&settings->arena, name))
        return NULL;
    creel__table_put(&settings->by_name, name, strlen(name))->value = NULL;
    for (size_t i = 0; i < settings->count; i++) {
        if (settings->ordered[i] != own)
            settings->ordered[kept++] = settings->ordered[i];
    }
    settings->count = kept;
    settings->hides_any = true;
    own->hidden_name = creel__arena_printf(&settings->arena, "creel:%s", name);
    return own;
}

static const char *add_for_plugin(creel__settings *settings, const creel_setting_row *row)
{
    creel__setting_spec spec = spec_for_plugin(row);
    creel__setting *hidden = make_way(settings, row->name);
    size_t place = settings->count;
    const char *error = creel__settings_add(settings, &spec);

    if (settings->count > place) {
        settings->ordered[place]->is_plugins = true;
        settings->ordered[place]->hides = hidden;
    }
    return error;
}

const char *creel__settings_declare(creel__settings *settings, const creel_setting_row *rows)
{
    const char *error = NULL;

    if (rows && !rows->name && rows->type == CREEL__SPECS_FOLLOW) {
        const creel__setting_spec *spec = ((const creel__setting_specs *)rows)->list;

        for (; spec->name && !error; spec++)
            error = creel__settings_add(settings, spec);
    }
    for (; rows && rows->name && !error; rows++)
        error = add_for_plugin(settings, rows);
    return error;
}
