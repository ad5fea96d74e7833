/* list_file.h: a setting that names a file with one entry on each line. */
#ifndef CREEL_MIDDLEWARES_SUPPORT_LIST_FILE_H
#define CREEL_MIDDLEWARES_SUPPORT_LIST_FILE_H

#include <creel/creel.h>

/* Zeroed, it is empty. */
typedef struct creel__text_list {
    char **entries;
    size_t count;
} creel__text_list;

void creel__text_list_add(creel__text_list *list, const char *entry);
void creel__text_list_clear(creel__text_list *list);

/* Gives the entry that a line stands for, or NULL if it is malformed. */
typedef const char *creel__line_reader(const char *line);

/* Adds the file's entries, if the setting is given. Blank lines and those that begin with # are
 * left out. `form` describes a good line. Returns NULL, or a failure for the open hook. */
creel_deferred *creel__text_list_read(creel__text_list *list, const creel_stage *self,
                                      const char *setting, creel__line_reader *read_line,
                                      const char *form);

#endif
