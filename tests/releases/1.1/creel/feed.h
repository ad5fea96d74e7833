/* feed.h: bodies that are lists: sitemaps, RSS and Atom, and XML or CSV records.
 *
 * Each reader gives one record at a time and NULL at the end. A record lasts until the next call,
 * so a long file needs little memory; setters copy what they are given. A gzip file is unpacked,
 * within `max_body`, and a damaged one fails the running callback. A reader needs no closing. */
#ifndef CREEL_FEED_H
#define CREEL_FEED_H

#include <creel/plugin.h>

typedef struct creel_feed creel_feed;
typedef struct creel_xml_records creel_xml_records;
typedef struct creel_csv creel_csv;

/* Creel fills it in, and may add fields at the end. What an entry lacks is NULL. */
typedef struct creel_entry {
    const char *url;  /* absolute */
    bool is_sitemap;  /* the URL is that of a further sitemap */
    const char *date; /* ISO 8601: when it last changed, or else when it was published */
    const char *id, *title, *author;
    const char *summary, *content; /* often HTML */
    const char **alternates;       /* the page in other languages, for CREEL_EACH */
    const creel_node *node;        /* the entry's element, for anything else */
} creel_entry;

/* Reads a sitemap, a sitemap index, RSS, Atom, a list of URLs in plain text, or the sitemaps that a
 * robots.txt names. */
CREEL_API creel_feed *creel_feed_open(const creel_response *res);
CREEL_API const creel_entry *creel_feed_next(creel_feed *feed);

/* Reads the elements of that name, whatever their prefix. Each is the root of its own tree. */
CREEL_API creel_xml_records *creel_xml_open(const creel_response *res, const char *name);
CREEL_API creel_node *creel_xml_next(creel_xml_records *records);

/* Make one with CREEL_CSV(.delimiter = '|'). */
typedef struct creel_csv_options {
    size_t size;
    char delimiter; /* by default whichever of comma, semicolon and tab the first row has most of */
    char quote;     /* by default " */
    const char *const *columns; /* from CREEL_LIST, when the first row is not their names */
    /* A column's name. The first row that has it gives the names, and titles above it are skipped.
     * If no row has it, the running callback fails. */
    const char *header_has;
} creel_csv_options;

#define CREEL_CSV(...) \
    CREEL_ARRAY_(creel_csv_options, {.size = sizeof(creel_csv_options), __VA_ARGS__})

/* `options` may be NULL. A row is a map from each column's name to its text; a short row lacks the
 * last ones. Empty rows are skipped. A quote that is never closed fails the running callback. */
CREEL_API creel_csv *creel_csv_open(const creel_response *res, const creel_csv_options *options);
CREEL_API const creel_value *creel_csv_next(creel_csv *csv);

#endif
