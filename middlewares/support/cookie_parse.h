/* cookie_parse.h: a cookie, and the two ways one is written down. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_COOKIE_PARSE_H
#define CREEL_MIDDLEWARES_SUPPORT_COOKIE_PARSE_H

#include <creel/base.h>

#define CREEL__SESSION_COOKIE INT64_MAX

typedef struct creel__cookie {
    const char *jar, *name, *value;
    const char *domain; /* in lower case, with no leading dot */
    const char *path;
    int64_t expires; /* seconds since 1970, or CREEL__SESSION_COOKIE */
    int64_t serial;  /* rises with the time of creation; 0 until a jar has given it one */
    bool host_only, secure, http_only;
} creel__cookie;

/* Both fill all but `jar` and `serial`, with texts that live as long as the current page. */

/* A Set-Cookie header that `url` sent, by RFC 6265. False if it has to be ignored. */
bool creel__cookie_from_header(const char *header, const char *url, int64_t now,
                               creel__cookie *cookie);

typedef enum creel__cookie_line {
    CREEL__COOKIE_READ,
    CREEL__COOKIE_ABSENT, /* a comment or a blank line */
    CREEL__COOKIE_MALFORMED
} creel__cookie_line;

/* A line of a Netscape cookies.txt. */
creel__cookie_line creel__cookie_from_line(const char *line, creel__cookie *cookie);

/* The end of `host` that one owner controls: "example.co.uk" for "www.example.co.uk". An address
 * or a public suffix is its own site. */
const char *creel__cookie_site(const char *host);

#endif
