/* heads.c: the few ways in which a record differs from the wire. All other bytes are kept. */
#include "storage/warc/heads.h"

#include "http/decode.h"
#include "text/ascii.h"

#define RENAMED "X-Archive-Orig-"

enum {
    MOST_SEARCHED_BYTES = 256 << 20 /* of a body, once it is decompressed */
};

typedef struct line {
    creel__span whole; /* with its line break */
    creel__span name;  /* a folded line has the name of the one before */
    creel__span value; /* from after the colon up to the line break */
    bool folded;
} line;

static bool next_line(creel__span *rest, line *at)
{
    const char *start = rest->data, *end = memchr(start, '\n', rest->len);

    if (!end)
        return false;
    at->whole = (creel__span){start, (size_t)(end + 1 - start)};
    *rest = (creel__span){end + 1, rest->len - at->whole.len};
    end -= end > start && end[-1] == '\r';

    const char *colon = memchr(start, ':', (size_t)(end - start));

    at->folded = *start == ' ' || *start == '\t';
    if (!at->folded)
        at->name = creel__ascii_trim((creel__span){start, colon ? (size_t)(colon - start) : 0});
    start = colon && !at->folded ? colon + 1 : start;
    at->value = (creel__span){start, (size_t)(end - start)};
    return true;
}

static void add(creel__buffer *out, creel__span bytes)
{
    creel__buffer_add(out, bytes.data, bytes.len);
}

/* Adds the line with `text` in place of `part`, which lies inside it. */
static void add_replacing(creel__buffer *out, const line *at, creel__span part, creel__span text)
{
    const char *after = part.data + part.len;

    creel__buffer_add(out, at->whole.data, (size_t)(part.data - at->whole.data));
    add(out, text);
    creel__buffer_add(out, after, (size_t)(at->whole.data + at->whole.len - after));
}

static void edit_request(creel__exchange *exchange, const creel__archive_options *options,
                         const creel__secrets *secrets)
{
    creel__arena *arena = &exchange->arena;
    creel__span rest = exchange->request_head, sent = exchange->request_body;
    creel__span body = creel__mask(secrets, CREEL__HIDE_IN_MESSAGE, arena, sent);
    creel__buffer out = {0};
    line at = {0};

    if (next_line(&rest, &at)) {
        const char *version = memrchr(at.whole.data, ' ', at.whole.len);
        size_t before = version ? (size_t)(version - at.whole.data) : 0;
        creel__span after = {at.whole.data + before, at.whole.len - before};

        add(&out, creel__mask(secrets, CREEL__HIDE, arena, (creel__span){at.whole.data, before}));
        add(&out,
            creel__ascii_equals(after, " http/2\r\n") ? creel__span_of(" HTTP/1.1\r\n") : after);
    }
    while (next_line(&rest, &at)) {
        creel__span value;

        if (!options->keeps_secrets && options->is_secret_header(at.name))
            value = creel__span_of(" ***");
        else if (body.len != sent.len && creel__ascii_equals(at.name, "content-length"))
            value = creel__span_of(creel__arena_printf(arena, " %zu", body.len));
        else if (creel__ascii_equals(at.name, "host"))
            value = at.value;
        else
            value = creel__mask(secrets, CREEL__HIDE_IN_MESSAGE, arena, at.value);
        add_replacing(&out, &at, at.value, value);
    }
    exchange->request_head = creel__buffer_move_span(&out, arena);
    exchange->request_body = body;
}

static bool differ(creel__span one, creel__span other)
{
    return one.len != other.len || memcmp(one.data, other.data, one.len) != 0;
}

/* A secret cannot be masked inside compressed bytes, so such a body is kept decompressed. */
static bool mask_payload(creel__exchange *exchange, const creel__secrets *secrets)
{
    creel__span body = {exchange->payload.data, exchange->payload.len};
    creel__buffer decoded = {0};
    creel__arena arena = {0};
    const char *error;

    if (!secrets->count || !body.len)
        return false;
    if (exchange->codings)
        creel__decode_start(body, exchange->codings, MOST_SEARCHED_BYTES, &decoded, &error);
    if (decoded.len)
        body = (creel__span){decoded.data, decoded.len};

    creel__span masked = creel__mask(secrets, CREEL__HIDE, &arena, body);
    bool changed = differ(masked, body);

    if (changed) {
        exchange->payload.len = 0;
        add(&exchange->payload, masked);
    }
    creel__arena_clear(&arena);
    creel__buffer_free(&decoded);
    return changed;
}

/* Whether a cookie that the server sets could be a login. */
static bool may_log_in(const creel__exchange *exchange, const creel__secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (!(secrets->list[i].kind & (CREEL__SECRET_FORMER | CREEL__SECRET_UNMARKED)))
            return true;
    }
    return strcmp(exchange->method, "GET") != 0 && strcmp(exchange->method, "HEAD") != 0;
}

static creel__span cookie_value(creel__span cookie)
{
    const char *semicolon = memchr(cookie.data, ';', cookie.len);
    size_t len = semicolon ? (size_t)(semicolon - cookie.data) : cookie.len;
    const char *equals = memchr(cookie.data, '=', len), *start = equals ? equals + 1 : cookie.data;

    return (creel__span){start, (size_t)(cookie.data + len - start)};
}

static bool describes_other_bytes(creel__span name, bool payload_masked)
{
    return creel__ascii_equals(name, "transfer-encoding") ||
           (payload_masked && (creel__ascii_equals(name, "content-length") ||
                               creel__ascii_equals(name, "content-encoding")));
}

creel__edits creel__exchange_edit(creel__exchange *exchange, const creel__archive_options *options)
{
    static const creel__secrets none;
    static const char http2[] = "HTTP/2";
    const creel__secrets *secrets = options->keeps_secrets ? &none : options->secrets;
    bool hides_cookies = !options->keeps_secrets && may_log_in(exchange, secrets);
    creel__span rest = exchange->response_head;
    creel__edits edits = {.was_http2 = strncmp(rest.data, "HTTP/2 ", sizeof http2) == 0,
                          .payload_masked = mask_payload(exchange, secrets)};
    creel__buffer out = {0};
    line at = {0};

    edit_request(exchange, options, secrets);
    if (edits.was_http2) {
        creel__buffer_add_text(&out, "HTTP/1.1");
        rest = (creel__span){rest.data + strlen(http2), rest.len - strlen(http2)};
    }
    if (next_line(&rest, &at))
        add(&out, at.whole);
    while (next_line(&rest, &at)) {
        if (!at.folded && describes_other_bytes(at.name, edits.payload_masked))
            creel__buffer_add_text(&out, RENAMED);
        if (hides_cookies && creel__ascii_equals(at.name, "set-cookie")) {
            add_replacing(&out, &at, cookie_value(at.value), creel__span_of("***"));
            edits.headers_masked = true;
        } else {
            creel__span value = creel__ascii_trim(at.value);
            creel__span masked = creel__mask(secrets, CREEL__HIDE, &exchange->arena, value);

            add_replacing(&out, &at, value, masked);
            edits.headers_masked |= differ(masked, value);
        }
    }
    exchange->response_head = creel__buffer_move_span(&out, &exchange->arena);
    return edits;
}
