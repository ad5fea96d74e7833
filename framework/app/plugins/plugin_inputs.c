/* plugin_inputs.c: what a .c plugin is built from, found without running the compiler.
 *
 * Every #include that could name a local file is followed, whatever #if it stands under. Following
 * too many costs at most a needless rebuild; following too few would run stale code. */
#include "app/plugins/plugin.h"
#include "base/table.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

typedef struct search {
    creel__arena *arena;
    creel__inputs *inputs;
    const char *own_folder;  /* of Creel's headers */
    creel__words folders;    /* from -I */
    creel__table seen_files; /* by device and inode */
} search;

/* `name` as the file at `from` means it. */
static const char *beside(creel__arena *arena, const char *from, const char *name)
{
    const char *slash = strrchr(from, '/');

    if (*name == '/' || !slash)
        return name;
    return creel__arena_printf(arena, "%.*s/%s", (int)(slash - from), from, name);
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return line + strspn(line, "\r\n");
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static const char *first_line(creel__buffer *file)
{
    const char *text = creel__buffer_text(file);

    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}

static bool add_file(search *self, const char *path);

static void add_header(search *self, const char *from, const char *name, bool quoted)
{
    creel__arena *arena = self->arena;

    if (quoted && add_file(self, beside(arena, from, name)))
        return;
    if (strncmp(name, "creel/", 6) == 0)
        add_file(self, creel__arena_printf(arena, "%s/%s", self->own_folder, name));
    CREEL_EACH(folder, self->folders.list)
        add_file(self, creel__arena_printf(arena, "%s/%s", folder, name));
}

static void follow_include(search *self, const char *from, const char *line)
{
    line = skip_blanks(line);
    if (*line != '#')
        return;
    line = skip_blanks(line + 1);
    if (strncmp(line, "include", 7) != 0)
        return;
    line = skip_blanks(line + 7);
    if (*line != '"' && *line != '<') {
        self->inputs->has_macro_include = true;
        return;
    }
    add_header(self, from, creel__arena_copy(self->arena, line + 1, strcspn(line + 1, "\">\r\n")),
               *line == '"');
}

/* False if it cannot be read. */
static bool add_file(search *self, const char *path)
{
    creel__buffer file = {0};
    struct stat status;

    if (stat(path, &status) != 0)
        return false;

    const uint64_t identity[] = {status.st_dev, status.st_ino};
    creel__table_entry *seen = creel__table_put(&self->seen_files, identity, sizeof identity);

    if (seen->value)
        return true;
    seen->value = self;

    bool readable = creel__buffer_read_file(&file, path);

    if (readable) {
        XXH128_hash_t hash = XXH3_128bits(file.data, file.len);

        creel__buffer_add(&self->inputs->digest, &hash, sizeof hash);
        for (const char *line = first_line(&file); *line; line = next_line(line))
            follow_include(self, path, line);
    }
    creel__buffer_free(&file);
    return readable;
}

/* The words of each comment line that begins with `label`. */
static creel__words directive(creel__arena *arena, creel__buffer *file, const char *label)
{
    creel__words words = {0};

    for (const char *line = first_line(file); *line; line = next_line(line)) {
        const char *text = line + strspn(line, " \t/*");

        if (strncmp(text, label, strlen(label)) != 0)
            continue;
        text += strlen(label);

        size_t len = strcspn(text, "\r\n");
        const char *comment_end = memmem(text, len, "*/", 2);

        creel__words_split(arena, &words,
                           (creel__span){text, comment_end ? (size_t)(comment_end - text) : len});
    }
    return words;
}

/* Folders in -I and -L are relative to the source, wherever the command is run. */
static creel__words place_flags(search *self, const char *path, creel__words given)
{
    creel__arena *arena = self->arena;
    creel__words flags = {0};

    for (size_t i = 0; i < given.count; i++) {
        const char *flag = given.list[i];

        if (strncmp(flag, "-I", 2) != 0 && strncmp(flag, "-L", 2) != 0) {
            creel__words_add(arena, &flags, flag);
            continue;
        }

        const char *name = flag[2] || i + 1 == given.count ? flag + 2 : given.list[++i];
        char *real = realpath(beside(arena, path, name), NULL);
        const char *folder = creel__arena_strdup(arena, real ? real : name);

        free(real);
        creel__words_add(arena, &flags, creel__arena_printf(arena, "%.2s%s", flag, folder));
        if (flag[1] == 'I')
            creel__words_add(arena, &self->folders, folder);
        else
            creel__words_add(arena, &flags, creel__arena_printf(arena, "-Wl,-rpath,%s", folder));
    }
    return flags;
}

static const char *add_source(search *self, const char *path)
{
    if (!add_file(self, path))
        return creel__arena_printf(self->arena, "cannot read %s: %s", path, strerror(errno));
    creel__words_add(self->arena, &self->inputs->words,
                     *path == '-' ? creel__arena_printf(self->arena, "./%s", path) : path);
    return NULL;
}

const char *creel__inputs_find(creel__arena *arena, const char *path, const char *include_folder,
                               creel__inputs *inputs)
{
    search self = {.arena = arena, .inputs = inputs, .own_folder = include_folder};
    creel__buffer file = {0};

    if (!creel__buffer_read_file(&file, path)) {
        const char *error = creel__arena_printf(arena, "cannot read %s: %s", path, strerror(errno));

        creel__buffer_free(&file);
        return error;
    }

    creel__words flags = place_flags(&self, path, directive(arena, &file, "creel-flags:"));
    creel__words sources = directive(arena, &file, "creel-sources:");
    const char *error = add_source(&self, path);

    for (size_t i = 0; i < sources.count && !error; i++)
        error = add_source(&self, beside(arena, path, sources.list[i]));
    CREEL_EACH(flag, flags.list) {
        creel__words_add(arena, &inputs->words, flag);
        creel__buffer_add(&inputs->digest, flag, strlen(flag) + 1);
    }
    creel__table_clear(&self.seen_files, NULL);
    creel__buffer_free(&file);
    return error;
}
