/* settings.h: a table of named, typed values, each with the place it came from.
 *
 * It is filled before a crawl starts and only read afterwards, so any thread may read it. */
#ifndef CREEL_BASE_SETTINGS_H
#define CREEL_BASE_SETTINGS_H

#include "base/value.h"

#include <creel/plugin.h>

typedef struct creel__settings creel__settings;

creel__settings *creel__settings_new(void);
void creel__settings_free(creel__settings *settings);
/* Adds rows, up to one with no name; they must outlive the table. Returns NULL, or an error that
 * the table owns. A row may be declared twice if its type is the same. */
const char *creel__settings_declare(creel__settings *settings, const creel_setting_row *rows);
/* The value in force; NULL if the setting has none or is unknown. */
const creel_value *creel__settings_get(const creel__settings *settings, const char *name);
/* Reads `text` as that setting's type, and changes nothing. On NULL, `*error` (in the arena) names
 * the cause; for an unknown name it suggests the nearest. */
creel_value *creel__settings_parse(const creel__settings *settings, creel__arena *arena,
                                   const char *name, const char *text, const char **error);

#endif
