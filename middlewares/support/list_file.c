#include "list_file.h"

#include "common.h"

#include <errno.h>
#include <stdio.h>

void creel__text_list_add(creel__text_list *list, const char *entry)
{
    /* The array doubles whenever the count reaches a power of two. */
    if ((list->count & (list->count - 1)) == 0)
        list->entries =
            allocated(reallocarray(list->entries, 2 * list->count + 1, sizeof *list->entries));
    list->entries[list->count++] = allocated(strdup(entry));
}

void creel__text_list_clear(creel__text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->entries[i]);
    free(list->entries);
    *list = (creel__text_list){0};
}

creel_deferred *creel__text_list_read(creel__text_list *list, const creel_stage *self,
                                      const char *setting, creel__line_reader *read_line,
                                      const char *form)
{
    const char *path = creel_value_text(stage_setting(self, setting));

    if (!path || !*path)
        return NULL;

    FILE *file = fopen(path, "re");
    if (!file)
        return creel_fail("%s: cannot read %s: %s", setting, path, strerror(errno));

    creel_deferred *failure = NULL;
    size_t capacity = 0, number = 0, before = list->count;
    char *line = NULL;

    for (ssize_t len; !failure && (len = getline(&line, &capacity, file)) > 0;) {
        const char *entry = creel_text_trim(line);

        number++;
        if (strlen(line) < (size_t)len)
            failure = creel_fail("%s: %s is not UTF-8 text; save it as that", setting, path);
        else if (!*entry || *entry == '#')
            continue;
        else if ((entry = read_line(entry)))
            creel__text_list_add(list, entry);
        else /* the line itself may hold a password */
            failure = creel_fail("%s: line %zu of %s is not %s", setting, number, path, form);
    }
    if (!failure && ferror(file))
        failure = creel_fail("%s: cannot read %s: %s", setting, path, strerror(errno));
    else if (!failure && list->count == before)
        failure = creel_fail("%s: %s lists nothing", setting, path);
    free(line);
    fclose(file);
    return failure;
}
