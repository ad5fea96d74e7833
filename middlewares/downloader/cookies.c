/* cookies.c: sends and takes cookies as a browser does, and saves each change as it arrives.
 *
 * Session cookies are saved too: a crawl that was killed resumes logged in. */
#include "cookies.h"

#include "../support/common.h"
#include "../support/cookie_jars.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <xxhash.h>

/* No cookie's key is without a tab. */
#define IMPORT_KEY "imported"

typedef struct cookies {
    creel__jars jars;
    pthread_t loop_thread;
    bool warned_of_size;
} cookies;

/* A saved cookie is one blob: a line of numbers and then its five texts, each ended by a NUL. A
 * resume reads all of them at once, and a map for each would take many times the jars' memory. */
static const creel_value *packed(const creel__cookie *cookie)
{
    const char *numbers =
        creel_format("%" PRId64 " %" PRId64 " %d %d %d", cookie->expires, cookie->serial,
                     cookie->host_only, cookie->secure, cookie->http_only);
    const char *parts[] = {numbers,       cookie->jar, cookie->domain, cookie->path, cookie->name,
                           cookie->value, NULL};
    creel_value *holder = creel_list_new();
    size_t len = 0;

    for (const char **part = parts; *part; part++)
        len += strlen(*part) + 1;

    char *bytes = creel_alloc(len), *end = bytes;
    for (const char **part = parts; *part; part++)
        end = stpcpy(end, *part) + 1;
    creel_value_set_blob(holder, NULL, bytes, len);
    return creel_value_at(holder, "/0");
}

/* Its texts stay in `saved`. One that is damaged has expired. */
static creel__cookie unpacked(const creel_value *saved)
{
    size_t len = 0;
    const char *bytes = creel_value_bytes(saved, &len), *at = bytes;
    creel__cookie cookie = {0};
    const char **texts[] = {&cookie.jar, &cookie.domain, &cookie.path, &cookie.name, &cookie.value};
    char *number;

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        at += strlen(at) + 1;
        if (at >= bytes + len)
            return cookie;
        *texts[i] = at;
    }
    cookie.expires = strtoll(bytes, &number, 10);
    cookie.serial = strtoll(number, &number, 10);
    cookie.host_only = strtol(number, &number, 10);
    cookie.secure = strtol(number, &number, 10);
    cookie.http_only = strtol(number, &number, 10);
    return cookie;
}

static void save_cookie(const creel__cookie *cookie, bool removed, void *self)
{
    creel_store_put(
        self,
        creel_format("%s\t%s\t%s;%s", cookie->jar, cookie->domain, cookie->path, cookie->name),
        removed ? NULL : packed(cookie));
}

static const char *saved_text(const creel_value *saved, const char *key)
{
    const char *bytes = creel_value_bytes(creel_value_get(saved, key), &(size_t){0});

    return bytes ? bytes : "";
}

/* As release 1.0 saved it. */
static creel__cookie from_map(const creel_value *saved)
{
    return (creel__cookie){.jar = saved_text(saved, "jar"),
                           .name = saved_text(saved, "name"),
                           .value = saved_text(saved, "value"),
                           .domain = saved_text(saved, "domain"),
                           .path = saved_text(saved, "path"),
                           .expires = creel_value_int(creel_value_get(saved, "expires"), 0),
                           .serial = creel_value_int(creel_value_get(saved, "serial"), 0),
                           .host_only = creel_value_bool(creel_value_get(saved, "host_only"), true),
                           .secure = creel_value_bool(creel_value_get(saved, "secure"), true),
                           .http_only =
                               creel_value_bool(creel_value_get(saved, "http_only"), false)};
}

static void load_cookie(creel_stage *self, const creel_value *saved)
{
    cookies *state = creel_stage_data(self);
    creel__cookie cookie = creel_value_type(saved) == CREEL_MAP ? from_map(saved) : unpacked(saved);
    int64_t now = time(NULL);

    if (cookie.expires > now && *cookie.path == '/')
        creel__jars_put(&state->jars, &cookie, now);
    else
        creel_store_put(self, creel_value_key(saved), NULL);
}

static const char *jar_name(const creel_value *setting)
{
    const char *name = creel_value_text(setting);

    return name ? name : "";
}

/* The file's lines, or NULL with errno set. */
static const creel_value *read_lines(const char *path)
{
    FILE *file = fopen(path, "re");
    creel_value *lines = creel_list_new();
    char *line = NULL;
    size_t capacity = 0;

    if (!file)
        return NULL;
    while (getline(&line, &capacity, file) > 0)
        creel_value_set_text(lines, NULL, line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0));

    int cause = ferror(file) ? errno : 0;
    free(line);
    fclose(file);
    errno = cause;
    return cause ? NULL : lines;
}

/* A file is imported once: on a resume, its cookies are older than those that the site has sent. */
static creel_deferred *import_file(creel_stage *self, const char *path, const creel_value *previous)
{
    cookies *state = creel_stage_data(self);
    const creel_value *lines = read_lines(path);
    size_t count = 0, number = 0;

    if (!lines)
        return creel_fail("cookies_file: cannot read %s: %s", path, strerror(errno));

    const char *json = creel_value_json(lines);
    int64_t hash = (int64_t)XXH3_64bits(json, strlen(json));
    if (creel_value_int(creel_value_at(previous, "/0"), 0) == hash)
        return creel_pass();

    creel__cookie *found = creel_alloc((creel_value_count(lines) + 1) * sizeof *found);
    CREEL_EACH(line, creel_value_members(lines)) {
        creel__cookie_line kind = creel__cookie_from_line(creel_value_text(line), &found[count]);

        number++;
        if (kind == CREEL__COOKIE_MALFORMED)
            return creel_fail(
                "cookies_file: line %zu of %s is not a cookie: it needs a domain, a "
                "flag, a path, a flag, an expiry, a name and a value, separated by tabs",
                number, path);
        count += kind == CREEL__COOKIE_READ;
    }
    for (size_t i = 0; i < count; i++) {
        found[i].jar = jar_name(stage_setting(self, "cookie_jar"));
        creel__jars_put(&state->jars, &found[i], time(NULL));
    }

    creel_value *mark = creel_list_new();
    creel_value_set_int(mark, NULL, hash);
    creel_store_put(self, IMPORT_KEY, mark);
    return creel_pass();
}

static creel_deferred *load_jars(const creel_result *result, void *self)
{
    cookies *state = creel_stage_data(self);
    const creel_value *saved = creel_result_value(result);
    const char *path = creel_value_text(stage_setting(self, "cookies_file"));

    CREEL_EACH(member, creel_value_members(saved))
        if (creel_value_type(member) == CREEL_BLOB || creel_value_type(member) == CREEL_MAP)
            load_cookie(self, member);
    state->jars.changed = save_cookie;
    state->jars.data = self;
    return path && *path ? import_file(self, path, creel_value_get(saved, IMPORT_KEY))
                         : creel_pass();
}

static creel_deferred *open_cookies(creel_stage *self)
{
    cookies *state = creel_stage_data(self);

    state->loop_thread = pthread_self();
    if (!stage_flag(self, "cookies"))
        return enabled_if(self, false);
    return creel_then(creel_store_all(self), load_jars, self, NULL);
}

static creel_deferred *close_cookies(creel_stage *self)
{
    cookies *state = creel_stage_data(self);

    creel__jars_clear(&state->jars);
    return creel_pass();
}

static bool take_header(creel__jars *jars, const char *jar, const char *url, const char *header)
{
    creel__cookie cookie;
    int64_t now = time(NULL);

    if (!creel__cookie_from_header(header, url, now, &cookie))
        return false;
    cookie.jar = jar;
    creel__jars_put(jars, &cookie, now);
    return true;
}

/* Servers commonly refuse a request whose head is larger than 8 kB. */
static size_t room_for_cookies(const creel_request *req)
{
    enum {
        LARGEST_HEAD = 8000,
        ADDED_LATER = 400 /* the names of Host and Cookie, Accept-Encoding, a proxy's login, ... */
    };
    size_t used = ADDED_LATER + strlen(creel_request_url(req));

    CREEL_EACH(header, creel_request_headers(req, NULL))
        used += strlen(header) + strlen("\r\n");
    return used < LARGEST_HEAD ? LARGEST_HEAD - used : 0;
}

static creel_deferred *send_cookies(creel_stage *self, creel_request *req)
{
    cookies *state = creel_stage_data(self);

    if (state->jars.bytes == 0 || !request_flag(req, "cookies"))
        return creel_pass();

    size_t left_out;
    const creel__cookie **found = creel__jars_match_within(
        &state->jars, jar_name(creel_request_setting(req, "cookie_jar")), creel_request_url(req),
        time(NULL), room_for_cookies(req), &left_out);
    if (left_out && !state->warned_of_size) {
        state->warned_of_size = true;
        creel_warn("the cookies for %s no longer fit in a request head of 8 kB, so the oldest are "
                   "left out",
                   creel_request_host(req));
    }
    if (found)
        creel_request_set_header(req, "Cookie",
                                 creel__cookies_join(creel_request_header(req, "Cookie"), found));
    return creel_pass();
}

static creel_deferred *take_cookies(creel_stage *self, creel_response *res)
{
    cookies *state = creel_stage_data(self);
    const creel_request *req = creel_response_request(res);

    if (!creel_response_header(res, "Set-Cookie") || !request_flag(req, "cookies"))
        return creel_pass();
    CREEL_EACH(header, creel_response_headers(res, "Set-Cookie"))
        take_header(&state->jars, jar_name(creel_request_setting(req, "cookie_jar")),
                    creel_request_url(req), header);
    return creel_pass();
}

/* The jars for a public function, or NULL if it cannot go on. Fills in `jar` and resolves `url`. */
static creel__jars *reach_jars(const creel_crawl *crawl, const char **jar, const char **url)
{
    const creel_stage *self = crawl ? creel_crawl_stage(crawl, "cookies") : NULL;

    if (!self || !stage_flag(self, "cookies"))
        return NULL;

    cookies *state = creel_stage_data(self);
    if (!pthread_equal(state->loop_thread, pthread_self())) {
        creel_error("cookies cannot be read or set in a parallel callback; remove .parallel");
        return NULL;
    }
    if (!*jar)
        *jar = jar_name(creel_setting(crawl, "cookie_jar"));
    *url = creel_url_join(NULL, *url);
    return *url ? &state->jars : NULL;
}

static const creel__cookie **cookies_for(const creel_crawl *crawl, const char *jar, const char *url)
{
    creel__jars *jars = reach_jars(crawl, &jar, &url);

    return jars ? creel__jars_match(jars, jar, url, time(NULL)) : NULL;
}

const creel__cookie **creel__site_cookies(const creel_crawl *crawl, const char *jar,
                                          const char *url)
{
    creel__jars *jars = reach_jars(crawl, &jar, &url);

    return jars ? creel__jars_of_site(jars, jar,
                                      creel__cookie_site(creel_url_part(url, CREEL_URL_HOST)),
                                      time(NULL))
                : NULL;
}

const char *creel_cookie(const creel_crawl *crawl, const char *jar, const char *url,
                         const char *name)
{
    const creel__cookie **found = cookies_for(crawl, jar, url);

    CREEL_EACH(cookie, found)
        if (name && strcmp(cookie->name, name) == 0)
            return creel_format("%s", cookie->value);
    return NULL;
}

const char *creel_cookie_header(const creel_crawl *crawl, const char *jar, const char *url)
{
    return creel__cookies_join(NULL, cookies_for(crawl, jar, url));
}

bool creel_cookie_set(creel_crawl *crawl, const char *jar, const char *url, const char *set_cookie)
{
    creel__jars *jars = reach_jars(crawl, &jar, &url);

    return jars && set_cookie && take_header(jars, jar, url, set_cookie);
}

CREEL_MIDDLEWARE(.name = "cookies", .order = 700,
                 .declares = CREEL__SETTINGS(
                     {"cookies", CREEL_SETTING_BOOL, "true", "Keep cookies and send them back",
                      .scope = CREEL__PER_REQUEST},
                     {"cookie_jar", CREEL_SETTING_TEXT, "default",
                      "Name of the set of cookies to use; give requests different names to keep "
                      "logins apart",
                      .scope = CREEL__PER_REQUEST},
                     {"cookies_file", CREEL_SETTING_TEXT, NULL,
                      "File of cookies to import, in the Netscape cookies.txt format",
                      .scope = CREEL__PER_CRAWL, .form = CREEL__PATH}),
                 .data_size = sizeof(cookies), .open = open_cookies, .close = close_cookies,
                 .request = send_cookies, .response = take_cookies);
