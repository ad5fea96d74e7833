/* links.c: the link extractor. Candidates come from the link scan, or from the tree when the
 * options speak of it; the cheapest tests then run first. */
#include "extract/links.h"

#include "html/node.h"
#include "html/query.h"
#include "text/regex.h"

#include <creel/plugin.h>
#include <creel/select.h>
#include <creel/text.h>

#include <stdlib.h>
#include <strings.h>

enum {
    EXTENSION_BYTES = 8
};

/* Files that hold no links, and are often large. Sorted. */
static const char not_pages[][EXTENSION_BYTES] = {
    "3gp",  "7z",   "7zip", "aac",  "aiff", "apk",  "asf",  "asx",  "avi", "avif", "bat",   "bin",
    "bmp",  "bz2",  "cdr",  "cpl",  "css",  "deb",  "dll",  "dmg",  "doc", "docb", "docm",  "docx",
    "dotm", "dotx", "drw",  "dxf",  "egg",  "eot",  "eps",  "epub", "exe", "flac", "flv",   "gif",
    "gz",   "heic", "hta",  "ico",  "img",  "iso",  "jar",  "jpeg", "jpg", "js",   "lz",    "lzma",
    "m4a",  "m4v",  "mid",  "mjs",  "mkv",  "mng",  "mobi", "mov",  "mp3", "mp4",  "mpeg",  "mpg",
    "msi",  "msp",  "odg",  "odp",  "ods",  "odt",  "oga",  "ogg",  "ogv", "opus", "otf",   "pct",
    "pdf",  "png",  "potm", "potx", "pps",  "ppt",  "pptm", "pptx", "ps",  "psd",  "psp",   "pst",
    "qt",   "ra",   "rar",  "rm",   "rpm",  "rss",  "svg",  "svgz", "swf", "tar",  "tgz",   "tif",
    "tiff", "ttf",  "wasm", "wav",  "webm", "webp", "whl",  "wma",  "wmv", "woff", "woff2", "xls",
    "xlsm", "xlsx", "xltm", "xltx", "xz",   "zip",  "zst",
};

typedef struct extraction {
    const creel__url *page_url;
    creel__link_resolver *resolver; /* only for a tree */
    const creel_link_options *options;
    creel__arena *arena;
    bool with_text;
    bool drops_repeats; /* not needed for the scan's links, which are distinct already */
    bool has_room;      /* for every candidate */
    bool allow_matched;
    creel__table seen_urls, seen_elements;
    creel__page_link *list;
    size_t count, files;
} extraction;

creel_link_options creel__link_options(const creel_link_options *given)
{
    creel_link_options options = {0};

    if (given)
        memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
    return options;
}

const char *creel__link_options_check(const creel_link_options *options, creel__arena *arena)
{
    const char *patterns[] = {options->allow, options->deny, options->restrict_text};
    const char *error = NULL;

    for (size_t i = 0; i < CREEL__COUNT(patterns) && !error; i++)
        if (patterns[i])
            error = creel__regex_check(arena, patterns[i]);
    if (!error && options->restrict_css)
        error = creel__css_check(arena, options->restrict_css);
    if (!error && options->restrict_xpath)
        error = creel__xpath_check(arena, options->restrict_xpath);
    return error;
}

static creel__span host_of(const creel__url *url)
{
    return (creel__span){url->text + url->host_start, url->host_end - url->host_start};
}

/* Whether `text` ends with one of `endings`: just after `boundary`, or else as a whole. */
static bool ends_with_any(creel__span text, const char *const *endings, char boundary)
{
    CREEL_EACH(entry, endings) {
        const char *ending = entry + (boundary && *entry == boundary);
        size_t len = strlen(ending);

        if (len && len <= text.len && strncasecmp(text.data + text.len - len, ending, len) == 0 &&
            (len == text.len || text.data[text.len - len - 1] == boundary))
            return true;
    }
    return false;
}

static bool is_allowed_host(const extraction *e, const creel__url *url)
{
    const creel_link_options *options = e->options;
    creel__span host = host_of(url), own = host_of(e->page_url);

    if (ends_with_any(host, options->deny_domains, '.'))
        return false;
    if (options->same_host && host.len == own.len && memcmp(host.data, own.data, own.len) == 0)
        return true;
    if (!options->same_host && !options->allow_hosts && !options->allow_domains)
        return true;
    return ends_with_any(host, options->allow_hosts, '\0') ||
           ends_with_any(host, options->allow_domains, '.');
}

static int compare_extensions(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool has_denied_extension(const creel__url *url, const char *const *denied)
{
    creel__span path = {url->text + url->path_start, url->query_start - url->path_start};
    const char *end = path.data + path.len;
    char extension[EXTENSION_BYTES] = {0};
    size_t len = 0;

    if (denied)
        return ends_with_any(path, denied, '.');
    while (len < path.len && len < EXTENSION_BYTES && *(end - len - 1) != '.')
        len++;
    if (len == path.len || len == EXTENSION_BYTES || (len == 4 && memcmp(end - 4, "html", 4) == 0))
        return false;
    for (size_t i = 0; i < len; i++)
        extension[i] = (char)(*(end - len + i) | 0x20);
    return bsearch(extension, not_pages, CREEL__COUNT(not_pages), sizeof *not_pages,
                   compare_extensions);
}

static bool matches_allow(extraction *e, const creel__page_link *link)
{
    bool matches = creel_regex_test(link->url.text, e->options->allow);

    e->allow_matched |= matches;
    return matches;
}

static bool is_wanted(extraction *e, const creel__page_link *link)
{
    const creel_link_options *options = e->options;

    return (link->kind == CREEL__ANCHOR_LINK || options->frames) &&
           !(options->skip_nofollow && link->nofollow) && is_allowed_host(e, &link->url) &&
           (!options->allow || matches_allow(e, link)) &&
           (!options->deny || !creel_regex_test(link->url.text, options->deny)) &&
           (!options->restrict_text || creel_regex_test(link->text, options->restrict_text));
}

static bool is_new(creel__table *seen, const void *key, size_t len)
{
    size_t before = seen->count;

    creel__table_put(seen, key, len);
    return seen->count > before;
}

static void consider(extraction *e, creel__page_link link)
{
    if (!is_wanted(e, &link) || (!e->has_room && !creel__arena_may_grow(e->arena, "its links")))
        return;
    link.may_be_file = has_denied_extension(&link.url, e->options->deny_extensions);
    if (link.may_be_file && !e->options->check_file_links) {
        e->files++;
        return;
    }
    if (e->options->canonicalize) {
        creel__buffer canonical = {0};
        creel__url url;

        creel__url_canonical(&canonical, &link.url);
        if (creel__url_resolve(e->arena, NULL, (creel__span){canonical.data, canonical.len}, NULL,
                               &url))
            link.url = url;
        creel__buffer_free(&canonical);
    }
    if (e->drops_repeats && !is_new(&e->seen_urls, link.url.text, link.url.len))
        return;
    if (!e->has_room)
        e->list = creel__arena_extend(e->arena, e->list, e->count, sizeof link);
    e->list[e->count++] = link;
}

static bool is_listed(const xmlChar *name, const char *const *names)
{
    return ends_with_any(creel__span_of((const char *)name), names, '\0');
}

static void consider_element(extraction *e, const xmlNode *element, const char *const *attrs,
                             creel__link_kind kind)
{
    const creel_link_options *options = e->options;

    if (!is_new(&e->seen_elements, &element, sizeof element))
        return; /* regions may overlap */
    for (const xmlAttr *attr = element->properties; attr; attr = attr->next) {
        const char *value = is_listed(attr->name, attrs) ? creel__attr_value(attr) : NULL;
        creel__page_link link = {.kind = kind};

        if (value && !*value && kind != CREEL__ANCHOR_LINK)
            continue;
        if (value && options->process_value)
            value = options->process_value(value);
        if (!value || !creel__resolve_link(e->resolver, e->arena, creel__span_of(value), &link.url))
            continue;
        if (link.url.fragment_start < link.url.len) {
            link.url.len = link.url.fragment_start;
            link.url.text = creel__arena_copy(e->arena, link.url.text, link.url.len);
        }
        link.text = e->with_text ? creel_node_text((const creel_node *)element) : NULL;
        link.nofollow =
            creel__has_word(creel__attr_of(element, "rel"), creel__span_of("nofollow"), true);
        consider(e, link);
    }
}

static void consider_region(extraction *e, const creel_node *region)
{
    const char *const *tags = e->options->tags ? e->options->tags : CREEL_LIST("a", "area");
    const char *const *attrs = e->options->attrs ? e->options->attrs : CREEL_LIST("href");
    const xmlNode *root = creel__xml_node(region);

    for (const xmlNode *node = root; node; node = creel__node_next(node, root)) {
        if (!creel__is_element(node))
            continue;
        if (is_listed(node->name, tags))
            consider_element(e, node, attrs, CREEL__ANCHOR_LINK);
        else if (e->options->frames && is_listed(node->name, CREEL_LIST("frame", "iframe")))
            consider_element(e, node, CREEL_LIST("src"), CREEL__FRAME_LINK);
    }
}

static creel__page_links finish(extraction *e)
{
    if (e->options->allow)
        creel__query_report(e->options->allow, e->allow_matched);
    creel__table_clear(&e->seen_urls, NULL);
    creel__table_clear(&e->seen_elements, NULL);
    return (creel__page_links){.list = e->list, .count = e->count, .files = e->files};
}

bool creel__links_need_tree(const creel_link_options *options)
{
    /* The scan keeps one link for each URL, which may not be the one with the wanted text. */
    return options->restrict_css || options->restrict_xpath || options->restrict_text ||
           options->tags || options->attrs || options->process_value || options->keep_duplicates;
}

creel__page_links creel__links_from_tree(creel__link_resolver *resolver, creel__arena *arena,
                                         const creel_node *page, const creel_link_options *options,
                                         bool with_text)
{
    extraction e = {.page_url = resolver->page_url,
                    .resolver = resolver,
                    .options = options,
                    .arena = arena,
                    .with_text = with_text || options->restrict_text,
                    .drops_repeats = !options->keep_duplicates};

    if (!options->restrict_css && !options->restrict_xpath)
        consider_region(&e, page);
    CREEL_EACH(region, creel_css(page, options->restrict_css))
        consider_region(&e, region);
    CREEL_EACH(region, creel_xpath(page, options->restrict_xpath))
        consider_region(&e, region);
    return finish(&e);
}

creel__page_links creel__links_from_list(const creel__url *page_url, creel__arena *arena,
                                         creel__page_links links, const creel_link_options *options)
{
    extraction e = {.page_url = page_url,
                    .options = options,
                    .arena = arena,
                    .drops_repeats = options->canonicalize ||
                                     (options->frames && links.kinds & CREEL__FRAME_LINK),
                    .has_room = true,
                    .list = creel__arena_alloc(arena, links.count * sizeof *links.list)};

    for (size_t i = 0; i < links.count; i++)
        consider(&e, links.list[i]);
    return finish(&e);
}
