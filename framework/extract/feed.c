/* feed.c: sitemaps, RSS and Atom as one kind of entry. The content says which it is, since sites
 * serve them under every name and type. */
#include "extract/records.h"
#include "text/date.h"

#include <creel/select.h>
#include <creel/text.h>

#include <strings.h>

enum {
    MAX_PREAMBLE_BYTES = 1024 /* a server's stray warning may come before the XML */
};

struct creel_feed {
    const creel__url *url;
    creel_xml_records *records; /* NULL for plain text */
    creel__span lines;          /* what is left of that */
    creel__arena *arena;        /* the entry's */
    creel_entry entry;
    int64_t without_url; /* entries, since the last report */
};

static const char *resolve(const creel_feed *feed, const creel__url *base, creel__span link)
{
    creel__url url;

    link = creel__ascii_trim(link);
    if (!link.len)
        return NULL;
    if (creel__url_resolve(feed->arena, base, link, NULL, &url))
        return url.text;
    creel_warn("%s lists \"%.*s\", which is not an http or https URL", feed->url->text,
               link.len < 200 ? (int)link.len : 200, link.data);
    return NULL;
}

static bool read_line(creel_feed *feed)
{
    static const char key[] = "sitemap";
    creel__span line = {feed->lines.data, 0};

    while (line.len < feed->lines.len && line.data[line.len] != '\n' && line.data[line.len] != '\r')
        line.len++;

    size_t used = line.len + (line.len < feed->lines.len);
    feed->lines = (creel__span){line.data + used, feed->lines.len - used};
    line = creel__ascii_trim(line);
    if (creel__ascii_begins(line, key)) {
        line = creel__ascii_trim((creel__span){line.data + strlen(key), line.len - strlen(key)});
        if (!creel__ascii_begins(line, ":"))
            return false;

        const char *comment = memchr(line.data, '#', line.len);
        line =
            (creel__span){line.data + 1, (comment ? (size_t)(comment - line.data) : line.len) - 1};
        feed->entry.is_sitemap = true;
    } else if (!creel__ascii_begins(line, "http://") && !creel__ascii_begins(line, "https://")) {
        return false;
    }
    feed->entry.url = resolve(feed, feed->url, line);
    feed->without_url += !feed->entry.url && creel__ascii_trim(line).len;
    return feed->entry.url != NULL;
}

/* A bare `name` has its parent's prefix, so an item's <title> is never its <media:title>. */
static bool is_child_named(const xmlNode *child, const char *name)
{
    const char *parent = creel__name_of(child->parent);
    size_t prefix_len = strchr(name, ':') ? 0 : (size_t)(creel__local_name(parent) - parent);

    return creel__is_element(child) && strncmp(creel__name_of(child), parent, prefix_len) == 0 &&
           strcasecmp(creel__name_of(child) + prefix_len, name) == 0;
}

static const xmlNode *child_named(const xmlNode *parent, const char *name)
{
    const xmlNode *child = parent ? parent->children : NULL;

    while (child && !is_child_named(child, name))
        child = child->next;
    return child;
}

/* What an element holds, trimmed. Markup in it stays markup. NULL if that is nothing. */
static const char *content_of(const creel_feed *feed, const xmlNode *element)
{
    const xmlNode *child = element ? element->children : NULL;
    creel__buffer markup = {0};

    while (child && !creel__is_element(child))
        child = child->next;
    for (child = child ? element->children : NULL; child; child = child->next)
        creel__buffer_add_text(&markup, creel_node_html((const creel_node *)child));

    creel__span text = creel__ascii_trim(markup.len ? (creel__span){markup.data, markup.len}
                                         : element  ? creel__span_of(creel__raw_text(element))
                                                    : creel__span_of(NULL));
    const char *content = text.len ? creel__arena_copy(feed->arena, text.data, text.len) : NULL;

    creel__buffer_free(&markup);
    return content;
}

static const char *first_content(const creel_feed *feed, const xmlNode *record,
                                 const char *const *names)
{
    const char *content = NULL;

    for (; *names && !content; names++)
        content = content_of(feed, child_named(record, *names));
    return content;
}

/* The names are those of sitemaps, of each version of RSS and Atom, and of Dublin Core. Feeds
 * choose their own prefixes for the last two. */
static const char *date_text(const creel_feed *feed, const xmlNode *record)
{
    static const char *const names[] = {"lastmod", "updated", "modified", "pubDate", "published",
                                        "issued",  "date",    "created",  NULL};
    const xmlNode *news = child_named(record, "news:news");
    const char *text;

    CREEL_EACH(name, names) {
        for (const xmlNode *child = record->children; child; child = child->next)
            if (creel__is_element(child) &&
                strcasecmp(creel__local_name(creel__name_of(child)), name) == 0 &&
                (text = content_of(feed, child)))
                return text;
    }
    return content_of(feed, child_named(news, "publication_date"));
}

/* A date that is ISO 8601 already, or that cannot be read, stays as it is. */
static const char *iso_date(const creel_feed *feed, const char *text)
{
    creel__date date;

    if (!text || creel_regex_test(text, "^\\d{4}-\\d\\d-\\d\\d(?:T\\S+| [\\d:]+)?$") ||
        creel__date_parse(creel__span_of(text), NULL, &date))
        return text;
    return creel__arena_strdup(feed->arena, date.iso);
}

static creel__url with_base(const creel_feed *feed, creel__url outer, const char *base)
{
    creel__url url;

    return base && creel__url_resolve(feed->arena, &outer, creel__span_of(base), NULL, &url)
               ? url
               : outer;
}

static void read_links(creel_feed *feed, const xmlNode *record, const creel__url *base)
{
    creel_entry *entry = &feed->entry;
    size_t count = 0;

    for (const xmlNode *child = record->children; child; child = child->next) {
        if (!creel__is_element(child) ||
            strcmp(creel__local_name(creel__name_of(child)), "link") != 0)
            continue;

        const char *rel = creel__attr_of(child, "rel"), *href = creel__attr_of(child, "href");
        if (!href || (rel && strcmp(rel, "alternate") != 0))
            continue;

        creel__url own_base = with_base(feed, *base, creel__attr_of(child, "xml:base"));
        const char *url = resolve(feed, &own_base, creel__span_of(href));
        if (!entry->url) {
            entry->url = url;
        } else if (url && creel__attr_of(child, "hreflang") && strcmp(url, entry->url) != 0) {
            entry->alternates =
                creel__arena_extend(feed->arena, entry->alternates, count, sizeof url);
            entry->alternates[count++] = url;
        }
    }
    if (count) {
        entry->alternates =
            creel__arena_extend(feed->arena, entry->alternates, count, sizeof(char *));
        entry->alternates[count] = NULL;
    }
}

/* Whether the text is a feed, in which a <url> is that of an image or an author. */
static bool is_channel(const creel_feed *feed)
{
    creel__span root = feed->records->reader->root;
    const char *name = creel__local_name(creel__arena_copy(feed->arena, root.data, root.len));

    CREEL_EACH(known, CREEL_LIST("rss", "rdf", "channel", "feed"))
        if (strcasecmp(name, known) == 0)
            return true;
    return false;
}

/* The address of a record that has no <loc> or <link>. */
static creel__span stray_address(const xmlNode *record)
{
    const xmlNode *inner = child_named(record, "url");
    creel__span about = creel__span_of(creel__attr_of(record, "rdf:about"));

    if (creel__ascii_begins(about, "http"))
        return about;
    for (const xmlNode *child = (inner ? inner : record)->children; child; child = child->next) {
        if (child->type != XML_TEXT_NODE)
            continue;

        creel__span text = creel__ascii_trim(creel__span_of((const char *)child->content));
        if (creel__ascii_begins(text, "http") || creel__ascii_begins(text, "/"))
            return text;
    }
    return creel__span_of(NULL);
}

static bool read_record(creel_feed *feed, const xmlNode *record)
{
    creel_entry *entry = &feed->entry;
    const char *kind = creel__local_name(creel__name_of(record));
    bool in_sitemap = strcmp(kind, "url") == 0 || strcmp(kind, "sitemap") == 0;
    const xmlNode *address = child_named(record, in_sitemap ? "loc" : "link");
    const xmlNode *guid = child_named(record, "guid"), *author = child_named(record, "author");
    creel__url base = with_base(feed, *feed->url, feed->records->reader->root_base);

    base = with_base(feed, base, creel__attr_of(record, "xml:base"));
    entry->node = (const creel_node *)record;
    entry->is_sitemap = strcmp(kind, "sitemap") == 0;
    entry->url = address ? resolve(feed, &base, creel__span_of(creel__raw_text(address))) : NULL;
    if (in_sitemap && !address && is_channel(feed))
        return false;
    if (in_sitemap && !address)
        entry->url = resolve(feed, &base, stray_address(record));
    if (in_sitemap && !entry->url) {
        feed->without_url++;
        return false;
    }
    read_links(feed, record, &base);
    entry->date = iso_date(feed, date_text(feed, record));
    entry->id = first_content(feed, record, CREEL_LIST("guid", "id"));
    entry->title = creel_node_text((const creel_node *)child_named(record, "title"));
    entry->summary = first_content(feed, record, CREEL_LIST("description", "summary"));
    entry->content = first_content(feed, record, CREEL_LIST("content:encoded", "content"));
    entry->author = child_named(author, "name")
                        ? content_of(feed, child_named(author, "name"))
                        : first_content(feed, record, CREEL_LIST("dc:creator", "author"));

    const char *permanent = guid ? creel__attr_of(guid, "isPermaLink") : "false";
    if (!entry->url && (!permanent || strcmp(permanent, "false") != 0) &&
        creel__ascii_begins(creel__span_of(entry->id), "http"))
        entry->url = resolve(feed, &base, creel__span_of(entry->id));
    if (!entry->url)
        entry->url = resolve(feed, &base, stray_address(record));
    feed->without_url += !entry->url;
    return true;
}

creel_feed *creel__feed_new(creel__record_file file)
{
    creel_feed *feed = creel__arena_zalloc(file.arena, sizeof *feed);
    creel__span text = creel__ascii_trim(file.text);
    size_t preamble_len = text.len < MAX_PREAMBLE_BYTES ? text.len : MAX_PREAMBLE_BYTES;

    feed->url = file.url;
    if (text.len && (text.data[0] == '<' || memmem(text.data, preamble_len, "<?xml", 5))) {
        feed->records = creel__xml_records_new((creel__record_file){file.arena, file.url, text},
                                               "url sitemap item entry");
        feed->arena = feed->records->record_arena;
    } else {
        feed->lines = text;
        feed->arena = creel__record_arena(file.arena);
    }
    return feed;
}

static void report_without_url(creel_feed *feed)
{
    creel_warn("%s has %lld %s without a usable URL", feed->url->text, (long long)feed->without_url,
               feed->without_url == 1 ? "entry" : "entries");
    creel__scope_count("requests/dropped/entry without a URL", feed->without_url);
    feed->without_url = 0;
}

const creel_entry *creel_feed_next(creel_feed *feed)
{
    for (const creel_node *record; feed && (record = creel_xml_next(feed->records));) {
        feed->entry = (creel_entry){0};
        if (read_record(feed, creel__xml_node(record)))
            return &feed->entry;
    }
    while (feed && feed->lines.len) {
        creel__arena_clear(feed->arena);
        feed->entry = (creel_entry){0};
        if (read_line(feed))
            return &feed->entry;
    }
    if (feed && feed->without_url)
        report_without_url(feed);
    return NULL;
}
