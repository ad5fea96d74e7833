/* The input is an archive: a WARC, plain or gzipped, or a WACZ. */
#include "storage/warc/captures.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_BODY = 300,
    MOST_READS = 20
};

static void read_back(creel__collection *collection, const creel__capture *capture,
                      const creel__capture *payload)
{
    creel__archived_answer answer = {0};

    creel__capture_read(collection, capture, payload, MAX_BODY, &answer);
    /* A record that the scan accepted must be found again at its place. */
    if (answer.code == CREEL_FAILED || answer.body.len > MAX_BODY)
        abort();
    creel__archived_answer_free(&answer);
}

static void read_all(creel__collection *collection)
{
    static const atomic_bool never;
    creel__captures index = {0}, pages = {0};

    for (size_t file = 0; file < creel__collection_count(collection) && file < MOST_READS; file++)
        creel__captures_scan(&index, collection, file, false, &never);
    creel__captures_scan(&pages, collection, 0, true, &never);
    creel__captures_index(&index);
    for (size_t i = 0; i < index.count && i < MOST_READS; i++) {
        const creel__capture *payload = NULL;
        const creel__capture *best = creel__captures_find(&index, index.list[i].request, &payload);

        if (best ? payload->is_revisit : !index.list[i].is_revisit)
            abort();
        if (best)
            read_back(collection, best, payload);
    }
    creel__captures_free(&index);
    creel__captures_free(&pages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("archive", 0);
    creel__arena arena = {0};
    const char *error = NULL;

    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();

    creel__collection *collection =
        creel__collection_open(creel__arena_printf(&arena, "/proc/self/fd/%d", fd), &arena, &error);

    if (collection)
        read_all(collection);
    else if (!error)
        abort();
    creel__collection_free(collection);
    creel__arena_clear(&arena);
    close(fd);
    return 0;
}
