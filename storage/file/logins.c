/* logins.c: keeps the "user:password@" of URLs out of what a crawl file shows. */
#include "storage/file/logins.h"

#include "base/buffer.h"

const char *creel__without_logins(creel__arena *arena, const char *text)
{
    creel__buffer out = {0};
    const char *copied = text;

    if (!text || !strchr(text, '@'))
        return text;
    for (const char *at = text; (at = strstr(at, "://"));) {
        at += strlen("://");

        /* A resolved URL's login has all of these escaped, so each one ends the authority. */
        const char *last = memrchr(at, '@', strcspn(at, "/?#\\\"<> \t\r\n"));
        if (last) {
            creel__buffer_add(&out, copied, (size_t)(at - copied));
            copied = last + 1;
        }
    }
    if (copied == text)
        return text;
    creel__buffer_add_text(&out, copied);
    return creel__buffer_move(&out, arena);
}
