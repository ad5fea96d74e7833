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

/* In rising order: a value replaces one from the same origin or a lower one. */
typedef enum creel__origin {
    CREEL__FROM_DEFAULT,
    CREEL__FROM_SPIDER,
    CREEL__FROM_CONFIG,
    CREEL__FROM_ENVIRONMENT,
    CREEL__FROM_CRAWL_FILE, /* given on the command line of an earlier run */
    CREEL__FROM_COMMAND_LINE
} creel__origin;

typedef struct creel__setting {
    const creel_setting_row *row;
    const char *text;         /* as it was written, or NULL */
    const creel_value *value; /* or NULL */
    creel__origin origin;
    bool crawl_wide; /* nothing reads it from a request, so none may override it */
} creel__setting;

/* Returns NULL, or an error that the table owns. Empty text gives no value to a setting that has
 * none by default; creel__settings_parse reads it as a null. */
const char *creel__settings_set(creel__settings *settings, const char *name, const char *text,
                                creel__origin origin);
/* The setting must have been declared. */
void creel__settings_mark(creel__settings *settings, const char *name, bool crawl_wide);
/* NULL if it is unknown. */
const creel__setting *creel__settings_find(const creel__settings *settings, const char *name);
/* In the order declared; NULL past the last. */
const creel__setting *creel__settings_at(const creel__settings *settings, size_t index);
const char *creel__origin_name(creel__origin origin);
const char *creel__setting_type_name(creel_setting_type type);

#endif
