/* journal_codec.c: journal entries as bytes; journal.h gives the layout. */
#include "storage/file/journal.h"

/* In the four bytes that count an item's claims. */
static const uint32_t auxiliary_bit = UINT32_C(1) << 31;

static void add_number(creel__buffer *out, uint64_t number, size_t size)
{
    number = htole64(number);
    creel__buffer_add(out, &number, size);
}

static void add_fingerprint(creel__buffer *out, creel__fingerprint fingerprint)
{
    add_number(out, fingerprint.low, 8);
    add_number(out, fingerprint.high, 8);
}

static void add_child(creel__buffer *out, const creel__queued *child)
{
    const creel__span texts[] = {creel__span_of(child->host), creel__span_of(child->url),
                                 creel__span_of(child->method), creel__span_of(child->callback),
                                 creel__span_of(child->errback)};
    size_t len = 4 + 4 + child->packed.len;

    for (size_t i = 0; i < CREEL__COUNT(texts); i++)
        len += texts[i].len + 1;
    add_fingerprint(out, child->fingerprint);
    add_number(out, len, 4);
    add_number(out, (uint32_t)child->priority, 4);
    add_number(out, child->depth, 4);
    for (size_t i = 0; i < CREEL__COUNT(texts); i++)
        creel__buffer_add(out, texts[i].data, texts[i].len + 1);
    creel__buffer_add(out, child->packed.data, child->packed.len);
}

void creel__entry_write(creel__buffer *out, const creel__outcome *outcome)
{
    const creel__queued *request = &outcome->request;

    add_number(out, request->id ? outcome->state : CREEL__ROOT_ENTRY, 1);
    add_fingerprint(out, request->fingerprint);
    add_fingerprint(out, outcome->claims_url ? outcome->claim : (creel__fingerprint){0});
    add_number(out, request->attempts, 4);
    add_number(out, (uint64_t)request->due_ms, 8);
    add_number(out, outcome->children.count, 4);
    for (size_t i = 0; i < outcome->children.count; i++)
        add_child(out, &outcome->children.list[i]);
}

/* The caller has checked that there are enough bytes. */
static uint64_t take_number(creel__span *bytes, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, bytes->data, size);
    *bytes = (creel__span){bytes->data + size, bytes->len - size};
    return le64toh(number);
}

static creel__fingerprint take_fingerprint(creel__span *bytes)
{
    uint64_t low = take_number(bytes, 8);

    return (creel__fingerprint){low, take_number(bytes, 8)};
}

bool creel__child_read(creel__span *children, creel__fingerprint *fingerprint, creel__span *request)
{
    if (children->len < 16 + 4)
        return false;
    *fingerprint = take_fingerprint(children);

    size_t len = take_number(children, 4);
    if (len > children->len)
        return false;
    *request = (creel__span){children->data, len};
    *children = (creel__span){children->data + len, children->len - len};
    return true;
}

bool creel__queued_read(creel__span bytes, creel__queued *request)
{
    const char **texts[] = {&request->host, &request->url, &request->method, &request->callback,
                            &request->errback};

    if (bytes.len < 4 + 4)
        return false;
    request->priority = (int32_t)take_number(&bytes, 4);
    request->depth = (uint32_t)take_number(&bytes, 4);
    for (size_t i = 0; i < CREEL__COUNT(texts); i++) {
        size_t len = strnlen(bytes.data, bytes.len);

        if (len == bytes.len)
            return false;
        *texts[i] = bytes.data;
        bytes = (creel__span){bytes.data + len + 1, bytes.len - len - 1};
    }
    if (!*request->errback)
        request->errback = NULL;
    request->packed = bytes.len ? bytes : (creel__span){0};
    return true;
}

bool creel__entry_read(creel__span bytes, creel__journal_entry *entry)
{
    if (bytes.len < 1 + 16 + 16 + 4 + 8 + 4)
        return false;
    entry->kind = (int)take_number(&bytes, 1);
    entry->fingerprint = take_fingerprint(&bytes);
    entry->claim = take_fingerprint(&bytes);
    entry->claims_url = entry->claim.low || entry->claim.high;
    entry->attempts = (uint32_t)take_number(&bytes, 4);
    entry->due_ms = (int64_t)take_number(&bytes, 8);

    uint64_t count = take_number(&bytes, 4);
    creel__queued child;
    creel__span request;

    /* All of it is checked here: a script that stops halfway would leave Redis inconsistent. */
    for (entry->children = bytes; count; count--) {
        if (!creel__child_read(&bytes, &child.fingerprint, &request) ||
            !creel__queued_read(request, &child))
            return false;
    }
    return entry->kind <= CREEL__ROOT_ENTRY && !bytes.len;
}

void creel__item_pack(creel__buffer *out, const creel_item *item)
{
    add_number(out, item->claim_count | (item->auxiliary ? auxiliary_bit : 0), 4);
    for (size_t i = 0; i < item->claim_count; i++)
        add_fingerprint(out, item->claims[i]);
    creel__value_pack(out, &(creel_value){.type = CREEL_TEXT, .bytes = creel__span_of(item->type)});
    creel__value_pack(out, &item->fields);
}

creel_item *creel__item_unpack(creel__arena *arena, creel__span *packed)
{
    if (packed->len < 4)
        return NULL;

    size_t head = take_number(packed, 4), count = head & ~auxiliary_bit;
    if (count > packed->len / 16)
        return NULL;

    creel__fingerprint *claims = count ? creel__arena_alloc(arena, count * sizeof *claims) : NULL;
    for (size_t i = 0; i < count; i++)
        claims[i] = take_fingerprint(packed);

    const creel_value *type = creel__value_unpack(arena, packed);
    const creel_value *fields = type ? creel__value_unpack(arena, packed) : NULL;
    if (!fields || type->type != CREEL_TEXT || fields->type != CREEL_MAP)
        return NULL;

    creel_item *item = creel__item_new(arena, type->bytes.data);
    item->fields = *fields;
    item->claims = claims;
    item->claim_count = count;
    item->auxiliary = head & auxiliary_bit;
    return item;
}

int64_t creel__roots_digest(int64_t digest, creel__fingerprint fingerprint)
{
    /* 40 bits, which survive Lua's 14 digits. */
    return (int64_t)(((uint64_t)digest + fingerprint.low) & 0xffffffffff);
}
