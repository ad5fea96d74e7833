/* check.c: the spider behind `creel check`. It only gathers: each page's links and anchors become
 * rows, and each link a request. storage/query/link_report.c judges them, from the file, so that a
 * kill changes no verdict. */
#include "spiders.h"

#include "extract/references.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\n\f\r"
#define OTHER_SCHEME "(?i)^\\s*(?!https?:)[a-z][a-z0-9+.-]*:"
#define FILE_NAME                                                                                 \
    "(?i)^[^?]*\\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|m?js|woff2?|[ot]tf|mp[34]|m4[av]|mov|"   \
    "avi|mkv|webm|wav|flac|og[gv]|pdf|epub|docx?|xlsx?|pptx?|od[pst]|csv|txt|zip|rar|7z|tar|t?gz" \
    "|bz2|xz|zst|iso|dmg|exe|msi|deb|rpm|apk|jar|whl)(?:$|\\?)"
/* A request's meta: the site of the page that linked to it, when no start URL names that site. */
#define SITE_KEY "creel_site"
/* A request's meta: it is to be crawled if, despite a name such as /tags/vue.js, it is a page. */
#define MAY_BE_PAGE_KEY "creel_may_be_page"

typedef struct checker {
    creel__blueprint *blueprint;
    const char **origins; /* of the start URLs */
    const char **ignored; /* patterns */
    bool checks_other_sites;
} checker;

/* One of a page's links, split at its "#". */
typedef struct link {
    const char *address, *fragment;
    const creel__reference *reference;
} link;

static const char *origin_of(const char *url)
{
    return creel_url_part(url, CREEL_URL_ORIGIN);
}

/* A site is the same over http and https, and with or without "www.". */
static const char *site_of(const char *origin)
{
    const char *site = strstr(origin, "://") + strlen("://");

    return creel_text_starts_with(site, "www.") ? site + strlen("www.") : site;
}

static bool is_start_site(const checker *self, const char *site)
{
    CREEL_EACH(origin, self->origins)
        if (strcmp(site_of(origin), site) == 0)
            return true;
    return false;
}

/* A start URL may redirect to any site, which is then the one that is crawled. */
static bool is_crawled(const checker *self, const creel_request *req, const char *site)
{
    const char *inherited = creel_meta_text(req, SITE_KEY);

    return creel_request_depth(req) == 0 || is_start_site(self, site) ||
           (inherited && strcmp(inherited, site) == 0);
}

static bool is_ignored(const checker *self, const char *url, const char *fragment)
{
    CREEL_EACH(pattern, self->ignored)
        if (creel_regex_test(*fragment ? creel_format("%s#%s", url, fragment) : url, pattern))
            return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_links(const void *a, const void *b)
{
    const link *one = a, *other = b;
    int order = strcmp(one->address, other->address);

    if (!order)
        order = strcmp(one->fragment, other->fragment);
    return order ? order
                 : (one->reference > other->reference) - (one->reference < other->reference);
}

/* The name that the page must have, or "". A text to highlight, a script's route and the top of the
 * page need none. */
static const char *anchor_in(const char *fragment)
{
    const char *directive = strstr(fragment, ":~:");
    size_t len = directive ? (size_t)(directive - fragment) : strlen(fragment);

    while (len && strchr(SPACE, fragment[len - 1]))
        len--;
    if (fragment[len])
        fragment = creel_format("%.*s", (int)len, fragment);
    return *fragment == '/' || *fragment == '!' || strcasecmp(fragment, "top") == 0 ? "" : fragment;
}

/* Sorted, so that each address is resolved and followed once. */
static link *sorted_links(creel__references found)
{
    link *links = creel_alloc((found.count + 1) * sizeof *links);

    for (size_t i = 0; i < found.count; i++) {
        const creel__reference *reference = &found.list[i];
        const char *mark = strchr(reference->link, '#');

        links[i] = (link){reference->link, "", reference};
        if (!mark)
            continue;
        links[i].address = memcpy(creel_alloc((size_t)(mark - reference->link) + 1),
                                  reference->link, (size_t)(mark - reference->link));
        if (reference->kind <= CREEL__REFERS_TO_FRAME)
            links[i].fragment = anchor_in(mark + 1);
    }
    qsort(links, found.count, sizeof *links, compare_links);
    return links;
}

static const char *text_of(const creel_node *element)
{
    const char *text = strcmp(creel_node_name(element), "a") == 0 ? creel_node_text(element) : "";

    if (*text)
        return text;
    CREEL_EACH(attribute, CREEL_LIST("alt", "aria-label", "title"))
        if ((text = creel_node_attr(element, attribute)))
            return text;
    return creel_css_text(element, "img::attr(alt)");
}

static void emit_link(creel_response *res, const char *url, const link *found)
{
    static const char *const kinds[] = {[CREEL__REFERS_TO_PAGE] = "link",
                                        [CREEL__REFERS_TO_FRAME] = "frame",
                                        [CREEL__REFERS_TO_IMAGE] = "image",
                                        [CREEL__REFERS_TO_SCRIPT] = "script",
                                        [CREEL__REFERS_TO_STYLESHEET] = "stylesheet",
                                        [CREEL__REFERS_TO_MEDIA] = "media",
                                        [CREEL__REFERS_TO_FILE] = "file"};
    creel_item *row = creel_emit(res, "link");

    creel_item_set_text(row, "url", url);
    creel_item_set_text(row, "anchor", *found->fragment ? found->fragment : NULL);
    creel_item_set_text(row, "kind", kinds[found->reference->kind]);
    creel_item_set_text(row, "text", text_of(found->reference->element));
}

static creel_request *ask_for(creel_response *res, const char *url, bool needs_body,
                              const char *site)
{
    creel_request *req = creel_follow(res, url, NULL);

    if (site)
        creel_meta_set_text(req, SITE_KEY, site);
    if (!needs_body) {
        creel_request_set_method(req, "HEAD");
        creel__request_set_errback(creel__request_set_callback(req, "head"), "head");
    }
    return req;
}

typedef struct page {
    creel_response *res;
    const checker *checker;
    const char *site;
    const char **anchors; /* sorted */
    size_t anchor_count;
} page;

/* The links from `first` up to `end` have one address. */
static void check_address(const page *self, const link *first, const link *end)
{
    const char *url = creel_response_resolve(self->res, first->address);

    if (!url) {
        if (!creel_regex_test(first->address, OTHER_SCHEME) &&
            !is_ignored(self->checker, first->address, first->fragment))
            emit_link(self->res, first->address, first);
        return;
    }

    const char *site = site_of(origin_of(url));
    bool at_start = is_start_site(self->checker, site);
    bool is_own = at_start || strcmp(site, self->site) == 0;
    bool is_this_page = strcmp(url, creel_response_url(self->res)) == 0;
    bool is_wanted = false, needs_body = false;

    if (!is_own && !self->checker->checks_other_sites)
        return;
    for (const link *next = first; next < end; next++) {
        /* Most links of a long page lead to its own sections, and a sound one needs no row. */
        if (is_this_page &&
            (!*next->fragment || bsearch(&next->fragment, self->anchors, self->anchor_count,
                                         sizeof *self->anchors, compare_names)))
            continue;
        if (is_ignored(self->checker, url, next->fragment))
            continue;
        if (next == first || strcmp(next->fragment, next[-1].fragment) != 0)
            emit_link(self->res, url, next);
        is_wanted = true;
        needs_body |=
            *next->fragment || (is_own && next->reference->kind <= CREEL__REFERS_TO_FRAME);
    }
    if (!is_wanted || is_this_page)
        return;

    bool seems_file = needs_body && creel_regex_test(url, FILE_NAME);
    creel_request *req =
        ask_for(self->res, url, needs_body && !seems_file, is_own && !at_start ? site : NULL);

    if (seems_file && is_own)
        creel_meta_set_int(req, MAY_BE_PAGE_KEY, 1);
}

static void read_page(creel_response *res, void *data)
{
    if (creel_response_status(res) / 100 != 2 ||
        !(creel_response_is_html(res) ||
          strcmp(creel_response_type(res), "application/xhtml+xml") == 0))
        return;

    const creel_node *tree = creel_html(res);
    page self = {res, data, site_of(origin_of(creel_response_url(res))), creel__anchors_of(tree),
                 0};
    bool crawled = is_crawled(data, creel_response_request(res), self.site);
    creel_item *row = creel_emit(res, "page");
    creel_value *anchors = creel_item_set_list(row, "anchors");

    creel_item_set_bool(row, "crawled", crawled);
    for (; self.anchors[self.anchor_count]; self.anchor_count++)
        creel_value_set_text(anchors, NULL, self.anchors[self.anchor_count]);
    if (!crawled)
        return;
    qsort(self.anchors, self.anchor_count, sizeof *self.anchors, compare_names);

    creel__references found = creel__references_of(tree);
    const link *links = sorted_links(found);

    for (const link *first = links, *end = links; first < links + found.count; first = end) {
        while (end < links + found.count && strcmp(end->address, first->address) == 0)
            end++;
        check_address(&self, first, end);
    }
}

/* Servers refuse HEAD with any status, 404 too, or by hanging up. So only GET can condemn a link.
 */
static void read_head(creel_response *res, void *data)
{
    const creel_request *asked = creel_request_original(creel_response_request(res));
    const char *url = creel_request_url(asked), *site = creel_meta_text(asked, SITE_KEY);
    creel_code code = creel_response_error_code(res);
    int status = creel_response_status(res);

    if (code == CREEL_OK && status / 100 == 2 && creel_meta_int(asked, MAY_BE_PAGE_KEY, 0) &&
        creel_regex_test(creel_response_header(res, "Content-Type"), "(?i)^[^;]*html")) {
        ask_for(res, url, true, site);
        return;
    }
    if (code == CREEL_OK
            ? status / 100 == 2 || status == 429
            : code == CREEL_DROPPED || code == CREEL_FORBIDDEN || code == CREEL_NO_SUCH_HOST ||
                  code == CREEL_NO_CONNECTION || code == CREEL_BAD_TLS)
        return;

    creel_request *req = creel_follow(res, url, NULL);

    if (site)
        creel_meta_set_text(req, SITE_KEY, site);
    if (creel_request_retries(creel_response_request(res)))
        creel_request_override(req, "retries", "0");
    /* The report takes a body that is too large as proof that the file is there. */
    if (creel_regex_test(url, FILE_NAME))
        creel_request_override(req, "max_body", "4MB");
}

static bool may_have_headers(const checker *self, const creel_request *req)
{
    const char *origin = origin_of(creel_request_url(req));

    CREEL_EACH(start, self->origins)
        if (strcmp(start, origin) == 0 || (creel_text_starts_with(origin, "https:") &&
                                           strcmp(site_of(start), site_of(origin)) == 0))
            return true;
    return false;
}

/* Any of the user's headers may be a key to their site, and a check visits every site linked to. */
static creel_deferred *keep_headers_home(creel_stage *stage, creel_request *req)
{
    const creel_value *given = creel_setting(creel_stage_crawl(stage), "headers");

    if (!creel_value_count(given) || may_have_headers(creel_stage_data(stage), req))
        return creel_pass();
    CREEL_EACH(entry, creel_value_members(given)) {
        const char *name = creel_regex(creel_value_text(entry), "^([\\w!#$%&'*+.^`|~-]+):");

        if (name && !creel_regex_test(name, "(?i)^(?:Accept|Accept-Language|User-Agent)$"))
            creel_request_set_header(req, name, NULL);
    }
    return creel_pass();
}

static const char **kept(const checker *self, const char **texts)
{
    size_t count = 0;

    while (texts[count])
        count++;

    const char **copy = creel__blueprint_alloc(self->blueprint, (count + 1) * sizeof *copy);

    for (size_t i = 0; i < count; i++) {
        size_t size = strlen(texts[i]) + 1;

        copy[i] = memcpy(creel__blueprint_alloc(self->blueprint, size), texts[i], size);
    }
    return copy;
}

static void open_check(creel_crawl *crawl)
{
    checker *self = creel_crawl_data(crawl);
    const char *external = creel_arg(crawl, "external");

    self->ignored = kept(self, creel_text_split(creel_arg(crawl, "ignore"), "\n"));
    self->checks_other_sites = !external || strcmp(external, "false") != 0;
    self->origins = kept(self, creel_start_urls(crawl));
    for (const char **url = self->origins; *url; url++)
        *url = origin_of(*url);
    self->origins = kept(self, self->origins);
    /* It is the report's, but an argument that nothing has read is taken for a misspelling. */
    creel_arg(crawl, "ignore_status");
}

creel__blueprint *creel__check_spider(void)
{
    /* A check is waited for, so it has less patience than a crawl. */
    static const char *const settings[] = {"allow_status=all",         "retries=2",
                                           "retry_max_wait=30s",       "outage_limit=30s",
                                           "retry_status=408,429,5xx", NULL};
    static const creel_middleware headers_home = {.size = sizeof headers_home,
                                                  .name = "headers_at_home",
                                                  .order = 401,
                                                  .request = keep_headers_home};
    creel__blueprint *blueprint = creel__blueprint_new(&(creel_spider){.size = sizeof(creel_spider),
                                                                       .name = "check",
                                                                       .settings = settings,
                                                                       .parallel = true,
                                                                       .data_size = sizeof(checker),
                                                                       .open = open_check});
    checker *self = creel__blueprint_data(blueprint);

    self->blueprint = blueprint;
    creel__blueprint_add_callback(blueprint, "page", read_page, self);
    creel__blueprint_add_callback(blueprint, "head", read_head, self);
    creel__blueprint_add_stage(blueprint, CREEL_KIND_MIDDLEWARE, &headers_home,
                               (creel__stage_options){.built_in = true, .data = self});
    return blueprint;
}
