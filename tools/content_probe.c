/* content_probe.c: lets train_content.py see a page's blocks and features as the product does. */
#include "extract/content/features.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The outline lasts as long as the process. */
CREEL_API const creel__outline *probe_open(const char *bytes, size_t len, const char *content_type)
{
    creel__arena *arena = creel__calloc(sizeof *arena);
    creel__span body = {creel__arena_copy(arena, bytes, len), len};
    creel__span text = creel__page_decode(arena, body, content_type, NULL, NULL).text;

    return creel__outline_new(arena, creel__html_parse(arena, text));
}

CREEL_API uint32_t probe_width(bool with_second_round)
{
    return with_second_round ? CREEL__ALL_FEATURES : CREEL__FIRST_FEATURES;
}

/* NULL after the last block. */
CREEL_API const char *probe_text(const creel__outline *outline, uint32_t block)
{
    return block < outline->block_count ? creel__block_text(outline, block).data : NULL;
}

/* Fills the first round's features, or with `chances` the second's. */
CREEL_API void probe_features(const creel__outline *outline, const float *chances,
                              creel__features *rows)
{
    if (chances)
        creel__second_features(outline, chances, rows);
    else
        creel__first_features(outline, rows);
}
