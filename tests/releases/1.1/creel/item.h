/* item.h: a row on its way to the table that its type names. It belongs to its page, so a callback
 * or hook keeps no pointer to it or to its fields. */
#ifndef CREEL_ITEM_H
#define CREEL_ITEM_H

#include <creel/value.h>

CREEL_API const char *creel_item_type(const creel_item *item);
/* An auxiliary item records the crawl's course and is not one of its results. It is stored like any
 * other, but is in no count or limit of items, and built-in stages act on it only where a setting
 * names its table. */
CREEL_API void creel_item_set_auxiliary(creel_item *item, bool auxiliary);
CREEL_API bool creel_item_is_auxiliary(const creel_item *item);
/* All fields, as a map in the order they were first set. */
CREEL_API const creel_value *creel_item_fields(const creel_item *item);
CREEL_API const creel_value *creel_item_value(const creel_item *item, const char *field);
CREEL_API const char *creel_item_text(const creel_item *item, const char *field);
CREEL_API int64_t creel_item_int(const creel_item *item, const char *field, int64_t fallback);
CREEL_API double creel_item_real(const creel_item *item, const char *field, double fallback);

/* A NULL text, blob or value is stored as SQL NULL. Lists and maps are stored as JSON text. */
CREEL_API void creel_item_set_text(creel_item *item, const char *field, const char *text);
CREEL_API void creel_item_set_int(creel_item *item, const char *field, int64_t number);
CREEL_API void creel_item_set_real(creel_item *item, const char *field, double number);
CREEL_API void creel_item_set_bool(creel_item *item, const char *field, bool truth);
CREEL_API void creel_item_set_blob(creel_item *item, const char *field, const void *bytes,
                                   size_t len);
CREEL_API void creel_item_set_value(creel_item *item, const char *field, const creel_value *value);
/* These put an empty container in the field, and lend it for filling. */
CREEL_API creel_value *creel_item_set_list(creel_item *item, const char *field);
CREEL_API creel_value *creel_item_set_map(creel_item *item, const char *field);
CREEL_API void creel_item_remove(creel_item *item, const char *field);

/* These read text that was written for people, by the settings and the language of the item's page.
 * Text that holds no such value, or could be read in two ways, gives NULL and a recorded warning.
 * The first stores the number in text such as "$1,299.00", "1.299,00 €" or "-3.5%". */
CREEL_API void creel_item_parse_number(creel_item *item, const char *field, const char *text);
/* Stores a price's ISO 4217 code, such as "EUR". Since 1.1. */
CREEL_API void creel_item_parse_currency(creel_item *item, const char *field, const char *text);
/* Stores "Feb. 21, 2019" or "3 hours ago" in the form "2019-02-21T00:00:00Z". Since 1.1. */
CREEL_API void creel_item_parse_time(creel_item *item, const char *field, const char *text);

#endif
