#include "text/charset.h"

#include "base/headroom.h"
#include "text/ascii.h"
#include "text/charset_labels.h"

#include <stdio.h>
#include <stdlib.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ustring.h>

enum {
    MAX_LABEL_BYTES = 32,
    MAX_UTF8_PER_BYTE = 3,
    MAX_ICU_BYTES = INT32_MAX / 4 /* ICU counts its output in 32 bits */
};

/* Where ICU's converter of the same name is narrower than the web's, or goes by another name.
 * Browsers read more of GBK and Big5 than they write. */
static const struct converter_names {
    const char *charset, *reader, *writer;
} converter_names[] = {
    {"GBK", "gb18030", "GBK"},
    {"Big5", "Big5-HKSCS", "Big5"},
    {"EUC-KR", "windows-949", "windows-949"},
    {"ISO-8859-8-I", "ISO-8859-8", "ISO-8859-8"},
};

static int compare_label(const void *label, const void *row)
{
    return strcmp(label, ((const struct charset_label *)row)->label);
}

const char *creel__charset_for_label(creel__span label)
{
    char lower[MAX_LABEL_BYTES] = "";

    label = creel__ascii_trim(label);
    if (label.len >= sizeof lower)
        return NULL;
    for (size_t i = 0; i < label.len; i++)
        lower[i] = creel__ascii_lower(label.data[i]);

    const struct charset_label *row = bsearch(lower, charset_labels, CREEL__COUNT(charset_labels),
                                              sizeof *charset_labels, compare_label);
    return row && strlen(lower) == label.len ? row->name : NULL;
}

const char *creel__charset_of_bom(creel__span bytes)
{
    if (creel__ascii_begins(bytes, "\xef\xbb\xbf"))
        return "UTF-8";
    if (creel__ascii_begins(bytes, "\xfe\xff"))
        return "UTF-16BE";
    return creel__ascii_begins(bytes, "\xff\xfe") ? "UTF-16LE" : NULL;
}

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && creel__ascii_space(*at))
        at++;
    return at;
}

const char *creel__charset_of_parameter(creel__span text, const char *name)
{
    if (!text.len)
        return NULL;
    for (const char *at = text.data, *end = at + text.len; at < end; at++) {
        if (!creel__ascii_begins((creel__span){at, (size_t)(end - at)}, name))
            continue;

        const char *start = skip_spaces(at + strlen(name), end), *stop;
        if (start == end || *start != '=')
            continue;
        start = skip_spaces(start + 1, end);
        if (start < end && (*start == '"' || *start == '\'')) {
            stop = memchr(start + 1, *start, (size_t)(end - start - 1));
            start++;
        } else {
            /* A comma joins the values of a header that was sent twice. */
            for (stop = start; stop < end && !creel__ascii_space(*stop) && !strchr(";,", *stop);)
                stop++;
        }
        return stop ? creel__charset_for_label((creel__span){start, (size_t)(stop - start)}) : NULL;
    }
    return NULL;
}

const char *creel__charset_of_content_type(creel__span content_type)
{
    return creel__charset_of_parameter(content_type, "charset");
}

/* Any `charset` that creel__charset_for_label gave opens, unless ICU's data is missing. */
static UConverter *open_converter(const char *charset, bool for_writing)
{
    UErrorCode status = U_ZERO_ERROR;

    for (size_t i = 0; i < CREEL__COUNT(converter_names); i++) {
        const struct converter_names *names = &converter_names[i];

        if (strcmp(charset, names->charset) == 0)
            return ucnv_open(for_writing ? names->writer : names->reader, &status);
    }
    return ucnv_open(charset, &status);
}

static void replace_bad_bytes(const void *damaged, UConverterToUnicodeArgs *args, const char *bytes,
                              int32_t len, UConverterCallbackReason reason, UErrorCode *status)
{
    if (reason > UCNV_IRREGULAR)
        return;
    *(bool *)damaged = true;
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(args, u"\ufffd", 1, 0, status);
}

static creel__span convert(creel__arena *arena, creel__span bytes, const char *charset,
                           bool *damaged)
{
    UConverter *converter = bytes.len <= MAX_ICU_BYTES ? open_converter(charset, false) : NULL;
    UErrorCode status = U_ZERO_ERROR;

    /* The standard's "replacement" charset ends here too: it stands for ones not safe to read. */
    if (!converter) {
        *damaged = true;
        return creel__span_of("\xef\xbf\xbd");
    }

    size_t room = bytes.len * MAX_UTF8_PER_BYTE;
    char *text = creel__malloc(room + 1);
    ucnv_setToUCallBack(converter, replace_bad_bytes, damaged, NULL, NULL, &status);
    size_t len = (size_t)ucnv_toAlgorithmic(UCNV_UTF8, converter, text, (int32_t)room, bytes.data,
                                            (int32_t)bytes.len, &status);
    ucnv_close(converter);
    if (U_FAILURE(status)) {
        *damaged = true;
        len = 0;
    }
    text = creel__realloc(text, len + 1);
    text[len] = '\0';
    creel__arena_defer(arena, free, text);
    return (creel__span){text, len};
}

/* The charsets that are read but never written. */
static bool is_read_only(const char *charset)
{
    return strncmp(charset, "UTF-16", 6) == 0 || strcmp(charset, "replacement") == 0;
}

bool creel__charset_keeps_ascii(const char *charset)
{
    return !is_read_only(charset) && strcmp(charset, "ISO-2022-JP") != 0;
}

creel__span creel__charset_decode(creel__arena *arena, creel__span bytes, const char *charset,
                                  bool *damaged)
{
    const char *marked = creel__charset_of_bom(bytes);
    bool is_utf8 = !charset || strcmp(charset, "UTF-8") == 0, unwanted;

    charset = is_utf8 ? "UTF-8" : charset;
    damaged = damaged ? damaged : &unwanted;
    *damaged = false;
    if (marked && strcmp(marked, charset) == 0) {
        size_t mark_len = is_utf8 ? 3 : 2;

        bytes = (creel__span){bytes.data + mark_len, bytes.len - mark_len};
    }
    if (!bytes.len)
        return creel__span_of("");
    if (is_utf8 ? creel__is_utf8(bytes)
                : creel__is_ascii(bytes) && creel__charset_keeps_ascii(charset))
        return bytes;
    if (!creel__may_take(bytes.len * MAX_UTF8_PER_BYTE, "its text"))
        return creel__span_of("");
    return convert(arena, bytes, charset, damaged);
}

static void write_reference(const void *in_query, UConverterFromUnicodeArgs *args,
                            const UChar *units, int32_t len, UChar32 code_point,
                            UConverterCallbackReason reason, UErrorCode *status)
{
    char ascii[24];
    UChar reference[sizeof ascii];
    const UChar *next = reference;

    if (reason > UCNV_IRREGULAR)
        return;

    int count = snprintf(ascii, sizeof ascii, *(const bool *)in_query ? "%%26%%23%d%%3B" : "&#%d;",
                         (int)code_point);
    u_uastrncpy(reference, ascii, count);
    *status = U_ZERO_ERROR;
    ucnv_cbFromUWriteUChars(args, &next, reference + count, 0, status);
}

static void encode(creel__buffer *out, creel__span text, const char *charset, bool in_query)
{
    bool converts = charset && strcmp(charset, "UTF-8") != 0 && !is_read_only(charset) &&
                    text.len <= MAX_ICU_BYTES / 8 && !creel__is_ascii(text);
    UConverter *converter = converts ? open_converter(charset, true) : NULL;
    UErrorCode status = U_ZERO_ERROR;

    if (!converter) {
        creel__buffer_add(out, text.data, text.len);
        return;
    }
    ucnv_setFromUCallBack(converter, write_reference, &in_query, NULL, NULL, &status);

    /* With too little room, ICU says how much it needs. */
    int32_t len = (int32_t)text.len;
    do {
        status = U_ZERO_ERROR;
        len = ucnv_fromAlgorithmic(converter, UCNV_UTF8, creel__buffer_reserve(out, (size_t)len),
                                   len + 1, text.data, (int32_t)text.len, &status);
    } while (status == U_BUFFER_OVERFLOW_ERROR || status == U_STRING_NOT_TERMINATED_WARNING);
    if (U_SUCCESS(status))
        out->len += (size_t)len;
    ucnv_close(converter);
}

void creel__charset_encode(creel__buffer *out, creel__span text, const char *charset)
{
    encode(out, text, charset, false);
}

void creel__charset_encode_query(creel__buffer *out, creel__span text, const char *charset)
{
    encode(out, text, charset, true);
}
