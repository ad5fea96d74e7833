/* spider_file.h: a spider that is written as YAML.
 *
 * A launch reads the file, applies its settings, and then settles it. Each call returns NULL, or an
 * error that names the file, the line and the field. */
#ifndef CREEL_APP_SPIDER_FILE_SPIDER_FILE_H
#define CREEL_APP_SPIDER_FILE_SPIDER_FILE_H

#include "base/settings.h"
#include "engine/job/blueprint.h"

typedef struct creel__spider_file creel__spider_file;

/* What a command gives to a spider file. */
typedef struct creel__spider_inputs {
    const creel_value *args, *secrets; /* maps of text */
    bool has_urls;
    bool offline; /* the pages come from a file */
} creel__spider_inputs;

/* Whether the path ends in .yaml or .yml. */
bool creel__is_spider_file(const char *path);
/* `*made` lives as long as the arena. The caller frees `*blueprint`, also after an error. */
const char *creel__spider_file_read(creel__arena *arena, const char *path,
                                    creel__spider_file **made, creel__blueprint **blueprint);
/* Sets the crawl's settings, and checks those of each step, once all have been declared. */
const char *creel__spider_file_apply_settings(creel__spider_file *file, creel__spider_inputs inputs,
                                              creel__settings *settings);
/* Works out the start requests, once the arguments are final. */
const char *creel__spider_file_settle(creel__spider_file *file, creel__spider_inputs inputs);
/* Whether any step asks for a browser. `file` may be NULL. */
bool creel__spider_file_renders(const creel__spider_file *file);
/* Says which argument is missing, or should have been a secret. */
const char *creel__spider_file_check_arguments(creel__spider_file *file,
                                               creel__spider_inputs inputs);

/* write.c: appends the file that does what a built-in spider does with these arguments, settings
 * and start URLs. Returns NULL, or what is wrong with the arguments. */
const char *creel__spider_file_write(creel__buffer *out, creel__arena *arena,
                                     creel__blueprint *built_in, const creel_value *args,
                                     const creel_value *settings, const creel_value *start_urls);

#endif
