/* follow_links.c: following what the link extractor takes. The links are resolved already. */
#include "engine/crawl/engine.h"
#include "http/links.h"

size_t creel_follow_links(creel_response *res, const creel_link_options *options,
                          creel_callback *callback)
{
    creel_link_options full = creel__link_options(options);
    creel__page_links links = creel__extract_links(res, &full, false);

    for (size_t i = 0; i < links.count; i++)
        creel__follow_url(res, &links.list[i].url, callback);
    return links.count;
}
