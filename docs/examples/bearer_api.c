/* Pages through a JSON API whose bearer token expires. However many requests find it expired, it
 * is refreshed once.
 *
 * API_KEY=... creel run bearer_api.c https://api.example.com/books --secret key=API_KEY */
#include <creel/creel.h>

#include <string.h>

static void book(creel_response *res)
{
    creel_item *item = creel_emit(res, "book");

    CREEL_EACH(field, creel_value_members(creel_json(res)))
        creel_item_set_value(item, creel_value_key(field), field);
}

static void list(creel_response *res)
{
    CREEL_EACH(link, creel_value_members(creel_value_at(creel_json(res), "/books")))
        creel_follow(res, creel_value_text(link), book);
    creel_follow(res, creel_value_text(creel_value_at(creel_json(res), "/next")), list);
}

CREEL_SPIDER(.name = "books", .callbacks = CREEL_CALLBACKS(list, book));

/* This fetch skips the middleware below, which made it. */
static creel_deferred *fetch_token(void *crawl)
{
    creel_request *req =
        creel_request_new(NULL, creel_url_join(*creel_start_urls(crawl), "/token"));

    creel_request_set_method(req, "POST");
    creel_request_set_header(req, "X-Api-Key", creel_arg(crawl, "key"));

    const creel_value *reply = creel_json(creel_await_response(creel_fetch(req)));
    return creel_succeed_value(creel_value_at(reply, "/token"));
}

static creel_once **token_of(const creel_stage *self)
{
    return creel_stage_data(self);
}

static creel_deferred *open_bearer(creel_stage *self)
{
    *token_of(self) = creel_once_new(fetch_token, creel_stage_crawl(self), NULL);
    return creel_pass();
}

static creel_deferred *close_bearer(creel_stage *self)
{
    creel_once_free(*token_of(self));
    return creel_pass();
}

static creel_deferred *sign(creel_stage *self, creel_request *req)
{
    const char *api = *creel_start_urls(creel_stage_crawl(self));

    if (!creel_request_in_domain(req, creel_url_part(api, CREEL_URL_HOST)) ||
        strcmp(creel_url_part(creel_request_url(req), CREEL_URL_PATH), "/robots.txt") == 0)
        return creel_pass(); /* the token is for the API alone */

    const creel_result *result = creel_await(creel_once_get(*token_of(self)));
    const char *token = creel_value_text(creel_result_value(result));

    if (!token)
        return creel_forward(result);
    creel_request_set_header(req, "Authorization", creel_format("Bearer %s", token));
    creel_meta_set_int(req, "token", creel_once_version(*token_of(self)));
    return creel_pass();
}

static creel_deferred *check(creel_stage *self, creel_response *res)
{
    int64_t signed_with = creel_meta_int(creel_response_request(res), "token", 0);

    if (creel_response_status(res) != 401 || !signed_with)
        return creel_pass();
    /* Does nothing if the token has been refreshed since this request was signed. */
    creel_once_reset(*token_of(self), signed_with);
    return creel_retry(0, "the token had expired");
}

CREEL_MIDDLEWARE(.name = "bearer", .coroutine = true, .data_size = sizeof(creel_once *),
                 .open = open_bearer, .close = close_bearer, .request = sign, .response = check);
