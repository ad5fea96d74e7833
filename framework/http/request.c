#include "http/request.h"

#include "base/scope.h"

#include <inttypes.h>
#include <strings.h>

/* The fragment is never sent, and keeping it would let the first link found name the page. */
static void aim(creel_request *req, const creel__url *url)
{
    req->url = *url;
    if (url->fragment_start < url->len) {
        req->url.text = creel__arena_copy(req->arena, url->text, url->fragment_start);
        req->url.len = url->fragment_start;
    }
    req->host = NULL;
    req->has_fingerprint = false;
}

creel_request *creel__request_new(creel__arena *arena, const creel__url *url)
{
    creel_request *req = creel__arena_alloc(arena, sizeof *req);

    *req = (creel_request){.arena = arena, .method = "GET"};
    aim(req, url);
    return req;
}

creel_request *creel__request_copy(creel__arena *arena, const creel_request *req)
{
    enum {
        ROOM_FOR_MIDDLEWARES = 6
    };
    creel_request *copy = creel__arena_alloc(arena, sizeof *copy);

    *copy = *req;
    copy->arena = arena;
    copy->form = NULL;
    copy->attempt = NULL;
    copy->scheduled = false;
    copy->meta = req->meta ? creel__value_copy(arena, req->meta) : NULL;
    copy->overrides = req->overrides ? creel__value_copy(arena, req->overrides) : NULL;
    creel__headers_reserve(&copy->headers, arena, req->headers.count + ROOM_FOR_MIDDLEWARES);
    if (arena == req->arena)
        return copy; /* text is never changed in place, so it can be shared */

    copy->url.text = creel__arena_copy(arena, req->url.text, req->url.len);
    copy->host = NULL;
    copy->original = NULL;
    copy->method = creel__arena_strdup(arena, req->method);
    copy->save_to = creel__arena_strdup(arena, req->save_to);
    if (req->body.data)
        copy->body.data = creel__arena_copy(arena, req->body.data, req->body.len);
    for (uint32_t i = 0; i < copy->headers.count; i++) {
        creel__header *header = &copy->headers.list[i];

        *header = (creel__header){creel__arena_strdup(arena, header->name),
                                  creel__arena_strdup(arena, header->value)};
    }
    return copy;
}

creel__fingerprint creel__request_fingerprint(const creel_request *req)
{
    if (!req->has_fingerprint) {
        creel_request *cache = (creel_request *)req;

        cache->fingerprint = creel__url_fingerprint(&req->url, req->method, req->body);
        cache->has_fingerprint = true;
    }
    return req->fingerprint;
}

const char *creel_request_fingerprint(const creel_request *req)
{
    if (!req)
        return NULL;

    creel__fingerprint fingerprint = creel__request_fingerprint(req);
    return creel_format("%016" PRIx64 "%016" PRIx64, fingerprint.high, fingerprint.low);
}

const char *creel_request_url(const creel_request *req)
{
    return req ? req->url.text : NULL;
}

const char *creel_request_host(const creel_request *req)
{
    if (req && !req->host) {
        ((creel_request *)req)->host =
            creel__arena_copy(req->arena, req->url.text + req->url.host_start,
                              req->url.host_end - req->url.host_start);
    }
    return req ? req->host : NULL;
}

bool creel__host_in_domain(creel__span host, creel__span domain)
{
    if (host.len && host.data[host.len - 1] == '.')
        host.len--;
    if (domain.len && domain.data[domain.len - 1] == '.')
        domain.len--;
    if (domain.len == 0 || domain.len > host.len)
        return false;

    const char *tail = host.data + host.len - domain.len;
    return (tail == host.data || tail[-1] == '.') &&
           strncasecmp(tail, domain.data, domain.len) == 0;
}

bool creel_request_in_domain(const creel_request *req, const char *domain)
{
    return req && domain &&
           creel__host_in_domain(creel__url_host(&req->url), creel__span_of(domain));
}

const char *creel_request_method(const creel_request *req)
{
    return req ? req->method : NULL;
}

const char *creel_request_header(const creel_request *req, const char *name)
{
    return req && name ? creel__headers_get(&req->headers, name) : NULL;
}

const char **creel_request_headers(const creel_request *req, const char *name)
{
    static const char *none[1];

    return req ? creel__headers_all(&req->headers, req->arena, name) : none;
}

const void *creel_request_body(const creel_request *req, size_t *len)
{
    if (len)
        *len = req ? req->body.len : 0;
    return req ? req->body.data : NULL;
}

int creel_request_priority(const creel_request *req)
{
    return req ? req->priority : 0;
}

int creel_request_depth(const creel_request *req)
{
    return req ? (int)req->depth : 0;
}

int creel_request_retries(const creel_request *req)
{
    return req ? (int)req->retries : 0;
}

int creel_request_redirects(const creel_request *req)
{
    return req ? (int)req->redirects : 0;
}

size_t creel_request_position(const creel_request *req)
{
    return req ? req->position : 0;
}

const char *creel_request_save_path(const creel_request *req)
{
    return req ? req->save_to : NULL;
}

const creel_request *creel_request_original(const creel_request *req)
{
    return req && req->original ? req->original : req;
}

bool creel_request_is_inner(const creel_request *req)
{
    return req && req->inner;
}

bool creel__request_aim(creel_request *req, const creel__url *base, const char *link)
{
    creel__url url;

    if (!creel__url_resolve(req->arena, base, creel__span_of(link), NULL, &url))
        return false;
    aim(req, &url);
    return true;
}

void creel_request_set_url(creel_request *req, const char *link)
{
    if (req && link && !creel__request_aim(req, &req->url, link))
        creel__scope_fail(CREEL_MISUSE, "creel_request_set_url: \"%s\" is not an http or https URL",
                          link);
}

void creel_request_set_method(creel_request *req, const char *method)
{
    if (!req || !method)
        return;
    if (!creel__is_token(method)) {
        creel__scope_fail(CREEL_MISUSE, "\"%s\" is not an HTTP method", method);
        return;
    }

    char *upper = creel__arena_strdup(req->arena, method);
    for (char *at = upper; *at; at++)
        *at = *at >= 'a' && *at <= 'z' ? *at - 0x20 : *at;
    req->method = upper;
    req->has_fingerprint = false;
}

void creel_request_set_header(creel_request *req, const char *name, const char *value)
{
    if (!req || !name)
        return;
    if (creel__is_token(name))
        creel__headers_set(&req->headers, req->arena, name, value);
    else
        creel__scope_fail(CREEL_MISUSE, "\"%s\" is not a header name", name);
}

void creel_request_set_body(creel_request *req, const char *content_type, const void *bytes,
                            size_t len)
{
    if (!req)
        return;
    req->body =
        bytes ? (creel__span){creel__arena_copy(req->arena, bytes, len), len} : (creel__span){0};
    if (bytes && strcmp(req->method, "GET") == 0)
        req->method = "POST";
    if (content_type || !bytes)
        creel_request_set_header(req, "Content-Type", bytes ? content_type : NULL);
    req->has_fingerprint = false;
}

void creel_request_set_json(creel_request *req, const creel_value *value)
{
    creel__buffer json = {0};

    creel__json_write(&json, value);
    creel_request_set_body(req, "application/json", json.data, json.len);
    creel__buffer_free(&json);
}

void creel_request_set_priority(creel_request *req, int priority)
{
    if (req)
        req->priority = priority;
}

void creel_request_set_dont_filter(creel_request *req, bool dont_filter)
{
    if (req)
        req->dont_filter = dont_filter;
}

void creel_request_set_save_path(creel_request *req, const char *path)
{
    if (req)
        req->save_to = creel__arena_strdup(req->arena, path);
}

static creel_value *map_in(const creel_request *req, creel_value **map)
{
    if (!*map)
        *map = creel__container_new(req->arena, CREEL_MAP);
    return *map;
}

void creel_request_override(creel_request *req, const char *setting, const char *value)
{
    const char *error = NULL;

    if (!req || !setting || !req->settings)
        return;

    const char *key = creel__settings_override_key(req->settings, setting);

    if (!value) {
        creel_value_remove(req->overrides, key);
        return;
    }

    const creel_value *parsed =
        creel__settings_parse(req->settings, req->arena, setting, value, &error);
    const creel__setting_spec *row =
        parsed ? creel__settings_find(req->settings, setting)->row : NULL;
    const char *expected = row ? creel__setting_fault(row, parsed) : NULL;

    if (row && row->scope != CREEL__PER_REQUEST)
        creel__scope_fail(CREEL_MISUSE,
                          "creel_request_override: the setting %s holds for the whole crawl; give "
                          "it in the spider's .settings or with -s",
                          setting);
    else if (expected)
        creel__scope_fail(CREEL_MISUSE,
                          "creel_request_override: the setting %s must be %s, not \"%s\"", setting,
                          expected, value);
    else if (parsed)
        creel_value_set_value(map_in(req, &req->overrides), key, parsed);
    else
        creel__scope_fail(CREEL_MISUSE, "creel_request_override: %s", error);
}

const creel_value *creel_request_setting(const creel_request *req, const char *setting)
{
    if (!req || !setting)
        return NULL;

    const creel_value *value =
        req->overrides
            ? creel_value_get(req->overrides, creel__settings_override_key(req->settings, setting))
            : NULL;
    return value || !req->settings ? value : creel__settings_get(req->settings, setting);
}

const creel_value *creel_meta(const creel_request *req)
{
    return req ? req->meta : NULL;
}

const char *creel_meta_text(const creel_request *req, const char *key)
{
    return creel_value_text(creel_value_get(creel_meta(req), key));
}

int64_t creel_meta_int(const creel_request *req, const char *key, int64_t fallback)
{
    return creel_value_int(creel_value_get(creel_meta(req), key), fallback);
}

void creel_meta_set_text(creel_request *req, const char *key, const char *text)
{
    if (req)
        creel_value_set_text(map_in(req, &req->meta), key, text);
}

void creel_meta_set_int(creel_request *req, const char *key, int64_t number)
{
    if (req)
        creel_value_set_int(map_in(req, &req->meta), key, number);
}

void creel_meta_set_value(creel_request *req, const char *key, const creel_value *value)
{
    if (req)
        creel_value_set_value(map_in(req, &req->meta), key, value);
}

creel__body_limit creel__request_body_limit(const creel_request *req)
{
    int64_t own = creel_value_int(creel_request_setting(req, "max_body"), 0);
    /* The rest is for the other bodies in flight, and for reading this one. */
    int64_t share = creel_value_int(creel_request_setting(req, "memory_limit"), 0) / 3;

    if (share > 0 && (own <= 0 || share < own) && !req->save_to)
        return (creel__body_limit){(size_t)share, "a third of memory_limit"};
    return (creel__body_limit){own > 0 ? (size_t)own : SIZE_MAX / 2, "max_body"};
}
