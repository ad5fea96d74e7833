/* content_probe.c: lets train_content.py see a page's blocks and features as the product does. */
#include "extract/content/content.h"
#include "extract/content/features.h"

#include <creel/select.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The outline lasts as long as the process. */
CREEL_API const creel__outline *probe_open(const char *bytes, size_t len, const char *content_type)
{
    creel__arena *arena = creel__calloc(sizeof *arena);
    creel__span body = {creel__arena_copy(arena, bytes, len), len};
    creel__span text = creel__page_decode(arena, body, content_type, NULL, NULL).text;

    return creel__outline_new(arena, creel__html_parse(arena, text));
}

CREEL_API uint32_t probe_width(void)
{
    return CREEL__FEATURE_COUNT;
}

/* NULL after the last block. */
CREEL_API const char *probe_text(const creel__outline *outline, uint32_t block)
{
    return block < outline->block_count ? creel__block_text(outline, block).data : NULL;
}

CREEL_API void probe_features(const creel__outline *outline, creel__features *rows)
{
    creel__survey page = creel__survey_page(outline);
    creel__section open[CUE_COUNT] = {0};

    for (uint32_t i = 0; i < outline->block_count; i++)
        creel__describe_block(&page, open, i, rows[i]);
    creel__survey_clear(&page);
}

/* What `auto:text` would give if the model had found these chances, which it alters. */
CREEL_API const char *probe_content(const creel__outline *outline, float *chances)
{
    const bool *chosen = creel__choose_by_chances(outline, chances);

    return creel_node_readable_text(creel__copy_content(outline, chosen, false));
}
