#include "page_head.h"

#include <string.h>

creel_node **creel__head_elements(const creel_response *res, const char *word, bool in_body)
{
    const char *text = creel_response_is_html(res) ? creel_response_text(res) : "", *last = NULL;

    for (const char *at = text; (at = strcasestr(at, word)); at++)
        last = at;
    if (!last)
        return NULL;

    size_t len = (size_t)(last - text) + strcspn(last, "<");
    /* With <html>, so that the summary does not list this as a selector that never matched. */
    return creel_css(creel_html_parse(memcpy(creel_alloc(len + 1), text, len)),
                     in_body ? "html, meta, link, base" : "html, head meta, head link, head base");
}
