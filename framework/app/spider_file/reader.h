/* reader.h: what the parts that read a spider file share.
 *
 * The first mistake is kept, and after it every value reads as absent, so no caller needs to test
 * for one. All of it runs in the file's own scope, which holds the tree of steps. */
#ifndef CREEL_APP_SPIDER_FILE_READER_H
#define CREEL_APP_SPIDER_FILE_READER_H

#include "app/spider_file/spider_file.h"
#include "app/spider_file/yaml_tree.h"
#include "base/scope.h"
#include "spiders/steps.h"

/* A value in the file, and the way to it. */
typedef struct creel__part {
    creel__spider_file *file;
    const struct creel__part *parent;
    const char *key; /* NULL in a list, and for the whole file */
    size_t index, line;
    const creel__yaml *node;
    const struct creel__part *next; /* its sibling */
} creel__part;

/* A setting can be checked only when the plugins have declared theirs. */
typedef struct creel__written_setting {
    const creel__part *part;
    const char *name, *text;
    bool of_step;
} creel__written_setting;

typedef struct creel__written_start {
    const creel__part *part;
    creel__request_step *step;
} creel__written_start;

struct creel__spider_file {
    const char *path, *error;
    creel__scope *scope;
    creel__steps *steps;
    CREEL__ARRAY(creel__written_setting) settings;
    CREEL__ARRAY(creel__written_start) starts;
};

/* reader.c. A NULL part is an absent one: these give NULL or the fallback for it. */

CREEL_PRINTF(2, 3) void creel__part_fail(const creel__part *part, const char *format, ...);
/* Fails with `error`, unless that is NULL. */
void creel__part_check(const creel__part *part, const char *error);
/* The first member of a map, whose keys can be anything. */
const creel__part *creel__part_members(const creel__part *map);
/* The first member of a list. Anything else counts as a list of itself. */
const creel__part *creel__part_list(const creel__part *part);
/* Fails unless it is a map with no keys but these, which are separated by spaces. */
void creel__part_allow_keys(const creel__part *map, const char *keys);
const creel__part *creel__part_get(const creel__part *map, const char *key);
/* The same, but fails if it is absent. The example goes into the message. */
const creel__part *creel__part_need(const creel__part *map, const char *key, const char *example);
/* Fails if the map has both. */
void creel__part_exclude(const creel__part *map, const char *key, const char *other);
bool creel__part_is(const creel__part *part, creel__yaml_kind kind);

const char *creel__part_text(const creel__part *part);
/* Text, or a list of it, as an array for CREEL_EACH. */
const char **creel__part_texts(const creel__part *part, const char *(*read)(const creel__part *));
bool creel__part_bool(const creel__part *part);
int64_t creel__part_int(const creel__part *part, int64_t fallback);
/* These also check what they read. `each` is the query that it runs within, or NULL. */
const char *creel__part_query(const creel__part *part, const char *each);
const char *creel__part_selector(const creel__part *part);
const char *creel__part_regex(const creel__part *part);

/* Where a template will be filled in. */
typedef struct creel__template_use {
    bool has_page;
    const char *each;
} creel__template_use;

const char *creel__part_template(const creel__part *part, creel__template_use use);
/* A map of templates. */
const creel_value *creel__part_templates(const creel__part *map, creel__template_use use);
/* Sets `key` of the container to the part as JSON. An unquoted scalar is a number, a boolean or
 * null only if JSON would write it the same way. With `use`, its text is checked as templates. */
void creel__part_add_json(creel_value *container, const char *key, const creel__part *part,
                          const creel__template_use *use);

/* items.c */
creel__field *creel__read_fields(const creel__part *map, const char *each, bool are_columns);
void creel__read_items(const creel__part *list, creel__page_kind *kind);

/* requests.c */
void creel__read_starts(const creel__part *list);
creel__request_step *creel__read_follow_steps(const creel__part *list,
                                              const creel__page_kind *kind);
creel__request_step *creel__read_sitemap_steps(const creel__part *list);
creel__paging *creel__read_paging(const creel__part *map, const creel__page_kind *kind);

/* settings.c: notes each for later, and gives them as a map of templates. */
const creel_value *creel__read_settings(const creel__part *map, creel__template_use use,
                                        bool of_step);
/* The browser's steps, as the setting render_steps takes them. */
const creel_value *creel__read_browser_steps(const creel__part *list, creel__template_use use);
void creel__apply_written_settings(creel__spider_file *file, creel__settings *settings);

#endif
