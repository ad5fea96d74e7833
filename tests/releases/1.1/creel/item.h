/* item.h: filling in and reading items.
 *
 * An item is a row on its way to the crawl file. Its type names the table, and each field is a
 * column. A callback makes one with creel_emit. The item belongs to its page, so keep no pointer to
 * it or to its fields after your callback or hook returns.
 *
 * Setting a field replaces the value that it had. With a NULL field name, a setter does nothing. */
#ifndef CREEL_ITEM_H
#define CREEL_ITEM_H

#include <creel/value.h>

/* Returns the item's type, which names its table. */
CREEL_API const char *creel_item_type(const creel_item *item);

/* Marks an item as auxiliary, or takes the mark off. An auxiliary item records the course of the
 * crawl, as a row for each page does, and is not one of its results. It is stored like any other,
 * but no count or limit of items includes it. Built-in stages act on it only where a setting names
 * its table. */
CREEL_API void creel_item_set_auxiliary(creel_item *item, bool auxiliary);

/* Returns whether creel_item_set_auxiliary has marked the item. */
CREEL_API bool creel_item_is_auxiliary(const creel_item *item);

/* Returns all of the item's fields as a map, in the order in which they were first set. */
CREEL_API const creel_value *creel_item_fields(const creel_item *item);

/* Returns a field's value, or NULL if the item has no such field. */
CREEL_API const creel_value *creel_item_value(const creel_item *item, const char *field);

/* Returns a field as text, as creel_value_text does. A missing field gives NULL. */
CREEL_API const char *creel_item_text(const creel_item *item, const char *field);

/* Returns a field as an integer, as creel_value_int does. A field that is missing or holds text
 * gives `fallback`. */
CREEL_API int64_t creel_item_int(const creel_item *item, const char *field, int64_t fallback);

/* Returns a field as a real number, as creel_value_real does. A field that is missing or holds text
 * gives `fallback`. */
CREEL_API double creel_item_real(const creel_item *item, const char *field, double fallback);

/* Sets a field to a copy of `text`. NULL text is stored as SQL NULL. */
CREEL_API void creel_item_set_text(creel_item *item, const char *field, const char *text);

/* Sets a field to an integer, which keeps all 64 bits. */
CREEL_API void creel_item_set_int(creel_item *item, const char *field, int64_t number);

/* Sets a field to a real number. NaN is stored as SQL NULL. */
CREEL_API void creel_item_set_real(creel_item *item, const char *field, double number);

/* Sets a field to a boolean, which is stored as 1 or 0. */
CREEL_API void creel_item_set_bool(creel_item *item, const char *field, bool truth);

/* Sets a field to a copy of `len` bytes. NULL bytes are stored as SQL NULL. */
CREEL_API void creel_item_set_blob(creel_item *item, const char *field, const void *bytes,
                                   size_t len);

/* Sets a field to a copy of `value`. A list or a map is stored as JSON text, and a NULL value as
 * SQL NULL. */
CREEL_API void creel_item_set_value(creel_item *item, const char *field, const creel_value *value);

/* Sets a field to an empty list, and returns the list for you to fill. It is stored as JSON text. A
 * NULL item or field gives NULL. */
CREEL_API creel_value *creel_item_set_list(creel_item *item, const char *field);

/* Sets a field to an empty map, and returns the map for you to fill. It is stored as JSON text. A
 * NULL item or field gives NULL. */
CREEL_API creel_value *creel_item_set_map(creel_item *item, const char *field);

/* Removes a field, if the item has it. */
CREEL_API void creel_item_remove(creel_item *item, const char *field);

/* Sets a field to the number in text that was written for people, such as "$1,299.00", "1.299,00 €"
 * or "-3.5%". It goes by the settings and by the language of the item's page; docs/text.md has the
 * rules.
 *
 * If the text holds no number, or could be read in two ways, the field is NULL and a warning is
 * recorded. NULL text gives a NULL field with no warning. */
CREEL_API void creel_item_parse_number(creel_item *item, const char *field, const char *text);

/* Sets a field to the ISO 4217 code of a price's currency, such as "EUR" for "12,50 €". It treats
 * unclear text and NULL as creel_item_parse_number does. Since 1.1. */
CREEL_API void creel_item_parse_currency(creel_item *item, const char *field, const char *text);

/* Sets a field to the date in text such as "Feb. 21, 2019" or "3 hours ago", in the form
 * "2019-02-21T00:00:00Z". It treats unclear text and NULL as creel_item_parse_number does.
 * Since 1.1. */
CREEL_API void creel_item_parse_time(creel_item *item, const char *field, const char *text);

#endif
