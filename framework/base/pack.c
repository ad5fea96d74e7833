/* pack.c: values as bytes. Crawl files hold this form, so it never changes.
 *
 * A value is its creel_type in one byte, and then:
 *   boolean, integer  a varint, with the sign moved to the lowest bit
 *   real              the eight bytes of the double, lowest first
 *   text, blob        a varint length and the bytes
 *   list, map         a varint count and the members; in a map each follows its key's length and
 * bytes A varint holds seven bits to a byte, lowest first; the top bit says that more follow. */
#include "base/value.h"

#include <endian.h>

enum {
    MAX_DEPTH = 1024
};

static void add_varint(creel__buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        creel__buffer_add_char(out, (char)(number | 0x80));
    creel__buffer_add_char(out, (char)number);
}

static void add_counted(creel__buffer *out, creel__span bytes)
{
    add_varint(out, bytes.len);
    creel__buffer_add(out, bytes.data, bytes.len);
}

void creel__value_pack(creel__buffer *out, const creel_value *value)
{
    creel_type type = value ? value->type : CREEL_NULL;
    uint64_t bits;

    creel__buffer_add_char(out, (char)type);
    switch (type) {
    case CREEL_NULL:
        break;
    case CREEL_BOOL:
    case CREEL_INT:
        bits = (uint64_t)value->integer << 1;
        add_varint(out, value->integer < 0 ? ~bits : bits);
        break;
    case CREEL_REAL:
        memcpy(&bits, &value->real, sizeof bits);
        bits = htole64(bits);
        creel__buffer_add(out, &bits, sizeof bits);
        break;
    case CREEL_TEXT:
    case CREEL_BLOB:
        add_counted(out, value->bytes);
        break;
    case CREEL_LIST:
    case CREEL_MAP:
        add_varint(out, value->count);
        for (size_t i = 0; i < value->count; i++) {
            if (type == CREEL_MAP)
                add_counted(out, creel__span_of(value->members[i]->key));
            creel__value_pack(out, value->members[i]);
        }
        break;
    }
}

static bool take(creel__span *packed, uint64_t len, creel__span *bytes)
{
    if (len > packed->len)
        return false;
    *bytes = (creel__span){packed->data, len};
    *packed = (creel__span){packed->data + len, packed->len - len};
    return true;
}

static bool take_varint(creel__span *packed, uint64_t *number)
{
    creel__span byte;

    *number = 0;
    for (unsigned shift = 0; shift < 64 && take(packed, 1, &byte); shift += 7) {
        *number |= (uint64_t)(*byte.data & 0x7f) << shift;
        if (!(*byte.data & 0x80))
            return true;
    }
    return false;
}

static bool take_counted(creel__span *packed, creel__span *bytes)
{
    uint64_t len;

    return take_varint(packed, &len) && take(packed, len, bytes);
}

static creel_value *unpack(creel__arena *arena, creel__span *packed, unsigned depth);

static creel_value *unpack_container(creel__arena *arena, creel__span *packed, creel_type type,
                                     unsigned depth)
{
    creel_value *container = creel__container_new(arena, type);
    uint64_t count;

    if (depth == MAX_DEPTH || !take_varint(packed, &count))
        return NULL;
    for (; count; count--) {
        creel__span key = {"", 0};

        if (type == CREEL_MAP && (!take_counted(packed, &key) || memchr(key.data, 0, key.len)))
            return NULL;

        creel_value *member = unpack(arena, packed, depth + 1);
        if (!member)
            return NULL;
        creel__container_add(container, key, member);
    }
    return container;
}

static creel_value *unpack(creel__arena *arena, creel__span *packed, unsigned depth)
{
    creel__span bytes;
    uint64_t bits;

    if (!take(packed, 1, &bytes) || (uint8_t)*bytes.data > CREEL_MAP)
        return NULL;

    creel_value content = {.type = (creel_type)*bytes.data};
    switch (content.type) {
    case CREEL_NULL:
        break;
    case CREEL_BOOL:
    case CREEL_INT:
        if (!take_varint(packed, &bits))
            return NULL;
        content.integer = (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
        break;
    case CREEL_REAL:
        if (!take(packed, sizeof bits, &bytes))
            return NULL;
        memcpy(&bits, bytes.data, sizeof bits);
        bits = le64toh(bits);
        memcpy(&content.real, &bits, sizeof bits);
        break;
    case CREEL_TEXT:
    case CREEL_BLOB:
        if (!take_counted(packed, &content.bytes))
            return NULL;
        break;
    case CREEL_LIST:
    case CREEL_MAP:
        return unpack_container(arena, packed, content.type, depth);
    }
    return creel__value_new(arena, content);
}

creel_value *creel__value_unpack(creel__arena *arena, creel__span *packed)
{
    return unpack(arena, packed, 0);
}
