/* paging.c: asks for the next page of an API, by repeating a request with another number or cursor.
 *
 * The number is read from the request itself, so nothing else has to survive a restart. */
#include "steps.h"

#include <stdlib.h>
#include <string.h>

/* The digest of the records on the page before. */
static const char previous_key[] = CREEL__OWN_META "previous";
/* Set on the second page only. */
static const char second_key[] = CREEL__OWN_META "second";
/* The digest of the cursor that a request was given. */
static const char cursor_key[] = CREEL__OWN_META "cursor";
/* A form's body is edited as the query of this URL. */
static const char form_base[] = "http://form/?";

typedef struct records {
    size_t count;
    uint64_t digest;
} records;

static void add_to_digest(records *found, const creel_value *value)
{
    for (const char *at = creel_value_json(value); *at; at++)
        found->digest = (found->digest ^ (unsigned char)*at) * 0x100000001b3; /* FNV-1a */
}

static void add_records(records *found, const creel_match *page, const char *query)
{
    CREEL_EACH(match, creel_query(page, query)) {
        const creel_value *record = creel_match_value(match, "html");

        if (creel_value_type(record) == CREEL_NULL)
            continue;
        found->count++;
        add_to_digest(found, record);
    }
}

/* What the page's rows are made of or, if it makes none that way, what it follows. */
static records records_of(const creel__page_kind *kind, const creel_match *page)
{
    records found = {0};
    bool has_rows = false;

    CREEL__LINKED(step, kind->items) {
        has_rows |= step->each != NULL;
        add_records(&found, page, step->each);
    }
    CREEL__LINKED(step, has_rows ? NULL : kind->follow)
        add_records(&found, page, step->each ? step->each : step->links);
    return found;
}

static bool is_true(const creel_match *match)
{
    const creel_value *value = creel_match_value(match, NULL);
    const char *text = creel_value_text(value);

    if (!text)
        return creel_value_count(value) > 0;
    return (*text || creel_match_node(match)) && strcmp(text, "false") != 0 &&
           strcmp(text, "0") != 0;
}

static const char *body_of(const creel_request *req)
{
    size_t len = 0;
    const char *body = creel_request_body(req, &len);

    return body ? creel_format("%.*s", (int)len, body) : "";
}

/* `whole` with the member that `pointer` names replaced or added. */
static const creel_value *with_member(const creel_value *whole, const char *pointer,
                                      const creel_value *value)
{
    if (!*pointer)
        return value;

    int len = (int)strcspn(pointer + 1, "/") + 1;
    const creel_value *old = creel_value_at(whole, creel_format("%.*s", len, pointer));
    const creel_value *changed = with_member(old, pointer + len, value);
    creel_value *copy = creel_value_type(whole) == CREEL_LIST ? creel_list_new() : creel_map_new();
    const char *key = creel_value_key(old);
    long before = strtol(pointer + 1, NULL, 10); /* in a list */

    CREEL_EACH(member, creel_value_members(whole)) {
        bool is_it = old && (key ? strcmp(creel_value_key(member), key) == 0 : before-- == 0);

        creel_value_set_value(copy, creel_value_key(member), is_it ? changed : member);
    }
    if (!old)
        creel_value_set_value(copy, creel_format("%.*s", len - 1, pointer + 1), changed);
    return copy;
}

static const creel_value *json_body(const creel_request *req)
{
    const char *body = body_of(req);

    return *body ? creel_value_parse(body) : NULL;
}

/* The URL whose query holds the parameter or the form's field. */
static const char *holder(const creel__paging *paging, const creel_request *req)
{
    return paging->place == CREEL__IN_URL ? creel_request_url(req)
                                          : creel_format("%s%s", form_base, body_of(req));
}

/* It keeps the JSON type that the request gave it. */
static const creel_value *next_number(const creel__paging *paging, const creel_request *req)
{
    const creel_value *old =
        paging->place == CREEL__IN_JSON ? creel_value_at(json_body(req), paging->name) : NULL;
    const char *text = paging->place == CREEL__IN_JSON
                           ? creel_value_text(old)
                           : creel_url_param(holder(paging, req), paging->name);
    creel_value *box = creel_list_new();

    if (text && *text && !creel_regex_test(text, "^-?\\d{1,15}$")) {
        creel_error("%s is \"%.80s\" in the request, which is not a number to count on from",
                    paging->name, text);
        return NULL;
    }

    long long number = (text && *text ? strtoll(text, NULL, 10) : paging->first) + paging->step;

    if (creel_value_type(old) == CREEL_TEXT)
        creel_value_set_text(box, NULL, creel_format("%lld", number));
    else
        creel_value_set_int(box, NULL, number);
    return creel_value_members(box)[0];
}

static creel_request *ask_again(creel_response *res, const creel__page_kind *kind,
                                const creel_value *position)
{
    const creel__paging *paging = kind->paging;
    const creel_request *old = creel_request_original(creel_response_request(res));
    const char *text = creel_value_text(position),
               *type = creel_request_header(old, "Content-Type");
    const char *changed =
        paging->place == CREEL__IN_JSON
            ? creel_value_json(with_member(json_body(old), paging->name, position))
            : creel_url_with_param(holder(paging, old), paging->name,
                                   text ? text : creel_value_json(position));
    creel_request *req =
        creel__follow_again(res, paging->place == CREEL__IN_URL ? changed : creel_request_url(old));

    if (paging->place == CREEL__IN_FORM)
        changed = creel_url_part(changed, CREEL_URL_QUERY);
    if (!type)
        type = paging->place == CREEL__IN_JSON ? "application/json"
                                               : "application/x-www-form-urlencoded";
    if (paging->place != CREEL__IN_URL && changed)
        creel_request_set_body(req, type, changed, strlen(changed));
    return creel__request_set_callback(req, kind->name);
}

static bool may_go_on(const creel__paging *paging, const creel_match *page)
{
    return !paging->condition || is_true(creel_query_first(page, paging->condition));
}

/* Many APIs, and all that speak GraphQL, report a failure with the status 200. Taking that for the
 * last page would lose the rest, so the page fails and can be retried. */
static bool fail_if_refused(const creel_response *res, const creel_match *page)
{
    if (!strstr(creel_response_type(res), "json"))
        return false;
    CREEL_EACH(query, CREEL_LIST("json:/errors", "json:/error")) {
        const creel_match *error = creel_query_first(page, query);

        if (is_true(error)) {
            creel_error("the API answered with an error in place of records: %.200s",
                        creel_value_json(creel_match_value(error, NULL)));
            return true;
        }
    }
    return false;
}

static bool repeats_previous(const creel__paging *paging, const creel_request *req, records found)
{
    const creel_value *previous = creel_value_get(creel_meta(req), previous_key);

    if (!previous || !found.count || creel_value_int(previous, 0) != (int64_t)found.digest)
        return false;
    if (creel_meta_int(req, second_key, 0))
        creel_warn("the second page repeats the first; does the site read \"%s\"?", paging->name);
    return true;
}

static void note_previous(creel_request *next, records found, bool is_first)
{
    creel_meta_set_int(next, previous_key, (int64_t)found.digest);
    creel_meta_set_int(next, second_key, is_first);
}

/* A misspelled query would otherwise pass for an API with one page. */
static void doubt_only_page(const char *key, const char *query, const creel_match *page)
{
    if (query && !creel_query_first(page, query))
        creel_warn("the pages end at the first, where `%s: %s` finds nothing", key, query);
}

/* NULL for the cursor that this page was asked for with, which could be followed for ever. */
static creel_request *ask_with_cursor(creel_response *res, const creel__page_kind *kind,
                                      const creel_value *cursor, records found)
{
    records alone = {0};

    add_to_digest(&alone, cursor);
    if (creel_meta_int(creel_response_request(res), cursor_key, 0) == (int64_t)alone.digest) {
        if (found.count)
            creel_warn("the pages end where the site gave back the cursor that it was sent; "
                       "there may be more records");
        return NULL;
    }

    creel_request *next = ask_again(res, kind, cursor);

    creel_meta_set_int(next, cursor_key, (int64_t)alone.digest);
    return next;
}

static bool follow_cursor(creel_response *res, const creel__page_kind *kind,
                          const creel_match *page)
{
    const creel__paging *paging = kind->paging;
    const creel_request *req = creel_response_request(res);
    const creel_value *cursor = creel_match_value(creel_query_first(page, paging->cursor), NULL);
    const char *text = creel_value_text(cursor);
    bool has_cursor =
        text ? *text && creel_value_type(cursor) != CREEL_BOOL : creel_value_count(cursor) > 0;
    bool is_first = !creel_value_get(creel_meta(req), previous_key);
    records found = records_of(kind, page);

    if (!found.count && !has_cursor && fail_if_refused(res, page))
        return false;
    if (has_cursor)
        add_to_digest(&found, cursor);
    if (repeats_previous(paging, req, found))
        return false;
    if (has_cursor && may_go_on(paging, page))
        note_previous(ask_with_cursor(res, kind, cursor, found), found, is_first);
    else if (paging->condition && may_go_on(paging, page))
        creel_warn("the pages end early: `while` says there are more, but `cursor: %s` finds none",
                   paging->cursor);
    else if (is_first && has_cursor)
        doubt_only_page("while", paging->condition, page);
    else if (is_first && found.count && !paging->condition)
        doubt_only_page("cursor", paging->cursor, page);
    return true;
}

/* Past the last page, a site answers with no records, with 404, or with the last page again. */
static bool follow_number(creel_response *res, const creel__page_kind *kind,
                          const creel_match *page)
{
    const creel_request *req = creel_response_request(res);
    const creel_value *previous = creel_value_get(creel_meta(req), previous_key);

    if (previous && creel_response_status(res) == 404)
        return false;

    records found = records_of(kind, page);

    /* Without `while`, an error may be how the site says that there is no such page. */
    if (!found.count && (kind->paging->condition || !previous) && fail_if_refused(res, page))
        return false;
    if (repeats_previous(kind->paging, req, found))
        return false;
    if (!previous && found.count)
        doubt_only_page("while", kind->paging->condition, page);

    const creel_value *number =
        (kind->paging->condition ? may_go_on(kind->paging, page) : found.count > 0)
            ? next_number(kind->paging, creel_request_original(req))
            : NULL;
    creel_request *next = number ? ask_again(res, kind, number) : NULL;

    note_previous(next, found, !previous);
    /* Where the page itself has promised another, a 404 is a failure. */
    if (!kind->paging->condition && !creel_request_setting(next, "allow_status"))
        creel_request_override(next, "allow_status", "404");
    return true;
}

bool creel__paging_continue(creel_response *res, const creel__page_kind *kind,
                            const creel_match *page)
{
    return kind->paging->cursor ? follow_cursor(res, kind, page) : follow_number(res, kind, page);
}
