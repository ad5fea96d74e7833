/* url_host.c: the URL Standard's host parser. Every spelling of a host comes out the same. */
#include "text/charset.h"
#include "text/url_parts.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <unicode/uidna.h>

enum {
    IPV6_PIECES = 8,
    MAX_IDN_BYTES = 4096, /* far past what DNS carries */
    /* Browsers leave hyphens and lengths to DNS. */
    TOLERATED_IDNA_ERRORS = UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG |
                            UIDNA_ERROR_DOMAIN_NAME_TOO_LONG | UIDNA_ERROR_LEADING_HYPHEN |
                            UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4
};

static UIDNA *idna;

/* inet_ntop will not do for writing: it ends some addresses in dotted decimal. */
static bool add_ipv6(creel__buffer *out, creel__span text)
{
    char copy[INET6_ADDRSTRLEN] = "";
    uint16_t pieces[IPV6_PIECES];
    int gap_start = -1, gap_len = 1;

    if (text.len >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.len);
    if (strlen(copy) != text.len || inet_pton(AF_INET6, copy, pieces) != 1)
        return false;
    for (int i = 0, zeros = 0; i < IPV6_PIECES; i++) {
        zeros = pieces[i] ? 0 : zeros + 1;
        if (zeros > gap_len) {
            gap_start = i + 1 - zeros;
            gap_len = zeros;
        }
    }
    creel__buffer_add_char(out, '[');
    for (int i = 0; i < IPV6_PIECES; i++) {
        if (i == gap_start) {
            creel__buffer_add_text(out, i ? ":" : "::");
            i += gap_len - 1;
        } else {
            creel__buffer_printf(out, i < IPV6_PIECES - 1 ? "%x:" : "%x", ntohs(pieces[i]));
        }
    }
    creel__buffer_add_char(out, ']');
    return true;
}

/* Decimal, octal or hexadecimal. Gives -1 for anything else, and 2^32 for anything larger. */
static int64_t ipv4_number(creel__span text)
{
    bool is_hex = creel__ascii_begins(text, "0x");
    int radix = is_hex ? 16 : creel__ascii_begins(text, "0") ? 8 : 10;
    int64_t number = 0;

    for (size_t i = is_hex ? 2 : 0; i < text.len; i++) {
        int digit = creel__ascii_hex(text.data[i]);

        if (digit < 0 || digit >= radix)
            return -1;
        number = number * radix + digit;
        if (number > UINT32_MAX)
            number = (int64_t)UINT32_MAX + 1;
    }
    return text.len ? number : -1;
}

static creel__span without_final_dot(creel__span host)
{
    host.len -= host.len && host.data[host.len - 1] == '.';
    return host;
}

bool creel__url_host_is_numeric(creel__span host)
{
    bool all_digits = true;

    host = without_final_dot(host);

    size_t start = host.len;
    for (; start && host.data[start - 1] != '.'; start--)
        all_digits &= creel__ascii_digit(host.data[start - 1]);
    if (start == host.len || !creel__ascii_digit(host.data[start]))
        return false;
    return all_digits || ipv4_number((creel__span){host.data + start, host.len - start}) >= 0;
}

static bool add_ipv4(creel__buffer *out, creel__span host)
{
    const char *at = host.data, *end = at + without_final_dot(host).len;
    uint32_t address = 0;

    for (int bits_left = 32; bits_left > 0; bits_left -= 8) {
        const char *dot = memchr(at, '.', (size_t)(end - at));
        int64_t number = ipv4_number((creel__span){at, (size_t)((dot ? dot : end) - at)});

        /* The last number fills all the bytes that are left. */
        if (number < 0 || number >> (dot ? 8 : bits_left))
            return false;
        if (!dot) {
            char text[INET_ADDRSTRLEN];

            address = htonl(address | (uint32_t)number);
            creel__buffer_add_text(out, inet_ntop(AF_INET, &address, text, sizeof text));
            return true;
        }
        address |= (uint32_t)number << (bits_left - 8);
        at = dot + 1;
    }
    return false;
}

static void open_idna(void)
{
    UErrorCode status = U_ZERO_ERROR;

    idna = uidna_openUTS46(UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII,
                           &status);
}

static bool convert_to_ascii(creel__buffer *domain)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    UErrorCode status = U_ZERO_ERROR;
    char ascii[MAX_IDN_BYTES];

    pthread_once(&once, open_idna);
    if (!idna || domain->len > MAX_IDN_BYTES)
        return false;

    int32_t len = uidna_nameToASCII_UTF8(idna, domain->data, (int32_t)domain->len, ascii,
                                         sizeof ascii, &info, &status);
    if (U_FAILURE(status) || info.errors & ~(uint32_t)TOLERATED_IDNA_ERRORS)
        return false;
    domain->len = 0;
    creel__buffer_add(domain, ascii, (size_t)len);
    return true;
}

static bool add_domain(creel__buffer *out, creel__buffer *domain)
{
    for (size_t i = 0; i < domain->len; i++)
        domain->data[i] = creel__ascii_lower(domain->data[i]);

    /* An ASCII name stands as it is, even with an "xn--" label that does not decode. */
    bool is_international = !creel__is_ascii((creel__span){domain->data, domain->len});
    if ((is_international && !convert_to_ascii(domain)) || !domain->len)
        return false;
    for (size_t i = 0; i < domain->len; i++) {
        if (!creel__url_allows(domain->data[i], CREEL__IN_HOST))
            return false;
    }

    creel__span ascii = {domain->data, domain->len};
    if (creel__url_host_is_numeric(ascii))
        return add_ipv4(out, ascii);
    creel__buffer_add(out, ascii.data, ascii.len);
    return true;
}

bool creel__url_add_host(creel__buffer *out, creel__span host)
{
    creel__buffer domain = {0};

    if (host.len && host.data[0] == '[')
        return host.data[host.len - 1] == ']' &&
               add_ipv6(out, (creel__span){host.data + 1, host.len - 2});
    creel__url_unescape(&domain, host, false);

    bool valid = add_domain(out, &domain);
    creel__buffer_free(&domain);
    return valid;
}
