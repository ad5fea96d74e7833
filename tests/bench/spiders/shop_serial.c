/* shop_serial.c: the same spider, with its callbacks on the loop thread. */
#define PARALLEL false
#include "shop.c" // NOLINT(bugprone-suspicious-include)
