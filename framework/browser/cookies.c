/* cookies.c: copies cookies from the jar before a page, and back to it afterwards.
 *
 * Each context remembers its cookies as they were last seen. Only what differs from that is copied,
 * so neither side overwrites a change that the other has made meanwhile. */
#include "browser/private.h"

#include <stdlib.h>

/* Near its limit of 3,300 the browser drops cookies by itself, which the jar must not follow. */
enum {
    FEWEST_WHEN_FULL = 2500
};

/* In a context's table the key is "DOMAIN\tPATH\tNAME", and the value is the cookie's. */
static const char *key_of(const creel_value *cookie)
{
    return creel_format("%s\t%s\t%s", creel__text_at(cookie, "/domain"),
                        creel__text_at(cookie, "/path"), creel__text_at(cookie, "/name"));
}

static const creel_value *cookie_of(const char *key)
{
    creel_value *cookie = creel_map_new();
    char *rest = creel__arena_strdup(creel__scope_arena(), key);

    creel_value_set_text(cookie, "domain", strsep(&rest, "\t"));
    creel_value_set_text(cookie, "path", strsep(&rest, "\t"));
    creel_value_set_text(cookie, "name", rest);
    return cookie;
}

static bool is_known(const creel__context *context, const creel_value *cookie)
{
    const char *key = key_of(cookie);

    return creel__same_text(creel__table_get(&context->cookies, key, strlen(key)),
                            creel__text_at(cookie, "/value"));
}

static void remember(creel__context *context, const creel_value *cookie)
{
    const char *key = key_of(cookie);
    creel__table_entry *entry = creel__table_put(&context->cookies, key, strlen(key));

    free(entry->value);
    entry->value = creel__strdup(creel__text_at(cookie, "/value"));
}

static bool belongs_to(const char *key, const char *site)
{
    size_t len = strcspn(key, "\t"), site_len = strlen(site);

    return len >= site_len && memcmp(key + len - site_len, site, site_len) == 0 &&
           (len == site_len || key[len - site_len - 1] == '.');
}

/* Forgets the known cookies that `cookies` lacks, and lists them. A NULL site stands for all. */
static const creel_value *take_missing(creel__context *context, const creel_value *cookies,
                                       const char *site)
{
    creel_value *present = creel_map_new(), *missing = creel_list_new();

    CREEL_EACH(cookie, creel_value_members(cookies))
        creel_value_set_bool(present, key_of(cookie), true);
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&context->cookies, at));) {
        if ((!site || belongs_to(at->key, site)) && !creel_value_get(present, at->key))
            creel_value_set_value(missing, NULL, cookie_of(at->key));
    }
    CREEL_EACH(cookie, creel_value_members(missing)) {
        const char *key = key_of(cookie);

        free(creel__table_remove(&context->cookies, key, strlen(key)));
    }
    return missing;
}

bool creel__cookies_to_browser(creel__drawing *drawing)
{
    const creel__page_order *order = drawing->order;
    const creel_value *cookies = order->host->cookies(order->data);
    creel__devtools *link = &drawing->browser->link;

    if (!cookies)
        return true;
    CREEL_EACH(gone, creel_value_members(take_missing(drawing->tab->context, cookies, order->site)))
        creel__devtools_send(link, drawing->tab->session, "Network.deleteCookies",
                             creel_value_json(gone));
    CREEL_EACH(cookie, creel_value_members(cookies)) {
        if (is_known(drawing->tab->context, cookie))
            continue;

        /* One at a time, since the browser refuses a whole list for one that it dislikes. */
        const creel_result *result = creel__drawing_await(
            drawing, creel__devtools_call(link, drawing->tab->session, "Network.setCookie",
                                          creel_value_json(cookie)));
        if (creel__drawing_failed(drawing))
            return false;
        if (creel_value_bool(creel_value_get(creel__devtools_result(result), "success"), false))
            remember(drawing->tab->context, cookie);
    }
    return true;
}

/* It runs after a failure too, since the site has still sent those cookies. */
void creel__cookies_from_browser(creel__drawing *drawing)
{
    const creel__page_order *order = drawing->order;
    const creel_value *listing = creel__devtools_result(creel_await(creel__devtools_call(
        &drawing->browser->link, NULL, "Storage.getCookies",
        creel_format("{\"browserContextId\":\"%s\"}", drawing->tab->context->id))));
    const creel_value *cookies = creel_value_get(listing, "cookies");

    if (!cookies || !drawing->tab)
        return;
    CREEL_EACH(gone, creel_value_members(take_missing(drawing->tab->context, cookies, NULL))) {
        if (creel_value_count(cookies) < FEWEST_WHEN_FULL)
            order->host->cookie_changed(order->data, gone, true);
    }
    CREEL_EACH(cookie, creel_value_members(cookies)) {
        if (!is_known(drawing->tab->context, cookie)) {
            remember(drawing->tab->context, cookie);
            order->host->cookie_changed(order->data, cookie, false);
        }
    }
}
