/* shell.h: what a page's bytes say about its scripts. It builds no tree. */
#ifndef CREEL_MIDDLEWARES_RENDER_SHELL_H
#define CREEL_MIDDLEWARES_RENDER_SHELL_H

#include <creel/base.h>

typedef struct creel__outline {
    bool is_shell; /* it has a script, and next to nothing to read */
    /* 0 if it has none. Pages whose scripts differ only in numbers and strings share a value. */
    uint32_t scripts;
} creel__outline;

/* Without `whole` it stops as soon as the page cannot be a shell, and `scripts` means nothing. */
creel__outline creel__page_outline(const char *html, size_t len, bool whole);

#endif
