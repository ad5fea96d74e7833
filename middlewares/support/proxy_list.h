/* proxy_list.h: the proxies of `proxies` and `proxies_file`, which take turns. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_PROXY_LIST_H
#define CREEL_MIDDLEWARES_SUPPORT_PROXY_LIST_H

#include "list_file.h"

typedef struct creel__proxy_list {
    creel__text_list urls;
    size_t next;
} creel__proxy_list;

/* Returns NULL, or a failure for the open hook. */
creel_deferred *creel__proxy_list_read(creel__proxy_list *list, const creel_stage *self);
/* The index of the next that is ready for the request, or else of the one that rests least. The
 * list must not be empty. */
size_t creel__proxy_list_take(creel__proxy_list *list, creel_stage *self, const creel_request *req);
/* The URL without its password, which may be stored. */
const char *creel__proxy_name(const char *url);

#endif
