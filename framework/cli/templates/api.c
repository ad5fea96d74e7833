/* Stores a row for each record of a JSON API, page by page. It expects answers such as
 *     {"results": [{"id": 1, "name": "Lamp"}], "next": "/api/products?page=2"}
 * or a plain list. Look at yours with `json` in `creel shell`, and change the two pointers. */
#include <creel/creel.h>

/* Nothing here needs freeing, and a pointer that finds nothing gives NULL. */
static void parse(creel_response *res)
{
    const creel_value *answer = creel_json(res);
    const creel_value *records =
        creel_value_type(answer) == CREEL_LIST ? answer : creel_value_at(answer, "/results");

    if (!records)
        creel_error("the answer has no list of records at /results");
    CREEL_EACH(record, creel_value_members(records)) {
        creel_item *row = creel_emit(res, "record");

        /* Each member becomes a column. Lists and maps are stored as JSON text. */
        CREEL_EACH(member, creel_value_members(record))
            creel_item_set_value(row, creel_value_key(member), member);
    }

    /* On the last page the link is NULL, and following NULL does nothing. For an API that gives a
     * cursor, make the link with creel_url_with_param. */
    creel_follow(res, creel_value_text(creel_value_at(answer, "/next")), parse);
}

CREEL_SPIDER(.name = "example", /* the crawl file is named after it */
             .start_urls = CREEL_LIST("https://example.com/"),
             /* List every callback here. The first handles the start URLs. */
             .callbacks = CREEL_CALLBACKS(parse),
             /* max_pages is a limit for the first tries. */
             .settings = CREEL_LIST("headers=Accept: application/json", "max_pages=200"));
