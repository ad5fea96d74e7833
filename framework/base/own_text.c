#include "base/own_text.h"

#include <link.h>
#include <pthread.h>
#include <stdint.h>

/* The segment, of the program or of libcreel, that holds our string literals. */
static uintptr_t literals_start, literals_size;

static int look_for_literal(struct dl_phdr_info *module, size_t size, void *literal)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && (uintptr_t)literal - start < segment->p_memsz) {
            literals_start = start;
            literals_size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

static void find_literals(void)
{
    dl_iterate_phdr(look_for_literal, (void *)"one of ours");
}

bool creel__is_own_text(const char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_literals);
    return (uintptr_t)text - literals_start < literals_size;
}
