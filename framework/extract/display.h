/* display.h: how an element is laid out by default. */
#ifndef CREEL_EXTRACT_DISPLAY_H
#define CREEL_EXTRACT_DISPLAY_H

#include "html/node.h"

/* Both take any node of an HTML tree. */
bool creel__is_unseen(const xmlNode *node);
/* Whether it is a block or a cell. */
bool creel__is_block(const xmlNode *node);

#endif
