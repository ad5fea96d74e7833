/* records.h: what the readers of feeds, XML records and CSV share. They live in the response. */
#ifndef CREEL_HTTP_RECORDS_H
#define CREEL_HTTP_RECORDS_H

#include "html/xml.h"
#include "http/response.h"

#include <creel/feed.h>

struct creel_xml_records {
    const creel_response *res;
    creel__xml_reader *reader;
    const char *names;
    creel__arena *record_arena;
};

/* The body as UTF-8, unpacked if it is a gzip file. A failure fails the scope and gives no text. */
creel__span creel__records_text(const creel_response *res);
/* An arena to clear before each record; the response clears it last. */
creel__arena *creel__record_arena(const creel_response *res);
/* `names` are separated by spaces. */
creel_xml_records *creel__xml_records_new(const creel_response *res, creel__span text,
                                          const char *names);

#endif
