#include "http/links.h"

#include <creel/plugin.h>

creel__page_links creel__extract_links(const creel_response *res, const creel_link_options *options,
                                       bool with_text)
{
    if (!res || !creel_response_is_html(res))
        return (creel__page_links){0};

    creel__arena *arena = creel__response_arena(res);
    creel__page_links links;

    if (creel__links_need_tree(options)) {
        /* First, so that the resolver finds <base> in the tree and needs no scan. */
        const creel_node *page = creel_html(res);

        links =
            creel__links_from_tree(creel__response_resolver(res), arena, page, options, with_text);
    } else {
        links = creel__links_from_list(&res->request->url, arena,
                                       creel__response_links(res, with_text), options);
    }
    creel__response_report_cut(res);
    return links;
}

const creel_link **creel_links(const creel_response *res, const creel_link_options *options)
{
    creel_link_options full = creel__link_options(options);
    creel__page_links found = creel__extract_links(res, &full, true);
    creel_link *links = creel_alloc(found.count * sizeof *links);
    const creel_link **array = creel_alloc((found.count + 1) * sizeof *array);

    for (size_t i = 0; i < found.count; i++) {
        const creel__page_link *link = &found.list[i];

        links[i] = (creel_link){link->url.text, link->text, link->nofollow, link->may_be_file};
        array[i] = &links[i];
    }
    return array;
}
