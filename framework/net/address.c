#include "net/address.h"

#include "http/request.h"

#include <arpa/inet.h>

typedef struct network {
    uint8_t prefix[16];
    unsigned bits;
} network;

static bool within(const uint8_t *address, const network *net)
{
    unsigned whole = net->bits / 8, rest = net->bits % 8;

    return memcmp(address, net->prefix, whole) == 0 &&
           (rest == 0 || (address[whole] ^ net->prefix[whole]) >> (8 - rest) == 0);
}

static bool is_private_v4(const uint8_t *address)
{
    static const network networks[] = {
        {{127}, 8}, {{10}, 8},       {{172, 16}, 12},   {{192, 168}, 16}, {{169, 254}, 16},
        {{0}, 8},   {{100, 64}, 10}, {{192, 0, 0}, 24}, {{198, 18}, 15},  {{224}, 3},
    };

    for (size_t i = 0; i < CREEL__COUNT(networks); i++) {
        if (within(address, &networks[i]))
            return true;
    }
    return false;
}

static bool is_private_v6(const uint8_t *address)
{
    static const network mapped = {{[10] = 0xff, 0xff}, 96}, nat64 = {{0, 0x64, 0xff, 0x9b}, 96};
    static const network six_to_four = {{0x20, 0x02}, 16}, global = {{0x20}, 3};

    if (within(address, &mapped) || within(address, &nat64))
        return is_private_v4(address + 12);
    if (within(address, &six_to_four))
        return is_private_v4(address + 2);
    return !within(address, &global);
}

bool creel__address_is_private(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return is_private_v4((const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr);
    return address->sa_family != AF_INET6 ||
           is_private_v6(((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr);
}

bool creel__host_is_private(creel__span host)
{
    char text[INET6_ADDRSTRLEN];
    uint8_t address[16];

    if (creel__host_in_domain(host, creel__span_of("localhost")))
        return true;
    if (host.len >= 2 && host.data[0] == '[')
        host = (creel__span){host.data + 1, host.len - 2};
    if (host.len >= sizeof text)
        return false;
    memcpy(text, host.data, host.len);
    text[host.len] = '\0';
    if (inet_pton(AF_INET, text, address) == 1)
        return is_private_v4(address);
    return inet_pton(AF_INET6, text, address) == 1 && is_private_v6(address);
}
