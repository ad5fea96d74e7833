/* canonical.c: of the pages that name one canonical URL, only the first is stored.
 *
 * That is not always the canonical page itself, but nothing is lost when that is missing, or names
 * another in turn. A page can speak only for its own host. */
#include "../support/common.h"
#include "../support/page_head.h"

static creel_deferred *open_canonical(creel_stage *self)
{
    return enabled_if(self, stage_flag(self, "obey_canonical"));
}

static const char *canonical_link(const creel_response *res)
{
    CREEL_EACH(header, creel_response_headers(res, "Link")) {
        const char *link =
            creel_regex(header, "(?i)<([^>]*)>[^,<]*;\\s*rel\\s*=\\s*(?:\"[^\"]*)?\\bcanonical\\b");

        if (link)
            return creel_url_join(creel_response_url(res), link);
    }

    const char *base = creel_response_url(res);
    CREEL_EACH(node, creel__head_elements(res, "canonical", false)) {
        const char *href = creel_node_attr(node, "href"), *rel = creel_node_attr(node, "rel");

        if (href && strcmp(creel_node_name(node), "base") == 0)
            base = creel_url_join(base, href);
        else if (href && *href && rel && creel_regex_test(rel, "(?i)(^|\\s)canonical(\\s|$)"))
            return creel_url_join(base, href);
    }
    return NULL;
}

static creel_deferred *claim_canonical(creel_stage *self, creel_response *res)
{
    const char *url = is_success(creel_response_status(res)) ? canonical_link(res) : NULL;
    const char *host = url ? creel_url_part(url, CREEL_URL_HOST) : NULL;

    if (host && strcmp(host, creel_request_host(creel_response_request(res))) == 0)
        creel_response_claim(res, url);
    return creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "canonical", .order = 100,
                        .declares = CREEL__SETTINGS(
                            {"obey_canonical", CREEL_SETTING_BOOL, "false",
                             "Skip a page if an earlier page had the same rel=canonical URL",
                             .scope = CREEL__PER_CRAWL}),
                        .open = open_canonical, .response = claim_canonical);
