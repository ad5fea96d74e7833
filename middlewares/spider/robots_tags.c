/* robots_tags.c: obeys <meta name=robots>, X-Robots-Tag and rel=nofollow.
 *
 * "noindex" drops a page's items, and "nofollow" its requests. */
#include "../support/common.h"
#include "../support/page_head.h"

#include <strings.h>

/* A page's output comes all together, so what the page says is worked out once. */
typedef struct robots_tags {
    bool obeys_tags, obeys_rel;
    const creel_response *page; /* only compared: it may be gone */
    char *page_url;
    bool noindex, nofollow;
    char **unfollowed; /* sorted URLs, to which every link is marked nofollow */
    size_t unfollowed_count;
} robots_tags;

static creel_deferred *open_robots_tags(creel_stage *self)
{
    robots_tags *state = creel_stage_data(self);

    state->obeys_tags = stage_flag(self, "obey_robots_tags");
    state->obeys_rel = stage_flag(self, "obey_nofollow");
    return enabled_if(self, state->obeys_tags || state->obeys_rel);
}

static void forget_page(robots_tags *state)
{
    while (state->unfollowed_count)
        free(state->unfollowed[--state->unfollowed_count]);
    free(state->unfollowed);
    free(state->page_url);
    *state = (robots_tags){.obeys_tags = state->obeys_tags, .obeys_rel = state->obeys_rel};
}

static creel_deferred *close_robots_tags(creel_stage *self)
{
    forget_page(creel_stage_data(self));
    return creel_pass();
}

/* The name that robots.txt knows us by. */
static const char *agent_of(const creel_stage *self, const creel_response *res)
{
    const char *name = creel_regex(robots_agent(self, res), "[A-Za-z_-]+");

    return name ? name : "Creel";
}

/* "NAME:" addresses the rules after it to one crawler. Rules that have a value are passed over. */
static void read_rules(robots_tags *state, const char *rules, const char *agent)
{
    static const char words[] =
        "(?i)(?:max-[\\w-]+|unavailable_after) *:[^,]*|[a-z][\\w-]*(?: *:)?";
    bool for_us = true;

    CREEL_EACH(word, creel_regex_all(rules, words)) {
        size_t len = strcspn(word, " :");
        bool none = strcasecmp(word, "none") == 0;

        if (word[strlen(word) - 1] == ':')
            for_us = len == strlen(agent) && strncasecmp(word, agent, len) == 0;
        state->noindex |= for_us && (none || strcasecmp(word, "noindex") == 0);
        state->nofollow |= for_us && (none || strcasecmp(word, "nofollow") == 0);
    }
}

static void read_tags(creel_stage *self, const creel_response *res)
{
    robots_tags *state = creel_stage_data(self);
    const char *agent = agent_of(self, res);

    CREEL_EACH(header, creel_response_headers(res, "X-Robots-Tag"))
        read_rules(state, header, agent);
    CREEL_EACH(wanted, CREEL_LIST("robots", agent)) {
        CREEL_EACH(node, creel__head_elements(res, wanted, true)) {
            const char *name = creel_node_attr(node, "name");
            const char *content = creel_node_attr(node, "content");

            if (name && content && strcasecmp(name, wanted) == 0)
                read_rules(state, content, agent);
        }
    }
}

static int compare_links(const void *one, const void *other)
{
    const creel_link *left = *(const creel_link *const *)one;
    const creel_link *right = *(const creel_link *const *)other;
    int order = strcmp(left->url, right->url);

    return order ? order : left->nofollow - right->nofollow;
}

static void read_links(robots_tags *state, const creel_response *res)
{
    if (!creel_response_is_html(res) || !strcasestr(creel_response_text(res), "nofollow"))
        return;

    const creel_link **links =
        creel_links(res, CREEL_LINKS(.deny_extensions = CREEL_LIST(""), .keep_duplicates = true));
    size_t count = 0;

    while (links[count])
        count++;
    qsort(links, count, sizeof *links, compare_links);
    state->unfollowed = allocated(calloc(count + 1, sizeof *state->unfollowed));
    for (size_t i = 0; i < count; i++)
        if (links[i]->nofollow && (!i || strcmp(links[i]->url, links[i - 1]->url) != 0))
            state->unfollowed[state->unfollowed_count++] = allocated(strdup(links[i]->url));
}

static const robots_tags *learn_page(creel_stage *self, const creel_response *res)
{
    robots_tags *state = creel_stage_data(self);

    if (res == state->page && strcmp(creel_response_url(res), state->page_url) == 0)
        return state;
    forget_page(state);
    state->page = res;
    state->page_url = allocated(strdup(creel_response_url(res)));
    if (state->obeys_tags)
        read_tags(self, res);
    if (state->obeys_rel && !state->nofollow)
        read_links(state, res);
    return state;
}

static int compare_with_listed(const void *wanted, const void *member)
{
    return strcmp(wanted, *(const char *const *)member);
}

static creel_deferred *check_request(creel_stage *self, const creel_response *from,
                                     creel_request *req)
{
    const robots_tags *page = learn_page(self, from);
    bool marked = page->unfollowed_count &&
                  bsearch(creel_request_url(req), page->unfollowed, page->unfollowed_count,
                          sizeof *page->unfollowed, compare_with_listed);

    return page->nofollow || marked ? creel_drop("nofollow") : creel_pass();
}

static creel_deferred *check_item(creel_stage *self, creel_item *item)
{
    const creel_response *res = creel_item_response(item);

    return res && learn_page(self, res)->noindex ? creel_drop("noindex") : creel_pass();
}

CREEL_SPIDER_MIDDLEWARE(.name = "robots_tags", .order = 850,
                        .declares = CREEL__SETTINGS(
                            {"obey_robots_tags", CREEL_SETTING_BOOL, "false",
                             "Obey noindex and nofollow in <meta name=robots> and X-Robots-Tag",
                             .scope = CREEL__PER_CRAWL},
                            {"obey_nofollow", CREEL_SETTING_BOOL, "false",
                             "Do not follow links that are marked rel=nofollow",
                             .scope = CREEL__PER_CRAWL}),
                        .data_size = sizeof(robots_tags), .open = open_robots_tags,
                        .close = close_robots_tags, .request = check_request, .item = check_item,
                        .skips_duplicates = true);
