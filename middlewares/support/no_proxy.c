#include "no_proxy.h"

#include "common.h"

#include <arpa/inet.h>

/* A host name has at most 253 bytes. */
#define LONGEST_NAME 300

typedef struct address {
    unsigned char bytes[16];
    long bits; /* 0 if the text was no address */
} address;

static address read_address(char *text)
{
    address found = {0};

    if (*text == '[')
        *strchrnul(++text, ']') = '\0';
    if (inet_pton(AF_INET, text, found.bytes) == 1)
        found.bits = 32;
    else if (inet_pton(AF_INET6, text, found.bytes) == 1)
        found.bits = 128;
    return found;
}

static bool in_network(const address *host, char *entry)
{
    address network = read_address(strsep(&entry, "/"));
    long bits = entry ? strtol(entry, NULL, 10) : network.bits;

    if (network.bits != host->bits || bits < 0 || bits > host->bits)
        return false;
    for (long i = 0; i < bits; i++)
        if ((host->bytes[i / 8] ^ network.bytes[i / 8]) & (0x80 >> i % 8))
            return false;
    return true;
}

static bool in_domain(const char *host, char *entry)
{
    for (char *at = entry; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return host_in_domain(host, entry + strspn(entry, "*."));
}

/* Cuts a port off the entry and returns it, or 0. */
static long take_port(char *entry)
{
    char *colon = strrchr(entry, ':');

    if (!colon || (colon != strchr(entry, ':') && colon[-1] != ']'))
        return 0;
    *colon = '\0';
    return strtol(colon + 1, NULL, 10);
}

bool creel__no_proxy_covers(const char *list, const char *url)
{
    url_view to = view_url(url);
    char host[LONGEST_NAME] = "", entry[LONGEST_NAME];
    long port = to.secure ? 443 : 80;

    if (!list || to.host_len >= sizeof host)
        return false;
    if (to.host_port_len > to.host_len)
        port = strtol(to.host + to.host_len + 1, NULL, 10);
    address numeric = read_address(memcpy(host, to.host, to.host_len));

    for (size_t len; *list; list += len + (list[len] != '\0')) {
        len = strcspn(list, ", \t");
        if (len == 0 || len >= sizeof entry)
            continue;
        *(char *)mempcpy(entry, list, len) = '\0';

        long only_port = take_port(entry);
        if (only_port && only_port != port)
            continue;
        if (strcmp(entry, "*") == 0 ||
            (numeric.bits ? in_network(&numeric, entry) : in_domain(host, entry)))
            return true;
    }
    return false;
}
