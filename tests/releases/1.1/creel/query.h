/* query.h: the queries and field types of `--field` and of spider files, such as "h1", "//h1",
 * "json:/name" and "page:url". Since 1.1.
 *
 * A malformed query or an unknown type fails the running callback. Matches and values are lent
 * until it returns, or until their response is released. */
#ifndef CREEL_QUERY_H
#define CREEL_QUERY_H

#include <creel/value.h>

/* What a query found on a page: a node, a value, or the whole page. */
typedef struct creel_match creel_match;

/* NULL if they are sound, or else what is wrong. `each` is the query within whose matches `query`
 * will run. Any of the three may be NULL. */
CREEL_API const char *creel_query_check(const char *query, const char *type, const char *each);

/* The whole page, which is where queries start. */
CREEL_API const creel_match *creel_response_match(const creel_response *res);
/* Every match, for CREEL_EACH. A JSON list gives its members. */
CREEL_API const creel_match **creel_query(const creel_match *within, const char *query);
/* The first match, or NULL. A JSON list is one match. */
CREEL_API const creel_match *creel_query_first(const creel_match *within, const char *query);

/* NULL for a match that is only a value. */
CREEL_API const creel_node *creel_match_node(const creel_match *match);
/* The absolute URLs that the match gives as links, for CREEL_EACH: its own address, or else those
 * of the links inside it. */
CREEL_API const char **creel_match_links(const creel_match *match);
/* The part of the match's text that creel_regex gives, or NULL. */
CREEL_API const creel_match *creel_match_regex(const creel_match *match, const char *pattern);
/* The match as a field type such as "number" or "url". With a NULL type, a node gives its text and
 * a value stays as it is. What cannot be read as the type gives NULL and a recorded warning. */
CREEL_API const creel_value *creel_match_value(const creel_match *match, const char *type);
/* Stores that value, and names the field in any warning. With a NULL field, the match chooses its
 * own columns, as it does for `--each` with no `--field`. */
CREEL_API void creel_item_set_match(creel_item *item, const char *field, const creel_match *match,
                                    const char *type);

#endif
