/* Tokens and scanned links are the same with every width of vector as without. */
#include "support/html_tree.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *fault = vector_fault((creel__span){(const char *)data, size});

    if (fault) {
        fprintf(stderr, "vectors change the %s\n", fault);
        abort();
    }
    return 0;
}
