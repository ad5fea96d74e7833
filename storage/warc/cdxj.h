/* cdxj.h: the keys by which replayers look a request up, as Webrecorder's tools make them. */
#ifndef CREEL_STORAGE_WARC_CDXJ_H
#define CREEL_STORAGE_WARC_CDXJ_H

#include "base/buffer.h"

/* A request's body as the query that stands for it. `content_type` may be empty. */
const char *creel__cdxj_body_query(creel__arena *arena, creel__span content_type, creel__span body);
/* The URL in SURT form, as in "com,example)/a?b=1". `body_query` is NULL for a GET. */
const char *creel__cdxj_key(creel__arena *arena, const char *url, const char *method,
                            const char *body_query);

#endif
