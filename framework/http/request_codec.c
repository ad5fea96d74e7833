/* request_codec.c: a queued request's extras as bytes. This is part of the crawl file's format.
 *
 * A byte of flags comes first. Then, each if its flag is set: the headers as names and values that
 * end in NUL, up to an empty name; and the body, meta and overrides as packed values. */
#include "http/request.h"

enum {
    DONT_FILTER = 1,
    FOLLOW_RULES = 2,
    FROM_PUBLIC = 4,
    HAS_HEADERS = 8,
    HAS_BODY = 16,
    HAS_META = 32,
    HAS_OVERRIDES = 64
};

void creel__request_pack(creel__buffer *out, const creel_request *req)
{
    int flags = (req->dont_filter ? DONT_FILTER : 0) | (req->follow_rules ? FOLLOW_RULES : 0) |
                (req->from_public ? FROM_PUBLIC : 0) | (req->headers.count ? HAS_HEADERS : 0) |
                (req->body.data ? HAS_BODY : 0) | (req->meta ? HAS_META : 0) |
                (req->overrides ? HAS_OVERRIDES : 0);

    if (!flags)
        return;
    creel__buffer_add_char(out, (char)flags);
    for (uint32_t i = 0; i < req->headers.count; i++) {
        const creel__header *header = &req->headers.list[i];

        creel__buffer_add(out, header->name, strlen(header->name) + 1);
        creel__buffer_add(out, header->value, strlen(header->value) + 1);
    }
    if (flags & HAS_HEADERS)
        creel__buffer_add_char(out, '\0');
    if (flags & HAS_BODY)
        creel__value_pack(out, &(creel_value){.type = CREEL_BLOB, .bytes = req->body});
    if (flags & HAS_META)
        creel__value_pack(out, req->meta);
    if (flags & HAS_OVERRIDES)
        creel__value_pack(out, req->overrides);
}

static bool read_text(creel__span *packed, creel__span *text)
{
    const char *end = memchr(packed->data, '\0', packed->len);

    if (!end)
        return false;
    *text = (creel__span){packed->data, (size_t)(end - packed->data)};
    *packed = (creel__span){end + 1, packed->len - text->len - 1};
    return true;
}

static bool read_headers(creel_request *req, creel__span *packed)
{
    for (creel__span name, value; read_text(packed, &name);) {
        if (name.len == 0)
            return true;
        if (!read_text(packed, &value))
            break;
        creel__headers_add(&req->headers, req->arena, name, value);
    }
    return false;
}

static bool read_value(creel_request *req, creel__span *packed, creel_type type,
                       creel_value **value)
{
    *value = creel__value_unpack(req->arena, packed);
    return *value && (*value)->type == type;
}

bool creel__request_unpack(creel_request *req, creel__span packed)
{
    creel_value *body = NULL;

    if (packed.len == 0)
        return true;

    int flags = (unsigned char)*packed.data++;
    packed.len--;
    req->dont_filter = flags & DONT_FILTER;
    req->follow_rules = flags & FOLLOW_RULES;
    req->from_public = flags & FROM_PUBLIC;
    if ((flags & HAS_HEADERS && !read_headers(req, &packed)) ||
        (flags & HAS_BODY && !read_value(req, &packed, CREEL_BLOB, &body)) ||
        (flags & HAS_META && !read_value(req, &packed, CREEL_MAP, &req->meta)) ||
        (flags & HAS_OVERRIDES && !read_value(req, &packed, CREEL_MAP, &req->overrides)))
        return false;
    if (body)
        req->body = body->bytes;
    return packed.len == 0;
}
