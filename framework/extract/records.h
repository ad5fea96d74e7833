/* records.h: opens the readers of <creel/feed.h> on a text. */
#ifndef CREEL_EXTRACT_RECORDS_H
#define CREEL_EXTRACT_RECORDS_H

#include "html/xml.h"
#include "text/url.h"

#include <creel/feed.h>

/* A reader lives in the arena. The text is UTF-8 with a NUL after it; it and the URL last as long.
 */
typedef struct creel__record_file {
    creel__arena *arena;
    const creel__url *url; /* the base of its links, and its name in messages */
    creel__span text;
} creel__record_file;

struct creel_xml_records {
    const creel__url *url;
    creel__xml_reader *reader;
    const char *names;
    creel__arena *record_arena;
};

creel_feed *creel__feed_new(creel__record_file file);
/* `options` may be NULL. */
creel_csv *creel__csv_new(creel__record_file file, const creel_csv_options *options);
/* `names` are separated by spaces. */
creel_xml_records *creel__xml_records_new(creel__record_file file, const char *names);
/* An arena to clear before each record; `owner` clears it last. */
creel__arena *creel__record_arena(creel__arena *owner);

#endif
