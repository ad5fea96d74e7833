/* cdxj.c: a replayer works these keys out for itself, so their oddities must be kept. */
#include "storage/warc/cdxj.h"

#include "base/table.h"
#include "text/ascii.h"
#include "text/hex.h"
#include "text/url.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LONGEST_QUERY = 4096
};

static void add_parameter(creel__buffer *query, creel__span name, creel__span value)
{
    if (query->len)
        creel__buffer_add_char(query, '&');
    creel__url_form_encode(query, name, NULL);
    creel__buffer_add_char(query, '=');
    creel__url_form_encode(query, value, NULL);
}

/* Each leaf goes under its own name, and a name's second use is "name.2_". */
static void add_json(creel__arena *arena, creel__buffer *query, creel__table *uses,
                     const char *name, const creel_value *value)
{
    if (query->len > LONGEST_QUERY)
        return;
    if (value->type == CREEL_LIST || value->type == CREEL_MAP) {
        for (size_t i = 0; i < value->count; i++)
            add_json(arena, query, uses, value->type == CREEL_MAP ? value->members[i]->key : name,
                     value->members[i]);
        return;
    }

    creel__buffer written = {0};
    if (value->type == CREEL_TEXT)
        creel__buffer_add(&written, value->bytes.data, value->bytes.len);
    else
        creel__json_write(&written, value);
    if (written.len) {
        creel__table_entry *entry = creel__table_put(uses, name, strlen(name));
        int *count = entry->value ? entry->value : creel__arena_zalloc(arena, sizeof *count);

        entry->value = count;
        if (++*count > 1)
            name = creel__arena_printf(arena, "%s.%d_", name, *count);
        add_parameter(query, creel__span_of(name), (creel__span){written.data, written.len});
    }
    creel__buffer_free(&written);
}

/* The first line of each part that is not a file. */
static void add_parts(creel__buffer *query, creel__span body)
{
    static const char before[] = "; name=\"", between[] = "\"\r\n\r\n";
    const char *end = body.data + body.len;

    for (const char *at = body.data;
         (at = memmem(at, (size_t)(end - at), before, strlen(before)));) {
        const char *name = at += strlen(before), *quote = memchr(at, '"', (size_t)(end - at));

        if (!quote || !creel__ascii_begins((creel__span){quote, (size_t)(end - quote)}, between))
            continue;

        const char *value = quote + strlen(between);
        const char *stop = memchr(value, '\r', (size_t)(end - value));
        add_parameter(query, (creel__span){name, (size_t)(quote - name)},
                      (creel__span){value, (size_t)((stop ? stop : end) - value)});
    }
}

const char *creel__cdxj_body_query(creel__arena *arena, creel__span content_type, creel__span body)
{
    creel__buffer query = {0};

    if (creel__ascii_begins(content_type, "application/x-www-form-urlencoded")) {
        creel__buffer_add(&query, body.data, body.len);
    } else if (creel__ascii_begins(content_type, "application/json") ||
               creel__ascii_begins(content_type, "text/plain")) {
        const char *error;
        const creel_value *json = creel__json_parse(arena, body, NULL, &error);
        creel__table uses = {0};

        if (json)
            add_json(arena, &query, &uses, "", json);
        creel__table_clear(&uses, NULL);
    } else if (creel__ascii_begins(content_type, "multipart/form-data")) {
        add_parts(&query, body);
    } else {
        creel__buffer_add_text(&query, "__wb_post_data=");
        creel__add_base64(&query, body);
    }
    if (query.len > LONGEST_QUERY)
        query.len = LONGEST_QUERY;
    return creel__buffer_move(&query, arena);
}

/* As JavaScript's decodeURI, which leaves reserved characters escaped. A broken escape adds
 * nothing.
 */
static void add_decoded(creel__buffer *out, const char *query)
{
    size_t start = out->len;

    for (const char *at = query, *end = at + strlen(at); at < end; at++) {
        int byte = creel__url_escape_at(at, end);

        if (*at != '%') {
            creel__buffer_add_char(out, *at);
        } else if (byte < 0) {
            out->len = start;
            return;
        } else {
            if (strchr(";/?:@&=+$,#", byte))
                creel__buffer_add(out, at, 3);
            else
                creel__buffer_add_char(out, (char)byte);
            at += 2;
        }
    }
}

static void add_reversed_host(creel__buffer *key, const char *host, const char *end)
{
    if (strncmp(host, "www", 3) == 0) {
        const char *dot = host + 3 + strspn(host + 3, "0123456789");

        host = *dot == '.' ? dot + 1 : host;
    }
    for (const char *dot; (dot = memrchr(host, '.', (size_t)(end - host))); end = dot)
        creel__buffer_printf(key, "%.*s,", (int)(end - dot - 1), dot + 1);
    creel__buffer_add(key, host, (size_t)(end - host));
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static void add_sorted_query(creel__arena *arena, creel__buffer *key, const creel__url *url)
{
    size_t len = url->fragment_start - url->query_start;
    CREEL__ARRAY(char *) parameters = {0};

    if (len < 2)
        return;

    char *rest = creel__arena_copy(arena, url->text + url->query_start + 1, len - 1);
    do {
        char *parameter = strsep(&rest, "&");

        *CREEL__APPEND(arena, parameters) = parameter;
    } while (rest);
    qsort(parameters.list, parameters.count, sizeof *parameters.list, compare_texts);
    for (size_t i = 0; i < parameters.count; i++)
        creel__buffer_printf(key, "%c%s", i ? '&' : '?', parameters.list[i]);
}

const char *creel__cdxj_key(creel__arena *arena, const char *url, const char *method,
                            const char *body_query)
{
    creel__buffer text = {0}, key = {0};
    creel__url parts;

    creel__buffer_add_text(&text, url);
    if (body_query) {
        creel__buffer_printf(&text, "%c__wb_method=%s&", strchr(url, '?') ? '&' : '?', method);
        add_decoded(&text, body_query);
    }
    for (size_t i = 0; i < text.len; i++)
        text.data[i] = creel__ascii_lower(text.data[i]);

    bool is_url = creel__url_resolve(arena, NULL, (creel__span){text.data, text.len}, NULL, &parts);
    creel__buffer_free(&text);
    if (!is_url)
        return url;
    add_reversed_host(&key, parts.text + parts.host_start, parts.text + parts.host_end);
    creel__buffer_add(&key, parts.text + parts.host_end, parts.path_start - parts.host_end);
    creel__buffer_add_char(&key, ')');
    creel__buffer_add(&key, parts.text + parts.path_start, parts.query_start - parts.path_start);
    add_sorted_query(arena, &key, &parts);
    return creel__buffer_move(&key, arena);
}
