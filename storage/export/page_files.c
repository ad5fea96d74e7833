/* page_files.c: names a page's file after its URL, and writes it. */
#include "storage/export/page_files.h"

#include "text/ascii.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>
#include <unistd.h>

enum {
    MAX_NAME_BYTES = 100,
    MAX_FOLDER_BYTES = 600 /* so that other programs can open the whole path */
};

static bool ends_with(creel__span text, const char *lower)
{
    size_t len = strlen(lower);

    return text.len >= len &&
           creel__ascii_equals((creel__span){text.data + text.len - len, len}, lower);
}

/* Only letters, digits and a few signs are kept, which every file system and shell can take. */
static void add_name(creel__buffer *path, creel__span escaped)
{
    creel__buffer name = {0};
    size_t start = path->len;

    creel__url_unescape(&name, escaped, false);
    for (int32_t at = 0; (size_t)at < name.len && path->len - start < MAX_NAME_BYTES;) {
        int32_t first = at;
        UChar32 c;

        U8_NEXT_OR_FFFD(name.data, at, (int32_t)name.len, c);
        if (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK | U_GC_M_MASK) ||
            (first && c && c < 0x80 && strchr(".-+=,@", c)))
            creel__buffer_add(path, name.data + first, (size_t)(at - first));
        else
            creel__buffer_add_char(path, '_');
    }
    if (path->len == start)
        creel__buffer_add_char(path, '_');
    creel__buffer_free(&name);
}

static void add_folder(creel__buffer *path, creel__span escaped)
{
    add_name(path, escaped);
    /* A folder must not take the name of a page's file. */
    if (ends_with((creel__span){path->data, path->len}, ".md"))
        creel__buffer_add_char(path, '_');
    creel__buffer_add_char(path, '/');
}

const char *creel__page_stem(creel__arena *arena, const creel__url *url)
{
    static const char *const extensions[] = {".html", ".htm", ".xhtml", ".md"};
    const char *at = url->text + url->path_start + 1, *end = url->text + url->query_start;
    creel__buffer path = {0};

    add_folder(&path,
               (creel__span){url->text + url->host_start, url->path_start - url->host_start});
    for (const char *slash; (slash = memchr(at, '/', (size_t)(end - at))); at = slash + 1)
        if (path.len < MAX_FOLDER_BYTES)
            add_folder(&path, (creel__span){at, (size_t)(slash - at)});

    creel__span name = {at, (size_t)(end - at)};
    for (size_t i = 0; i < CREEL__COUNT(extensions); i++)
        name.len -= ends_with(name, extensions[i]) ? strlen(extensions[i]) : 0;
    add_name(&path, name.len ? name : creel__span_of("index"));
    if (url->fragment_start > url->query_start + 1)
        add_name(&path, (creel__span){end, url->fragment_start - url->query_start});
    return creel__buffer_move(&path, arena);
}

const char *creel__page_link(creel__arena *arena, const char *from, const char *to)
{
    creel__buffer link = {0};
    size_t shared = 0;

    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (const char *at = from + shared; (at = strchr(at, '/')); at++)
        creel__buffer_add_text(&link, "../");
    creel__buffer_add_text(&link, to + shared);
    return creel__buffer_move(&link, arena);
}

/* Opens the folder that holds `*path`, and moves `*path` on to the file's name. */
static int open_parent(int folder, const char **path, bool create)
{
    int parent = fcntl(folder, F_DUPFD_CLOEXEC, 0);

    for (const char *slash; parent >= 0 && (slash = strchr(*path, '/')); *path = slash + 1) {
        char *name = creel__asprintf("%.*s", (int)(slash - *path), *path);
        int inner = create && mkdirat(parent, name, 0777) != 0 && errno != EEXIST
                        ? -1
                        : openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        int failure = errno;

        free(name);
        close(parent);
        parent = inner;
        errno = failure;
    }
    return parent;
}

bool creel__page_file_is_free(int folder, const char *path, const char *opening)
{
    int parent = open_parent(folder, &path, false);

    if (parent < 0)
        return true; /* writing will say what is wrong, if anything is */

    int fd = openat(parent, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool is_free = fd < 0 && errno == ENOENT;

    if (fd >= 0) {
        size_t len = strlen(opening);
        char *found = creel__malloc(len);

        is_free = read(fd, found, len) == (ssize_t)len && memcmp(found, opening, len) == 0;
        free(found);
        close(fd);
    }
    close(parent);
    return is_free;
}

int creel__page_file_write(int folder, const char *path, creel__span text)
{
    int parent = open_parent(folder, &path, true);

    if (parent < 0)
        return errno;

    /* No page's name begins with a dot. The next export removes a draft that a kill left. */
    char *draft = creel__asprintf(".creel-%s", path);
    unlinkat(parent, draft, 0);

    int fd = openat(parent, draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    int failure = fd < 0 ? errno : 0;

    while (!failure && text.len) {
        ssize_t written = write(fd, text.data, text.len);

        if (written <= 0)
            failure = written ? errno : EIO;
        else
            text = (creel__span){text.data + written, text.len - (size_t)written};
    }
    if (fd >= 0 && close(fd) != 0 && !failure)
        failure = errno;
    if (!failure && renameat(parent, draft, parent, path) != 0)
        failure = errno;
    if (failure)
        unlinkat(parent, draft, 0);
    free(draft);
    close(parent);
    return failure;
}
