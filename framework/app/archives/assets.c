/* assets.c: also fetches what each page needs to be shown.
 *
 * An asset is queued like a page, so it is fetched once and survives a kill. It has no callback, it
 * keeps its page's depth, and it counts apart from a page at the same URL. A plugin could arrange
 * none of that, which is why this stage is not among the middlewares. */
#include "base/scope.h"
#include "base/setting_spec.h"
#include "engine/job/blueprint.h"
#include "extract/references.h"
#include "extract/style_links.h"
#include "http/request.h"

enum {
    MOST_NESTING = 8 /* a server can make up frames in frames, or imports, without end */
};

static const char nesting_key[] = "creel/asset", frame_key[] = "creel/frame";

/* The URL under which the seen set knows it. */
static const char *alias_of(const creel_request *req)
{
    return creel_format("%.*s%screel-asset", (int)req->url.fragment_start, req->url.text,
                        req->url.query_start < req->url.fragment_start ? "&" : "?");
}

static void fetch_asset(creel_response *res, const char *link, bool is_frame)
{
    const creel_request *page = creel_response_request(res);
    creel_request *req = creel__request_set_callback(creel_follow(res, link, NULL), "");
    creel__url alias;

    if (!req)
        return;
    req->depth = page->depth;
    creel_request_override(req, "allow_offsite", "true");
    creel_request_override(req, "html_only", "false");
    creel_meta_set_int(req, nesting_key, creel_meta_int(page, nesting_key, 0) + 1);
    if (is_frame)
        creel_meta_set_int(req, frame_key, true);
    else
        creel_request_override(req, "render", "never");
    if (creel__url_split(alias_of(req), &alias)) {
        req->fingerprint = creel__url_fingerprint(&alias, req->method, req->body);
        req->has_fingerprint = true;
    }
}

static void read_styles(creel_response *res, const char *text)
{
    creel__style_scan scan = {.at = text ? text : ""};

    for (const char *link; (link = creel__style_next_link(&scan, creel__scope_arena()));)
        fetch_asset(res, link, false);
}

static void read_page(creel_response *res)
{
    const creel_node *page = creel_html(res);
    creel__references references = creel__references_of(page);

    for (size_t i = 0; i < references.count; i++) {
        creel__reference_kind kind = references.list[i].kind;

        if (kind != CREEL__REFERS_TO_PAGE && kind != CREEL__REFERS_TO_MEDIA)
            fetch_asset(res, references.list[i].link, kind == CREEL__REFERS_TO_FRAME);
    }

    /* The query is not the spider's, so the summary must not list it as one that never matched. */
    creel__scope *scope = creel__scope_current();
    creel__owner *owner = scope->owner;

    scope->owner = NULL;
    const char *const *styles = creel_xpath_texts(page, "//style/text() | //@style");
    scope->owner = owner;
    CREEL_EACH(text, styles)
        read_styles(res, text);
}

static creel_deferred *find_assets(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    int64_t nesting = creel_meta_int(req, nesting_key, 0);

    /* A missing image may redirect to the home page, which must not then count as stored. */
    if (nesting)
        creel_response_claim(res, alias_of(req));
    if (nesting >= MOST_NESTING)
        return creel_pass();
    if (strcmp(creel_response_type(res), "text/css") == 0)
        read_styles(res, creel_response_text(res));
    else if (creel_response_is_html(res) && (!nesting || creel_meta_int(req, frame_key, false)))
        read_page(res);
    return creel_pass();
}

static creel_deferred *open_assets(creel_stage *self)
{
    if (!creel_value_bool(creel_setting(creel_stage_crawl(self), "assets"), false))
        creel_stage_disable(self);
    return creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "assets", .order = 150,
                        .declares = CREEL__SETTINGS(
                            {"assets", CREEL_SETTING_BOOL, "false",
                             "Also fetch each page's styles, scripts, images, fonts and frames",
                             .scope = CREEL__PER_CRAWL}),
                        .open = open_assets, .response = find_assets);
