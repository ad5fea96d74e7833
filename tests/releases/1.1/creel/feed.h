/* feed.h: reading sitemaps, RSS, Atom, and files of XML or CSV records.
 *
 * Each reader gives one record at a time, and NULL at the end. A record lasts only until the next
 * call, so a long file needs little memory. You can still pass it to a setter, which copies it. A
 * reader lasts as long as its response, and needs no closing.
 *
 * A gzip file is unpacked, up to the size of `max_body`. One that is damaged or larger fails the
 * running callback. */
#ifndef CREEL_FEED_H
#define CREEL_FEED_H

#include <creel/plugin.h>

/* A reader of a sitemap or a feed. */
typedef struct creel_feed creel_feed;

/* A reader of the elements of one name in an XML file. */
typedef struct creel_xml_records creel_xml_records;

/* A reader of a CSV file. */
typedef struct creel_csv creel_csv;

/* One entry of a sitemap or a feed. A field that the entry lacks is NULL. Later versions may add
 * fields at the end. */
typedef struct creel_entry {
    const char *url;  /* absolute */
    bool is_sitemap;  /* the URL is that of a further sitemap */
    const char *date; /* ISO 8601: when it last changed, or else when it was published */
    const char *id, *title, *author;
    const char *summary, *content; /* often HTML */
    const char **alternates;       /* the page in other languages, for CREEL_EACH */
    const creel_node *node;        /* the entry's element, for anything else */
} creel_entry;

/* Returns a reader for a sitemap, a sitemap index, RSS, Atom, a list of URLs in plain text, or the
 * sitemaps that a robots.txt names. It tells which from the content. A NULL response gives NULL. */
CREEL_API creel_feed *creel_feed_open(const creel_response *res);

/* Returns the next entry, or NULL at the end. Entries that have no usable URL are left out, with a
 * recorded warning. */
CREEL_API const creel_entry *creel_feed_next(creel_feed *feed);

/* Returns a reader for the elements that have this name, with any prefix. A NULL response or name
 * gives NULL. */
CREEL_API creel_xml_records *creel_xml_open(const creel_response *res, const char *name);

/* Returns the next element as the root of a tree of its own, or NULL at the end. An element that
 * the end of the file cuts short is left out, with a recorded warning. */
CREEL_API creel_node *creel_xml_next(creel_xml_records *records);

/* Says how to read a CSV file. Make one with CREEL_CSV. */
typedef struct creel_csv_options {
    size_t size;
    char delimiter; /* by default a comma, semicolon or tab: whichever the first row has most of */
    char quote;     /* by default " */
    const char *const *columns; /* their names, from CREEL_LIST, if the file has no row of names */
    /* The name of one column, for a file with a title above its row of names. The rows before the
     * first that has this name are skipped. If no row has it, the running callback fails. */
    const char *header_has;
} creel_csv_options;

/* Makes a pointer to a creel_csv_options, as in `CREEL_CSV(.delimiter = '|')`. */
#define CREEL_CSV(...) \
    CREEL_ARRAY_(creel_csv_options, {.size = sizeof(creel_csv_options), __VA_ARGS__})

/* Returns a reader for a CSV file. Unless the options say otherwise, the first row gives the
 * columns' names. `options` may be NULL. A NULL response gives NULL. */
CREEL_API creel_csv *creel_csv_open(const creel_response *res, const creel_csv_options *options);

/* Returns the next row as a map from each column's name to its text, or NULL at the end. A short
 * row lacks the last names, and an empty row is skipped. A quote that is never closed fails the
 * running callback, and so do more than 16,384 columns. */
CREEL_API const creel_value *creel_csv_next(creel_csv *csv);

#endif
