#include "assets.h"

#include "../support/common.h"

#include <search.h>

enum {
    OVERHEAD_BYTES = 1024 /* roughly, of an asset's key and headers */
};

creel__page_reply *creel__reply_copy(const creel__page_reply *reply)
{
    size_t count = 1, bytes = reply->body_len;

    CREEL_EACH(line, reply->headers) {
        count++;
        bytes += strlen(line) + 1;
    }

    creel__page_reply *copy = allocated(malloc(sizeof *copy + count * sizeof(char *) + bytes));
    const char **lines = (const char **)(copy + 1);
    char *room = (char *)(lines + count);

    *copy = (creel__page_reply){reply->status, lines, room, reply->body_len};
    room = mempcpy(room, reply->body, reply->body_len);
    CREEL_EACH(line, reply->headers) {
        *lines++ = room;
        room = stpcpy(room, line) + 1;
    }
    *lines = NULL;
    return copy;
}

static int compare(const void *one, const void *other)
{
    return strcmp(((const creel__asset *)one)->key, ((const creel__asset *)other)->key);
}

static creel__asset *look_up(const creel__assets *assets, const char *key)
{
    creel__asset **found = tfind(&(creel__asset){.key = (char *)key}, &assets->tree, compare);

    return found ? *found : NULL;
}

static void remove_asset(creel__assets *assets, creel__asset *asset)
{
    tdelete(asset, &assets->tree, compare);
    creel__list_remove(&assets->by_use, &asset->link);
    assets->bytes -= asset->bytes;
    free(asset->reply);
    free(asset->key);
    free(asset);
}

const creel__asset *creel__assets_find(creel__assets *assets, const char *key)
{
    creel__asset *asset = look_up(assets, key);

    if (asset) {
        creel__list_remove(&assets->by_use, &asset->link);
        creel__list_add(&assets->by_use, &asset->link);
    }
    return asset;
}

void creel__assets_begin(creel__assets *assets, const char *key)
{
    creel__asset *asset = allocated(calloc(1, sizeof *asset));

    asset->key = allocated(strdup(key));
    allocated(tsearch(asset, &assets->tree, compare));
    creel__list_add(&assets->by_use, &asset->link);
}

void creel__assets_end(creel__assets *assets, const char *key, const creel__page_reply *reply)
{
    creel__asset *asset = look_up(assets, key);

    if (!asset || asset->reply)
        return;
    if (!reply) {
        remove_asset(assets, asset);
        return;
    }
    asset->reply = creel__reply_copy(reply);
    asset->bytes = reply->body_len + OVERHEAD_BYTES;
    assets->bytes += asset->bytes;
    while (assets->bytes > CREEL__ASSET_BYTES)
        remove_asset(assets, (creel__asset *)assets->by_use.first);
}

void creel__assets_clear(creel__assets *assets)
{
    while (assets->by_use.first)
        remove_asset(assets, (creel__asset *)assets->by_use.first);
}
