/* query.h: the queries and field types of `--field` and of spider files. Since 1.1.
 *
 * A query, such as "h1", "//h1", "json:/name" or "page:url", finds matches on a page. A field type,
 * such as "number" or "url", turns a match into a value. docs/queries.md lists both.
 *
 * A malformed query or an unknown type fails the running callback. Matches and values are lent
 * until that callback returns, or until their response is released. */
#ifndef CREEL_QUERY_H
#define CREEL_QUERY_H

#include <creel/value.h>

/* What a query found on a page: a node, a value, or the whole page. */
typedef struct creel_match creel_match;

/* Checks a query and a field type without a page. It returns NULL if they are sound, or else a
 * message that says what is wrong. `each` is the query within whose matches `query` will run. Any
 * of the three may be NULL. */
CREEL_API const char *creel_query_check(const char *query, const char *type, const char *each);

/* Returns the whole page as a match, which is where queries start. A NULL response gives NULL. */
CREEL_API const creel_match *creel_response_match(const creel_response *res);

/* Returns an array of all that the query finds within a match. If it finds a JSON list, each member
 * is a match. A NULL argument gives an empty array. */
CREEL_API const creel_match **creel_query(const creel_match *within, const char *query);

/* Returns the first thing that the query finds within a match, or NULL. Here a JSON list is one
 * match. */
CREEL_API const creel_match *creel_query_first(const creel_match *within, const char *query);

/* Returns the match's node, which for the whole page is its tree. A match that is only a value
 * gives NULL. */
CREEL_API const creel_node *creel_match_node(const creel_match *match);

/* Returns an array of the absolute URLs that a match gives as links. An element gives its `href`,
 * `src` or `content`. With none of those, an HTML element gives the links inside it. Any other
 * match gives its text, read as a link. */
CREEL_API const char **creel_match_links(const creel_match *match);

/* Runs creel_regex on the match's text, and returns what that finds as a new match, or NULL. */
CREEL_API const creel_match *creel_match_regex(const creel_match *match, const char *pattern);

/* Returns the match read as a field type, such as "number" or "url". With a NULL type, a node gives
 * its text and a value stays as it is. A match that cannot be read as the type gives NULL and a
 * recorded warning. A NULL match gives NULL. */
CREEL_API const creel_value *creel_match_value(const creel_match *match, const char *type);

/* Sets a field to what creel_match_value gives, and names the field in any warning. With a NULL
 * field, the match chooses the columns, as it does for `--each` with no `--field`. A row of a
 * `table:` query then fills its own columns, a value fills "value", and a node fills "text". */
CREEL_API void creel_item_set_match(creel_item *item, const char *field, const creel_match *match,
                                    const char *type);

#endif
