/* cookie_jars.c: cookies are filed by jar and site, so a request looks at one short list, and no
 * site can crowd out another by inventing subdomains. */
#include "cookie_jars.h"

#include "common.h"

#include <search.h>

/* A server that renews a cookie with every page should not cause a write with every page. */
#define EXPIRY_SLACK 60
/* What a site costs besides its cookies, which on many hosts is as much as they do. */
#define SITE_BYTES 192

typedef struct held_cookie {
    creel__cookie cookie;
    struct held_cookie *next;
    int64_t reported_expiry;
    size_t bytes;
    char texts[];
} held_cookie;

typedef struct cookie_list {
    creel__link link; /* first, so that a link can be cast to its owner */
    const char *jar, *site;
    held_cookie *cookies; /* the one that was set longest ago first */
    size_t count, bytes;
    char texts[];
} cookie_list;

static int compare_lists(const void *one_list, const void *other_list)
{
    const cookie_list *one = one_list, *other = other_list;
    int order = strcmp(one->site, other->site);

    return order ? order : strcmp(one->jar, other->jar);
}

static const char *append_text(char **room, const char *text)
{
    const char *start = *room;

    *room = stpcpy(*room, text) + 1;
    return start;
}

static cookie_list *find_list(creel__jars *jars, const char *jar, const char *site)
{
    cookie_list **found =
        tfind(&(cookie_list){.jar = jar, .site = site}, &jars->sites, compare_lists);

    if (!found)
        return NULL;
    creel__list_remove(&jars->by_use, &(*found)->link);
    creel__list_add(&jars->by_use, &(*found)->link);
    return *found;
}

static cookie_list *add_list(creel__jars *jars, const char *jar, const char *site)
{
    cookie_list *list = allocated(calloc(1, sizeof *list + strlen(jar) + strlen(site) + 2));
    char *room = list->texts;

    list->jar = append_text(&room, jar);
    list->site = append_text(&room, site);
    allocated(tsearch(list, &jars->sites, compare_lists));
    creel__list_add(&jars->by_use, &list->link);
    jars->bytes += SITE_BYTES;
    return list;
}

static void report(const creel__jars *jars, const creel__cookie *cookie, bool removed)
{
    if (jars->changed)
        jars->changed(cookie, removed, jars->data);
}

static held_cookie *take_cookie(creel__jars *jars, cookie_list *list, held_cookie **link)
{
    held_cookie *taken = *link;

    *link = taken->next;
    list->count--;
    list->bytes -= taken->bytes;
    jars->bytes -= taken->bytes;
    return taken;
}

static void remove_cookie(creel__jars *jars, cookie_list *list, held_cookie **link)
{
    held_cookie *gone = take_cookie(jars, list, link);

    report(jars, &gone->cookie, true);
    free(gone);
}

static void remove_list(creel__jars *jars, cookie_list *list)
{
    while (list->cookies)
        remove_cookie(jars, list, &list->cookies);
    tdelete(list, &jars->sites, compare_lists);
    creel__list_remove(&jars->by_use, &list->link);
    jars->bytes -= SITE_BYTES;
    free(list);
}

static held_cookie *new_cookie(const creel__cookie *cookie, const char *jar)
{
    size_t bytes = sizeof(held_cookie) + strlen(cookie->name) + strlen(cookie->value) +
                   strlen(cookie->domain) + strlen(cookie->path) + 4;
    held_cookie *made = allocated(malloc(bytes));
    char *room = made->texts;

    *made = (held_cookie){.cookie = *cookie, .reported_expiry = cookie->expires, .bytes = bytes};
    made->cookie.jar = jar;
    made->cookie.name = append_text(&room, cookie->name);
    made->cookie.value = append_text(&room, cookie->value);
    made->cookie.domain = append_text(&room, cookie->domain);
    made->cookie.path = append_text(&room, cookie->path);
    return made;
}

static bool same_key(const creel__cookie *one, const creel__cookie *other)
{
    return strcmp(one->name, other->name) == 0 && strcmp(one->domain, other->domain) == 0 &&
           strcmp(one->path, other->path) == 0;
}

static bool is_renewal(const held_cookie *old, const creel__cookie *cookie)
{
    return strcmp(old->cookie.value, cookie->value) == 0 && old->cookie.secure == cookie->secure &&
           old->cookie.http_only == cookie->http_only &&
           old->cookie.host_only == cookie->host_only && cookie->expires >= old->reported_expiry &&
           cookie->expires - old->reported_expiry <= EXPIRY_SLACK;
}

/* Takes over from `old`, which may be NULL. */
static void add_cookie(creel__jars *jars, cookie_list *list, held_cookie **end,
                       const creel__cookie *cookie, const held_cookie *old)
{
    held_cookie *added = *end = new_cookie(cookie, list->jar);

    if (old)
        added->cookie.serial = old->cookie.serial;
    else if (!cookie->serial)
        added->cookie.serial = jars->last_serial + 1;
    if (added->cookie.serial > jars->last_serial)
        jars->last_serial = added->cookie.serial;
    list->count++;
    list->bytes += added->bytes;
    jars->bytes += added->bytes;
    if (old && is_renewal(old, cookie))
        added->reported_expiry = old->reported_expiry;
    else
        report(jars, &added->cookie, false);
}

void creel__jars_put(creel__jars *jars, const creel__cookie *cookie, int64_t now)
{
    const char *site = creel__cookie_site(cookie->domain);
    cookie_list *list = find_list(jars, cookie->jar, site);
    held_cookie *old = NULL, **link;

    if (!list)
        list = add_list(jars, cookie->jar, site);
    for (link = &list->cookies; *link;) {
        if ((*link)->cookie.expires <= now)
            remove_cookie(jars, list, link);
        else if (!old && same_key(&(*link)->cookie, cookie))
            old = take_cookie(jars, list, link);
        else
            link = &(*link)->next;
    }
    if (cookie->expires > now)
        add_cookie(jars, list, link, cookie, old);
    else if (old)
        report(jars, &old->cookie, true);
    free(old);

    while (list->cookies &&
           (list->count > CREEL__COOKIES_PER_SITE || list->bytes > CREEL__COOKIE_BYTES_PER_SITE))
        remove_cookie(jars, list, &list->cookies);
    if (!list->cookies)
        remove_list(jars, list);
    while (jars->bytes > CREEL__COOKIE_BYTES)
        remove_list(jars, (cookie_list *)jars->by_use.first);
}

static bool path_matches(const char *cookie_path, const char *url_path)
{
    size_t len = strlen(cookie_path), url_len = strcspn(url_path, "?#");

    return len <= url_len && memcmp(cookie_path, url_path, len) == 0 &&
           (len == url_len || cookie_path[len - 1] == '/' || url_path[len] == '/');
}

/* Longer paths first, then older cookies. */
static int compare_cookies(const void *one_member, const void *other_member)
{
    const creel__cookie *one = *(const creel__cookie *const *)one_member;
    const creel__cookie *other = *(const creel__cookie *const *)other_member;
    size_t one_len = strlen(one->path), other_len = strlen(other->path);

    if (one_len != other_len)
        return one_len > other_len ? -1 : 1;
    return (one->serial > other->serial) - (one->serial < other->serial);
}

static size_t sent_bytes(const creel__cookie *cookie)
{
    return strlen(cookie->name) + strlen(cookie->value) + strlen("; =");
}

const creel__cookie **creel__jars_match(creel__jars *jars, const char *jar, const char *url,
                                        int64_t now)
{
    size_t left_out;

    return creel__jars_match_within(jars, jar, url, now, SIZE_MAX, &left_out);
}

const creel__cookie **creel__jars_match_within(creel__jars *jars, const char *jar, const char *url,
                                               int64_t now, size_t room, size_t *left_out)
{
    url_view to = view_url(url);
    const char *host = memcpy(creel_alloc(to.host_len + 1), to.host, to.host_len);
    const cookie_list *list = find_list(jars, jar, creel__cookie_site(host));
    size_t count = 0, bytes = 0;

    *left_out = 0;
    if (!list)
        return NULL;

    const creel__cookie **found = creel_alloc((list->count + 1) * sizeof *found);
    for (const held_cookie *next = list->cookies; next; next = next->next) {
        const creel__cookie *cookie = &next->cookie;
        bool for_host = cookie->host_only ? strcmp(host, cookie->domain) == 0
                                          : host_in_domain(host, cookie->domain);

        if (for_host && cookie->expires > now && (to.secure || !cookie->secure) &&
            path_matches(cookie->path, to.path))
            found[count++] = cookie;
    }
    for (size_t i = 0; i < count; i++)
        bytes += sent_bytes(found[i]);
    for (; bytes > room; count--, ++*left_out)
        bytes -= sent_bytes(*found++);
    qsort(found, count, sizeof *found, compare_cookies);
    return count ? found : NULL;
}

const creel__cookie **creel__jars_of_site(creel__jars *jars, const char *jar, const char *site,
                                          int64_t now)
{
    const cookie_list *list = find_list(jars, jar, site);
    const creel__cookie **found = creel_alloc(((list ? list->count : 0) + 1) * sizeof *found);
    size_t count = 0;

    for (const held_cookie *next = list ? list->cookies : NULL; next; next = next->next) {
        if (next->cookie.expires > now)
            found[count++] = &next->cookie;
    }
    qsort(found, count, sizeof *found, compare_cookies);
    return found;
}

static bool header_names(const char *header, const char *name)
{
    size_t len = strlen(name);

    while (header) {
        header += strspn(header, "; ");
        if (strncmp(header, name, len) == 0 && header[len] == '=')
            return true;
        header = strchr(header, ';');
    }
    return false;
}

const char *creel__cookies_join(const char *by_hand, const creel__cookie **cookies)
{
    size_t size = by_hand ? strlen(by_hand) + 1 : 1;

    if (!cookies)
        return by_hand;
    CREEL_EACH(cookie, cookies)
        size += sent_bytes(cookie);

    char *header = creel_alloc(size), *end = stpcpy(header, by_hand ? by_hand : "");
    CREEL_EACH(cookie, cookies) {
        if (header_names(by_hand, cookie->name))
            continue;
        end = stpcpy(end, end > header ? "; " : "");
        end = stpcpy(stpcpy(stpcpy(end, cookie->name), "="), cookie->value);
    }
    return header;
}

void creel__jars_clear(creel__jars *jars)
{
    jars->changed = NULL;
    while (jars->by_use.first)
        remove_list(jars, (cookie_list *)jars->by_use.first);
}
