/* No URL gives a Markdown file a name that is hidden, too long, or outside the folder. */
#include "storage/export/page_files.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    creel__arena arena = {0};
    creel__url base, url;

    creel__url_split("http://site.test/", &base);
    if (creel__url_resolve(&arena, &base, (creel__span){(const char *)data, size}, NULL, &url)) {
        for (const char *name = creel__page_stem(&arena, &url);; name++) {
            size_t len = strcspn(name, "/");

            if (!len || len > 230 || *name == '.' || memchr(name, '\\', len))
                abort();
            if (!*(name += len))
                break;
        }
    }
    creel__arena_clear(&arena);
    return 0;
}
