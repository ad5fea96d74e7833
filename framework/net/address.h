/* address.h: which addresses are on the public internet. */
#ifndef CREEL_NET_ADDRESS_H
#define CREEL_NET_ADDRESS_H

#include "base/buffer.h"

#include <sys/socket.h>

/* Loopback, private, link-local, or otherwise not routed in public. */
bool creel__address_is_private(const struct sockaddr *address);
/* The same for an address in text, with or without brackets, and for "localhost" and the names
 * below it. False for any other name. */
bool creel__host_is_private(creel__span host);

#endif
