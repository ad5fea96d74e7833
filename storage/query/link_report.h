/* link_report.h: the verdict on the links that the spider `check` gathered in the latest pass. */
#ifndef CREEL_STORAGE_QUERY_LINK_REPORT_H
#define CREEL_STORAGE_QUERY_LINK_REPORT_H

#include "storage/query/reader.h"

typedef struct creel__link_counts {
    int64_t pages;                    /* that were crawled */
    int64_t links;                    /* distinct, with their anchors */
    int64_t broken, unchecked, moved; /* of those */
} creel__link_counts;

/* Fills the reader's temporary table link_report(url, result, cause, status, kind, page, text) with
 * a row for each page that holds a link which is 'broken', 'unchecked' or 'moved'. A start URL has
 * no page. `ignored_statuses` is NULL, or like "403,5xx". Call it once for a reader. */
bool creel__link_report(creel__reader *reader, const char *ignored_statuses,
                        creel__link_counts *counts);

#endif
