#include "storage/warc/message.h"

#include <stdlib.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static creel__span trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (end > start && is_blank(end[-1]))
        end--;
    return (creel__span){start, (size_t)(end - start)};
}

size_t creel__message_head_len(creel__span bytes)
{
    const char *end = bytes.data + bytes.len;

    for (const char *at = bytes.data; at < end && (at = memchr(at, '\n', (size_t)(end - at)));) {
        if (++at < end && *at == '\r')
            at++;
        if (at < end && *at == '\n')
            return (size_t)(at + 1 - bytes.data);
    }
    return 0;
}

/* A line that begins with a space continues the one before. */
static const char *header_end(const char *at, const char *end)
{
    while ((at = memchr(at, '\n', (size_t)(end - at))) && at + 1 < end &&
           (at[1] == ' ' || at[1] == '\t'))
        at++;
    return at ? at : end;
}

creel__message creel__message_parse(creel__arena *arena, creel__span bytes)
{
    size_t len = creel__message_head_len(bytes);
    creel__message message = {.first_line = "", .head_len = len ? len : bytes.len};
    const char *end = bytes.data + message.head_len;

    for (const char *at = bytes.data; at < end;) {
        const char *stop = header_end(at, end), *colon = memchr(at, ':', (size_t)(stop - at));

        if (at == bytes.data)
            message.first_line = creel__arena_copy(arena, at, (size_t)(stop - at));
        else if (colon && colon > at)
            creel__headers_add(&message.headers, arena, trimmed(at, colon),
                               trimmed(colon + 1, stop));
        at = stop + (stop < end);
    }
    return message;
}

static int status_in(const char *line)
{
    const char *space = strncmp(line, "HTTP/", 5) == 0 ? strchr(line, ' ') : NULL;
    long status = space ? strtol(space, NULL, 10) : 0;

    return status >= 100 && status <= 999 ? (int)status : 0;
}

creel__message creel__message_parse_response(creel__arena *arena, creel__span bytes, int *status)
{
    creel__message message = {0};

    do {
        size_t passed = message.head_len;

        message =
            creel__message_parse(arena, (creel__span){bytes.data + passed, bytes.len - passed});
        message.head_len += passed;
        *status = status_in(message.first_line);
    } while (*status / 100 == 1 && *status != 101);
    return message;
}

bool creel__message_says(const creel__message *message, const char *header, const char *word)
{
    const char *value = creel__headers_get(&message->headers, header);

    return value && strcasestr(value, word);
}

/* Moves `*at` past a chunk's size line. False if there is none. A NUL follows `end`. */
static bool take_chunk_size(const char **at, const char *end, size_t *size)
{
    size_t digits = strspn(*at, "0123456789abcdefABCDEF");
    const char *rest = *at + digits + strspn(*at + digits, " \t");
    const char *line_end = memchr(rest, '\n', (size_t)(end - rest));

    if (!digits || !line_end || (*rest != '\r' && *rest != '\n' && *rest != ';'))
        return false;
    *size = strtoull(*at, NULL, 16);
    *at = line_end + 1;
    return true;
}

void creel__message_keep_payload(const creel__message *message, creel__buffer *bytes)
{
    char *out = creel__buffer_text(bytes);
    const char *at = out + message->head_len, *end = out + bytes->len;
    size_t size = (size_t)(end - at);
    /* Some writers take the framing off, and leave the header. */
    bool chunked = creel__message_says(message, "Transfer-Encoding", "chunked") &&
                   take_chunk_size(&at, end, &size);

    do {
        if (size > (size_t)(end - at))
            size = (size_t)(end - at);
        out = (char *)memmove(out, at, size) + size;
        at += size;
        at += strspn(at, "\r\n");
    } while (chunked && size && take_chunk_size(&at, end, &size));
    bytes->len = (size_t)(out - bytes->data);
    *out = '\0';
}
