#include "storage/warc/zip_in.h"

#include <unistd.h>

enum {
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    ENTRY_BYTES = 46,
    LOCAL_BYTES = 30,
    MOST_COMMENT_BYTES = 0xffff,
    MOST_DIRECTORY_BYTES = 64 * 1024 * 1024,
    ZIP64_FIELD = 1
};

typedef struct zip {
    int fd;
    uint64_t size;
    creel__arena scratch;
} zip;

static uint64_t number_at(const char *bytes, size_t width)
{
    uint64_t number = 0;

    while (width--)
        number = number << 8 | (unsigned char)bytes[width];
    return number;
}

/* NULL unless all of them are there, and begin with `mark`. */
static const char *bytes_at(zip *self, uint64_t offset, uint64_t len, const char *mark)
{
    if (offset > self->size || len > self->size - offset || len > MOST_DIRECTORY_BYTES)
        return NULL;

    char *bytes = creel__arena_zalloc(&self->scratch, len + 4);

    return pread(self->fd, bytes, len, (off_t)offset) == (ssize_t)len &&
                   memcmp(bytes, mark, strlen(mark)) == 0
               ? bytes
               : NULL;
}

static creel__span read_directory(zip *self)
{
    uint64_t most = LOCATOR_BYTES + END_BYTES + MOST_COMMENT_BYTES;
    uint64_t len = self->size < most ? self->size : most;
    const char *tail = len < END_BYTES ? NULL : bytes_at(self, self->size - len, len, "");

    if (!tail)
        return (creel__span){0};

    const char *end = tail + len - END_BYTES;

    while (end > tail && memcmp(end, "PK\5\6", 4) != 0)
        end--;

    const char *end64 =
        end - tail >= LOCATOR_BYTES && memcmp(end - LOCATOR_BYTES, "PK\6\7", 4) == 0
            ? bytes_at(self, number_at(end - LOCATOR_BYTES + 8, 8), END64_BYTES, "PK\6\6")
            : NULL;
    uint64_t size = end64 ? number_at(end64 + 40, 8) : number_at(end + 12, 4);
    uint64_t offset = end64 ? number_at(end64 + 48, 8) : number_at(end + 16, 4);

    return (creel__span){bytes_at(self, offset, size, "PK\1\2"), size};
}

/* Each of the three numbers that did not fit is in the Zip64 field, in their order. */
static void widen(uint64_t numbers[3], const char *extra, size_t len)
{
    for (size_t at = 0; at + 4 <= len; at += 4 + number_at(extra + at + 2, 2)) {
        if (number_at(extra + at, 2) != ZIP64_FIELD)
            continue;
        for (size_t i = 0, next = at + 4; i < 3 && next + 8 <= len; i++) {
            if (numbers[i] == UINT32_MAX) {
                numbers[i] = number_at(extra + next, 8);
                next += 8;
            }
        }
    }
}

static bool list_files(zip *self, creel__arena *arena, creel__zip_directory *files)
{
    creel__span directory = read_directory(self);

    if (!directory.data)
        return false;
    for (size_t at = 0; at + ENTRY_BYTES <= directory.len;) {
        const char *entry = directory.data + at;
        size_t name_len = number_at(entry + 28, 2), extra_len = number_at(entry + 30, 2);
        /* The size, the size in the file, and the offset of the local header. */
        uint64_t numbers[] = {number_at(entry + 24, 4), number_at(entry + 20, 4),
                              number_at(entry + 42, 4)};

        at += ENTRY_BYTES + name_len + extra_len + number_at(entry + 32, 2);
        if (at > directory.len)
            return false;
        widen(numbers, entry + ENTRY_BYTES + name_len, extra_len);

        const char *local = bytes_at(self, numbers[2], LOCAL_BYTES, "PK\3\4");

        if (!local)
            return false;

        uint64_t start =
            numbers[2] + LOCAL_BYTES + number_at(local + 26, 2) + number_at(local + 28, 2);

        if (start > self->size || numbers[1] > self->size - start)
            return false;
        *CREEL__APPEND(arena, *files) = (creel__zipped_file){
            creel__arena_copy(arena, entry + ENTRY_BYTES, name_len), (int64_t)start,
            (int64_t)(start + numbers[1]), !number_at(entry + 10, 2) && !(entry[8] & 1)};
    }
    return true;
}

bool creel__zip_list(int fd, int64_t size, creel__arena *arena, creel__zip_directory *files)
{
    zip self = {.fd = fd, .size = (uint64_t)size};
    bool ok = list_files(&self, arena, files);

    creel__arena_clear(&self.scratch);
    return ok;
}
