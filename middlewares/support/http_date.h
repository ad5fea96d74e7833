/* http_date.h: dates as servers write them. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_HTTP_DATE_H
#define CREEL_MIDDLEWARES_SUPPORT_HTTP_DATE_H

#include <creel/base.h>

/* Reads seconds since 1970 by RFC 6265 section 5.1.1, which covers HTTP's three formats too. */
bool creel__http_date(const char *text, size_t len, int64_t *seconds);

#endif
