/* settings.h: a table of named, typed values, each with the place it came from.
 *
 * It is filled before a crawl starts and only read afterwards, so any thread may read it. */
#ifndef CREEL_BASE_SETTINGS_H
#define CREEL_BASE_SETTINGS_H

#include "base/setting_spec.h"
#include "base/value.h"

typedef struct creel__settings creel__settings;

creel__settings *creel__settings_new(void);
void creel__settings_free(creel__settings *settings);
/* Adds a plugin's rows, up to one with no name, or those of CREEL__SETTINGS; they must outlive the
 * table. Returns NULL, or an error that the table owns. A setting may be declared again with the
 * same type, which changes only its scope.
 *
 * A plugin's row hides a setting of that name which Creel has added since 1.0. The hidden one keeps
 * its default, and is found only by a name that is a literal in Creel's code; see own_text.h. */
const char *creel__settings_declare(creel__settings *settings, const creel_setting_row *rows);
/* The same, for one row. It copies the row but not its strings. */
const char *creel__settings_add(creel__settings *settings, const creel__setting_spec *row);
/* The value in force; NULL if the setting has none or is unknown. */
const creel_value *creel__settings_get(const creel__settings *settings, const char *name);
/* The same for one that is text. */
const char *creel__settings_text(const creel__settings *settings, const char *name);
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
    creel__setting_spec *row;
    const char *text;         /* as it was written, or NULL */
    const creel_value *value; /* or NULL */
    creel__origin origin;
    bool is_plugins;
    struct creel__setting *hides; /* or NULL */
    const char *hidden_name;      /* NULL unless another hides this one */
} creel__setting;

/* Returns NULL, or an error that the table owns. Empty text gives no value to a setting that has
 * none by default; creel__settings_parse reads it as a null. */
const char *creel__settings_set(creel__settings *settings, const char *name, const char *text,
                                creel__origin origin);
/* NULL if the row's check accepts `value`, which may be NULL; else what it should have been. */
const char *creel__setting_fault(const creel__setting_spec *row, const creel_value *value);
/* NULL if it is unknown. */
const creel__setting *creel__settings_find(const creel__settings *settings, const char *name);
/* Where a request keeps its override of that setting: under `name`, unless it is hidden. */
const char *creel__settings_override_key(const creel__settings *settings, const char *name);
/* In the order declared; NULL past the last. */
const creel__setting *creel__settings_at(const creel__settings *settings, size_t index);
const char *creel__origin_name(creel__origin origin);
const char *creel__setting_type_name(creel_setting_type type);

#endif
