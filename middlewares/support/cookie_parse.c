#include "cookie_parse.h"

#include "common.h"
#include "http_date.h"

#include <libpsl.h>
#include <strings.h>

#define LONGEST_PAIR 4096
#define LONGEST_ATTRIBUTE 1024

static char *copy(const char *text, size_t len)
{
    return memcpy(creel_alloc(len + 1), text, len);
}

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && strchr(" \t", end[-1]))
        *--end = '\0';
    return text + strspn(text, " \t");
}

static const char *clean_domain(char *domain)
{
    for (char *at = domain; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return domain + (*domain == '.');
}

static bool is_address(const char *host)
{
    return *host == '[' || host[strspn(host, "0123456789.")] == '\0';
}

const char *creel__cookie_site(const char *host)
{
    const char *site = is_address(host) ? NULL : psl_registrable_domain(psl_builtin(), host);

    return site ? site : host;
}

static const char *default_path(const char *url_path)
{
    const char *last_slash = memrchr(url_path, '/', strcspn(url_path, "?#"));

    return last_slash > url_path ? copy(url_path, (size_t)(last_slash - url_path)) : "/";
}

static bool read_max_age(const char *text, int64_t now, int64_t *expires)
{
    const char *digits = text + (*text == '-');

    if (!*digits || digits[strspn(digits, "0123456789")] != '\0')
        return false;
    long long seconds = strtoll(text, NULL, 10);
    *expires = seconds <= 0 ? 0 : now + (seconds < INT32_MAX ? seconds : INT32_MAX);
    return true;
}

static void read_attributes(char *rest, int64_t now, creel__cookie *cookie)
{
    bool has_max_age = false;
    int64_t date;

    while (rest) {
        char *after_name = strsep(&rest, ";");
        const char *name = trim(strsep(&after_name, "="));
        char *value = after_name ? trim(after_name) : copy("", 0);

        if (strlen(value) > LONGEST_ATTRIBUTE)
            continue;
        if (strcasecmp(name, "Expires") == 0) {
            if (!has_max_age && creel__http_date(value, strlen(value), &date))
                cookie->expires = date;
        } else if (strcasecmp(name, "Max-Age") == 0) {
            has_max_age |= read_max_age(value, now, &cookie->expires);
        } else if (strcasecmp(name, "Domain") == 0 && *value) {
            cookie->domain = clean_domain(value);
        } else if (strcasecmp(name, "Path") == 0) {
            cookie->path = *value == '/' ? value : NULL;
        } else if (strcasecmp(name, "Secure") == 0) {
            cookie->secure = true;
        } else if (strcasecmp(name, "HttpOnly") == 0) {
            cookie->http_only = true;
        }
    }
}

static bool is_sound(const creel__cookie *cookie)
{
    return *cookie->name && strlen(cookie->name) + strlen(cookie->value) <= LONGEST_PAIR;
}

bool creel__cookie_from_header(const char *header, const char *url, int64_t now,
                               creel__cookie *cookie)
{
    url_view from = view_url(url);
    const char *host = copy(from.host, from.host_len);
    char *attributes = copy(header, strcspn(header, "\r\n"));
    char *value = strsep(&attributes, ";");
    char *name = strsep(&value, "=");

    if (!value)
        return false;
    *cookie = (creel__cookie){
        .name = trim(name), .value = trim(value), .domain = "", .expires = CREEL__SESSION_COOKIE};
    read_attributes(attributes, now, cookie);
    if (!cookie->path)
        cookie->path = default_path(from.path);

    cookie->host_only =
        !*cookie->domain || (strcmp(cookie->domain, host) == 0 &&
                             (is_address(host) || psl_is_public_suffix(psl_builtin(), host)));
    if (cookie->host_only)
        cookie->domain = host;
    /* The domain has to lie between the host and its site, so it is never a public suffix. */
    return is_sound(cookie) && host_in_domain(host, cookie->domain) &&
           host_in_domain(cookie->domain, creel__cookie_site(host));
}

creel__cookie_line creel__cookie_from_line(const char *line, creel__cookie *cookie)
{
    enum {
        DOMAIN,
        SUBDOMAINS,
        PATH,
        SECURE,
        EXPIRES,
        NAME,
        FIELDS
    };
    char *fields[FIELDS], *end;

    line += strspn(line, " \t");
    bool http_only = strncmp(line, "#HttpOnly_", strlen("#HttpOnly_")) == 0;
    if (http_only)
        line += strlen("#HttpOnly_");
    char *rest = copy(line, strcspn(line, "\r\n"));
    if (*rest == '#' || !*rest)
        return CREEL__COOKIE_ABSENT;
    for (int i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&rest, "\t")))
            return CREEL__COOKIE_MALFORMED;

    long long expires = strtoll(fields[EXPIRES], &end, 10);
    *cookie = (creel__cookie){.name = fields[NAME],
                              .value = rest ? rest : "",
                              .domain = clean_domain(fields[DOMAIN]),
                              .path = fields[PATH],
                              .expires = expires > 0 ? expires : CREEL__SESSION_COOKIE,
                              .host_only = strcasecmp(fields[SUBDOMAINS], "TRUE") != 0,
                              .secure = strcasecmp(fields[SECURE], "TRUE") == 0,
                              .http_only = http_only};
    if ((*end && *end != '.') || *cookie->path != '/')
        return CREEL__COOKIE_MALFORMED;
    /* Browsers export cookies with no name, which RFC 6265 ignores. */
    return is_sound(cookie) ? CREEL__COOKIE_READ : CREEL__COOKIE_ABSENT;
}
