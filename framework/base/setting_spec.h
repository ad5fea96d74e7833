/* setting_spec.h: the row that says everything about one of Creel's own settings.
 *
 *     {"ca_file", CREEL_SETTING_TEXT, NULL, "PEM file of authorities",
 *      .scope = CREEL__PER_CRAWL, .form = CREEL__PATH, .check = &readable},
 *
 * The checks, the crawl file, the log and the reference all go by that row. This header holds only
 * data types, so built-in stages may include it. */
#ifndef CREEL_BASE_SETTING_SPEC_H
#define CREEL_BASE_SETTING_SPEC_H

#include <creel/plugin.h>

typedef enum creel__setting_scope {
    CREEL__PER_CRAWL,
    CREEL__PER_REQUEST, /* it is read with creel_request_setting, so a request may override it */
    CREEL__PER_WORKER   /* it joins a process to a shared crawl; a merged file runs without it */
} creel__setting_scope;

/* What the text, or each entry of a list, is. For a secret, use the type CREEL_SETTING_SECRET. */
typedef enum creel__setting_form {
    CREEL__PLAIN,
    CREEL__PATH,       /* stored as an absolute one, since a resume may run in another folder */
    CREEL__SERVER_URL, /* "user:password@host" holds a secret even with no scheme before it */
    CREEL__HEADER      /* "Name: value", where the name says whether the value is a secret */
} creel__setting_form;

/* Applied to a value of the right type, before the crawl starts and on each override. */
typedef struct creel__setting_check {
    bool (*accepts)(const creel_value *value);
    const char *expected; /* follows "must be" in the error and in the reference */
} creel__setting_check;

typedef struct creel__setting_spec {
    const char *name;
    creel_setting_type type;
    const char *fallback; /* as a user would write it, or NULL for no value */
    const char *help;
    creel__setting_scope scope;
    creel__setting_form form;
    const creel__setting_check *check; /* or NULL */
} creel__setting_spec;

/* `.declares` takes only creel_setting_row, whose size is fixed. So it is given a row with no name
 * and a type that no plugin has, behind which the specs are found. */
typedef struct creel__setting_specs {
    creel_setting_row marker;
    const creel__setting_spec *list; /* up to one with no name */
} creel__setting_specs;

#define CREEL__SPECS_FOLLOW ((creel_setting_type)0x53504543)

/* For `.declares`: an array that ends with {0}, or the rows themselves. */
#define CREEL__SETTINGS_IN(array) \
    (&(const creel__setting_specs){{.type = CREEL__SPECS_FOLLOW}, array}.marker)
#define CREEL__SETTINGS(...) CREEL__SETTINGS_IN(CREEL_ARRAY_(creel__setting_spec, __VA_ARGS__, {0}))

#endif
