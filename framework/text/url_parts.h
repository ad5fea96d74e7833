/* url_parts.h: what the files that make up url.h share. */
#ifndef CREEL_TEXT_URL_PARTS_H
#define CREEL_TEXT_URL_PARTS_H

#include "text/ascii.h"
#include "text/url.h"

/* The places where a byte stands for itself. Elsewhere it is escaped, or has a meaning. */
typedef enum creel__url_place {
    CREEL__IN_FRAGMENT = 1,
    CREEL__IN_QUERY = 2,
    CREEL__IN_PATH = 4,
    CREEL__IN_USERINFO = 8,
    CREEL__IN_HOST = 16,
    CREEL__IN_FORM = 32,
    CREEL__IN_PLAIN_HOST = 64, /* a-z, 0-9, "-", "." and "_" */
    CREEL__UNRESERVED = 128    /* the same in any place, escaped or not */
} creel__url_place;

extern const uint8_t creel__url_places[256];

static inline bool creel__url_allows(char byte, creel__url_place place)
{
    return (creel__url_places[(uint8_t)byte] & place) != 0;
}

static inline uint16_t creel__url_default_port(bool secure)
{
    return secure ? 443 : 80;
}

/* Appends `text`, escaping each byte that cannot stand for itself in that place. */
void creel__url_escape(creel__buffer *out, creel__span text, creel__url_place place);
/* Appends the standard's form of a domain, an IPv4 address or a bracketed IPv6 address. */
bool creel__url_add_host(creel__buffer *out, creel__span host);
/* Whether the last label is a number, which makes the host an IPv4 address or invalid. */
bool creel__url_host_is_numeric(creel__span host);
/* creel__url_resolve for any link at all; it has to agree with the short cut for plain ones. */
bool creel__url_parse(creel__arena *arena, const creel__url *base, creel__span link,
                      const char *charset, creel__url *url);

#endif
