/* auto.c: render=auto, which draws a page only where that changes what can be read from it. */
#include "render.h"

#include "lessons.h"

#define RECHECK_SECONDS 0.05
#define SPACE " \t\r\n"

void creel__lessons_clear(void *host_data)
{
    creel__lessons *lessons = *(creel__lessons **)host_data;

    if (lessons)
        free(lessons->groups);
    free(lessons);
}

/* NULL if the wait for the file was cancelled. A host stays in memory while its page is here. */
static creel__lessons *lessons_of(creel_stage *self, const creel_request *req)
{
    creel__lessons **known = creel_host_data(self, req);

    if (!*known) {
        const creel_result *saved = creel_await(creel_store_get(self, creel_request_host(req)));

        if (creel_result_ok(saved) && !*known) {
            *known = allocated(calloc(1, sizeof **known));
            creel__lessons_load(*known, creel_result_value(saved));
        }
    }
    return *known;
}

/* The page's words and links, as the keys of a map. */
static const creel_value *content_of(const creel_node *page)
{
    creel_value *content = creel_map_new();
    const char *text = creel_node_readable_text(page);

    for (size_t len; text && *(text += strspn(text, SPACE)); text += len) {
        len = strcspn(text, SPACE);
        creel_value_set_bool(content, creel_format("%.*s", (int)len, text), true);
    }
    /* With "html" it always matches, so the summary never lists it among those that did not. */
    CREEL_EACH(node, creel_css(page, "html, title, a[href], [type='application/ld+json']")) {
        const char *link = creel_node_attr(node, "href");

        if (strcmp(creel_node_name(node), "html") != 0 && !(link && *link == '#'))
            creel_value_set_bool(content, link ? link : creel_node_text(node), true);
    }
    return content;
}

static bool adds_content(const creel_response *sent, const creel__drawn_page *page)
{
    const creel_value *before = content_of(creel_html_parse(creel_response_text(sent)));
    const creel_value *after = content_of(creel_html_parse(page->document.body));

    CREEL_EACH(piece, creel_value_members(after)) {
        if (!creel_value_get(before, creel_value_key(piece)))
            return true;
    }
    return false;
}

static creel_deferred *sample(creel_stage *self, creel_response *res, creel__lessons *lessons,
                              creel__outline outline)
{
    const creel_request *req = creel_response_request(res);
    /* A page that needs no browser may never match render_wait. */
    creel__drawn_page page =
        creel__render(self, res, NULL, outline.is_shell ? request_text(req, "render_wait") : NULL);
    bool is_drawn = page.ending == CREEL__PAGE_DRAWN;

    if (page.code == CREEL_CANCELLED || page.ending == CREEL__NO_BROWSER ||
        (outline.is_shell && page.ending == CREEL__PAGE_FAILED)) {
        lessons->is_sampling = false;
        return creel__render_verdict(self, res, &page);
    }

    bool changed =
        is_drawn ? page.has_moved || adds_content(res, &page) : page.ending != CREEL__PAGE_FAILED;
    int64_t missed =
        creel__lessons_learn(lessons, view_url(creel_request_url(req)).path, outline, changed);
    if (missed > 0)
        creel_warn("drawing added to this page, but %lld like it %s sent; "
                   "-s render=always draws them all",
                   (long long)missed,
                   missed == 1 ? "was kept as it was" : "were kept as they were");
    creel_store_put(self, creel_request_host(req), creel__lessons_save(lessons));
    creel_stats_add(creel_stage_crawl(self), "render/samples", 1);
    if (page.ending != CREEL__PAGE_FAILED)
        return creel__render_verdict(self, res, &page);
    creel_warn("the page is kept as it was sent, since it could not be drawn: %s", page.error);
    return creel_pass();
}

creel_deferred *creel__render_if_needed(creel_stage *self, creel_response *res)
{
    const creel_request *req = creel_response_request(res);
    const char *path = view_url(creel_request_url(req)).path;
    size_t len = 0;
    const char *body = creel_response_body(res, &len);
    creel__outline outline = creel__page_outline(body, len, true);
    creel__lessons *lessons = outline.scripts ? lessons_of(self, req) : NULL;
    creel__treatment treatment = CREEL__LEAVE_AS_SENT;

    while (lessons &&
           (treatment = creel__lessons_decide(lessons, path, outline)) == CREEL__ASK_AGAIN) {
        if (!creel_result_ok(creel_await(creel_sleep(RECHECK_SECONDS))))
            return NULL;
    }
    if (treatment == CREEL__LEAVE_AS_SENT) {
        creel_stats_add(creel_stage_crawl(self), "render/not_needed", 1);
        return creel_pass();
    }
    if (treatment == CREEL__SAMPLE)
        return sample(self, res, lessons, outline);

    creel__drawn_page page = creel__render(self, res, NULL, request_text(req, "render_wait"));
    return creel__render_verdict(self, res, &page);
}
