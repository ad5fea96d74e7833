/* fault.h: whose failure it is, which decides who should wait and what is worth trying again. */
#ifndef CREEL_NET_FAULT_H
#define CREEL_NET_FAULT_H

typedef enum creel__fault {
    CREEL__NO_FAULT,
    /* Nothing suggests that another URL would fail: the answer was too large, cut off or
     * malformed, or the address was off limits. */
    CREEL__REQUEST_FAULT,
    /* It has no such name, cannot be connected to, has a bad certificate, or sent nothing. Behind
     * a proxy, this is a CONNECT answered with 502, 503 or 504, or SOCKS saying the same. */
    CREEL__HOST_FAULT,
    /* It cannot be found or connected to, wants a password, or refuses the tunnel. */
    CREEL__PROXY_FAULT,
    /* No name server said whether the name exists. */
    CREEL__RESOLVER_FAULT,
    /* This machine has no route, no descriptor or no room on its disk. */
    CREEL__LOCAL_FAULT
} creel__fault;

#endif
