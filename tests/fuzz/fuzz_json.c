/* fuzz_json.c: whatever is read can be written, and then reads back and is written the same. */
#include "base/value.h"

#include <stdlib.h>

static creel__span rewritten(creel__arena *arena, creel__span json)
{
    const creel_value *value = creel__json_parse(arena, json, NULL, NULL);
    creel__buffer out = {0};

    if (!value)
        abort();
    creel__json_write(&out, value);

    size_t len = out.len;
    return (creel__span){creel__buffer_move(&out, arena), len};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    creel__span json = {(const char *)data, size};
    creel__arena arena = {0};
    size_t used;

    if (creel__json_parse(&arena, json, &used, NULL)) {
        /* Keys that differ only in bytes that are not UTF-8 become one when first written. */
        creel__span clean = rewritten(&arena, rewritten(&arena, (creel__span){json.data, used}));
        creel__span again = rewritten(&arena, clean);

        if (clean.len != again.len || memcmp(clean.data, again.data, clean.len) != 0)
            abort();
    }
    if (used > size)
        abort();
    creel__arena_clear(&arena);
    return 0;
}
