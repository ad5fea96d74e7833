/* currency.c: a sign counts anywhere in the text. A code or a word counts only beside a digit or
 * alone, since "ALL", "TRY" and "Ft" are other things too. */
#include "text/currency.h"

#include "text/ascii.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

static const char codes[] =
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP "
    "BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP "
    "GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS "
    "KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR "
    "MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF "
    "SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS "
    "UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW";

#define DOLLARS "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BSD FJD NAD"

/* A name in lower case matches any case. One that ends with "*" may take an ending, and "_" is a
 * space. */
static const struct {
    const char *candidates, *names;
} currencies[] = {
    {DOLLARS, "$ ＄ dollar dollars"},
    {"USD", "us$ us_$ us_dollar* u$s u$d $us usd 美元 米ドル 달러 долл*"},
    {"EUR", "€ eur euro euros eura euroa евро євро ευρώ 欧元 ユーロ 유로 يورو"},
    {"GBP EGP", "£ ￡"},
    {"GBP", "gbp 英镑"},
    {"JPY CNY", "¥ ￥"},
    {"JPY", "円 jp¥ yen 日元 日圓"},
    {"CNY TWD HKD", "元"},
    {"CNY", "cn¥ rmb yuan 人民币"},
    {"KRW", "₩ ￦ 원"},
    {"CAD", "ca$ ca_$ can$ cdn$ cad$ $ca"},
    {"CAD NIO", "c$ c_$"},
    {"AUD", "a$ au$ au_$ aud$ $au"},
    {"NZD", "nz$ nz_$"},
    {"SGD", "s$ sg$ sg_$"},
    {"HKD", "hk$ hk_$ 港元 港幣 港币"},
    {"TWD", "nt$ nt_$ NTD 新台幣"},
    {"MXN", "mx$ mx_$ mex$"},
    {"ARS", "ar$"},
    {"CLP", "cl$ clp$"},
    {"COP", "col$ cop$"},
    {"UYU", "$u"},
    {"DOP", "rd$"},
    {"JMD", "J$"},
    {"TTD", "TT$"},
    {"NAD", "N$"},
    {"BRL", "r$ r_$ reais"},
    {"MXN ARS CLP COP UYU DOP PHP", "peso pesos"},
    {"PEN", "S/ soles"},
    {"PYG", "₲ Gs"},
    {"CRC", "₡"},
    {"CHF", "chf sfr franken"},
    {"CHF XOF XAF", "Fr"},
    {"XOF XAF", "fcfa CFA"},
    {"SEK NOK DKK ISK", "kr kronor kroner"},
    {"DKK", "dkk dkr"},
    {"PLN", "zł Zł ZŁ zl pln złot*"},
    {"CZK", "kč KČ kc czk korun"},
    {"HUF", "Ft forint*"},
    {"RON MDL", "lei"},
    {"BGN", "лв лева"},
    {"RSD", "дин* din rsd"},
    {"MKD", "ден"},
    {"HRK", "kn"},
    {"RUB", "₽ RUR rub"},
    {"RUB BYN", "руб рубл* р"},
    {"UAH", "₴ грн грив*"},
    {"KZT", "₸ тг тенге"},
    {"UZS", "сум so'm soʻm"},
    {"GEL", "₾ ლარი"},
    {"AMD", "֏ դր*"},
    {"AZN", "₼"},
    {"TRY", "₺ tl"},
    {"ILS", "₪ NIS ש\"ח ש״ח"},
    {"INR", "₹ inr रुपये रुपए"},
    {"INR PKR LKR NPR MUR", "rs ₨ रु rupee rupees"},
    {"BDT", "৳ Tk টাকা"},
    {"IDR", "rp rupiah"},
    {"MYR", "RM"},
    {"PHP", "₱ Php"},
    {"THB", "฿ บาท baht"},
    {"VND", "₫ đ Đ vnđ VNĐ vnd đồng"},
    {"KHR", "៛"},
    {"LAK", "₭"},
    {"MNT", "₮"},
    {"NGN", "₦"},
    {"GHS", "₵ gh₵"},
    {"KES", "ksh"},
    {"ZAR", "R"},
    {"EGP", "e£ ج.م جنيه"},
    {"SAR", "ر.س"},
    {"QAR", "ر.ق"},
    {"OMR", "ر.ع"},
    {"SAR QAR OMR YER IRR", "ريال ریال ﷼"},
    {"AED", "د.إ"},
    {"MAD", "د.م"},
    {"AED MAD", "درهم dh dhs"},
    {"KWD", "KD د.ك"},
    {"BHD", "BD د.ب"},
    {"JOD", "JD د.أ"},
    {"TND", "DT د.ت"},
    {"DZD", "د.ج دج"},
    {"KWD BHD JOD TND DZD IQD LYD", "دينار"},
};

/* Where a language with no region is at home. */
static const char homes[] = "ja:jp zh:cn sv:se da:dk no:no nb:no nn:no is:is ro:ro ru:ru be:by "
                            "hi:in ur:pk ne:np si:lk fa:ir de:ch fil:ph tl:ph";

typedef struct mention {
    const char *candidates;
    char code[4]; /* holds the candidates, if the text has a code */
    size_t len;
} mention;

static UChar32 char_at(creel__span text, size_t at)
{
    UChar32 c = 0;

    if (at < text.len)
        U8_NEXT((const uint8_t *)text.data, at, text.len, c);
    return c;
}

static UChar32 char_before(creel__span text, size_t end)
{
    size_t at = end;

    while (at && U8_IS_TRAIL(text.data[--at]))
        continue;

    UChar32 c = end ? char_at(text, at) : 0;
    return c > 0 && at + U8_LENGTH(c) == end ? c : 0;
}

/* Thai and the scripts of East Asia put no space between words. */
static bool is_spaced_letter(UChar32 c)
{
    return c > 0 && u_isalpha(c) && !(c >= 0xe00 && c < 0xe80) && c < 0x2e80;
}

static bool is_filler(UChar32 c)
{
    return c > 0 && (u_isUWhiteSpace(c) || u_charType(c) == U_FORMAT_CHAR ||
                     u_charType(c) == U_CURRENCY_SYMBOL || u_hasBinaryProperty(c, UCHAR_DASH) ||
                     (c < 0x80 && strchr(".,:()", c)));
}

static bool is_beside_digit_or_alone(creel__span text, size_t start, size_t end)
{
    while (is_filler(char_before(text, start)))
        start -= U8_LENGTH(char_before(text, start));
    while (is_filler(char_at(text, end)))
        end += U8_LENGTH(char_at(text, end));
    return (!start && end == text.len) || u_isdigit(char_before(text, start)) ||
           u_isdigit(char_at(text, end));
}

/* The length of `name` at `at`, or 0. */
static size_t match_name(creel__span text, size_t at, creel__span name)
{
    bool takes_ending = name.data[name.len - 1] == '*', has_sign = false;
    size_t end = at;

    name.len -= takes_ending;
    for (size_t i = 0; i < name.len;) {
        UChar32 wanted = char_at(name, i), found = char_at(text, end);

        if (wanted == '_')
            wanted = ' ';
        if (found <= 0 || (found != wanted && u_tolower(found) != wanted))
            return 0;
        has_sign |= u_charType(wanted) == U_CURRENCY_SYMBOL;
        i += U8_LENGTH(wanted);
        end += U8_LENGTH(found);
    }
    while (takes_ending && is_spaced_letter(char_at(text, end)))
        end += U8_LENGTH(char_at(text, end));
    if ((is_spaced_letter(char_at(name, 0)) && is_spaced_letter(char_before(text, at))) ||
        (is_spaced_letter(char_before(text, end)) && is_spaced_letter(char_at(text, end))))
        return 0;
    return has_sign || is_beside_digit_or_alone(text, at, end) ? end - at : 0;
}

static mention mention_at(creel__span text, size_t at)
{
    mention found = {0};
    UChar32 first = char_at(text, at);

    if (first <= 0 || !(u_isalpha(first) || u_charType(first) == U_CURRENCY_SYMBOL) ||
        (is_spaced_letter(first) && is_spaced_letter(char_before(text, at))))
        return found;
    if (at + 3 <= text.len) {
        memcpy(found.code, text.data + at, 3);
        if (strlen(found.code) == 3 && !strchr(found.code, ' ') &&
            creel__is_listed(codes, found.code))
            found.len = match_name(text, at, creel__span_of(found.code));
    }
    for (size_t i = 0; i < CREEL__COUNT(currencies); i++) {
        for (const char *name = currencies[i].names; *name; name += *name == ' ') {
            size_t name_len = strcspn(name, " ");
            size_t len = match_name(text, at, (creel__span){name, name_len});

            if (len > found.len)
                found = (mention){.candidates = currencies[i].candidates, .len = len};
            name += name_len;
        }
    }
    return found;
}

/* Later mentions narrow earlier ones, as in "$5 CAD". Empty if they disagree. */
const char *creel__currency_candidates(creel__span text, char code[4])
{
    const char *candidates = NULL;

    for (size_t at = 0; at < text.len;) {
        mention found = mention_at(text, at);
        const char *named = found.candidates ? found.candidates : found.code;

        /* Unknown letters before "$", as in "BZ$", name some other dollar. */
        if (!candidates && text.data[at] == '$' && u_isupper(char_before(text, at)))
            return NULL;
        at += found.len ? found.len : 1;
        if (!found.len || (candidates && strstr(named, candidates)))
            continue;
        if (candidates && !strstr(candidates, named))
            return "";
        candidates = found.candidates ? found.candidates : memcpy(code, found.code, 4);
    }
    return candidates;
}

/* A currency's code begins with its country's. */
static const char *candidate_in(const char *candidates, const char *country)
{
    for (const char *at = candidates; *country && *at; at += at[3] ? 4 : 3)
        if (strncasecmp(at, country, 2) == 0)
            return at;
    return NULL;
}

static const char *home_of(const char *language)
{
    size_t len = strlen(language);

    for (const char *at = homes; len && at; at = strchr(at, ' ')) {
        at += *at == ' ';
        if (strncmp(at, language, len) == 0 && at[len] == ':')
            return at + len + 1;
    }
    return "";
}

/* "12.990" and "5,50" are not how dollars of the United States are written. */
static bool has_decimal_comma(creel__span text)
{
    for (size_t at = 0; at < text.len; at++) {
        size_t digits = 0;

        while (at + digits + 1 < text.len && creel__ascii_digit(text.data[at + digits + 1]))
            digits++;
        if ((text.data[at] == '.' && digits == 3) || (text.data[at] == ',' && digits == 2))
            return true;
        at += digits;
    }
    return false;
}

static const char *choose(const char *candidates, creel__span text, const creel__conventions *how)
{
    creel__conventions complete = creel__conventions_complete(how);
    creel__locale locale = creel__locale_of(&complete);
    const char *chosen;

    if ((chosen = candidate_in(candidates, locale.country)) ||
        (chosen = candidate_in(candidates, locale.region)))
        return chosen;
    if (complete.language && strcasestr(complete.language, "hant"))
        return candidate_in(candidates, "tw");
    if ((chosen = candidate_in(candidates, home_of(locale.language))))
        return chosen;
    /* Abroad, a bare sign means the best known of its currencies; but Spanish has many pesos,
     * and French has Canada. */
    if (strcmp(candidates, DOLLARS) == 0) {
        bool is_unclear = *locale.language ? creel__is_listed("es fr zh", locale.language)
                                           : has_decimal_comma(text);
        return is_unclear ? NULL : candidates;
    }
    return strstr("GBP EGP, RUB BYN, RON MDL, CAD NIO", candidates) ? candidates : NULL;
}

const char *creel__currency_parse(creel__span text, const creel__conventions *how, char code[4])
{
    const char *chosen = creel__currency_candidates(text, code);

    if (!chosen)
        return "names no currency";
    if (!*chosen)
        return "names more than one currency";
    if (chosen[3] && !(chosen = choose(chosen, text, how)))
        return "has a sign that several currencies share, and the page names none of their "
               "countries";
    memmove(code, chosen, 3);
    code[3] = '\0';
    return NULL;
}

void creel_item_parse_currency(creel_item *item, const char *field, const char *text)
{
    creel__conventions how = creel__item_conventions(item);
    char code[4] = "";
    const char *problem = text ? creel__currency_parse(creel__span_of(text), &how, code) : NULL;
    creel_value value = {.type = CREEL_TEXT, .bytes = creel__span_of(code)};

    creel__item_set_parsed(item, field, text ? &value : NULL, text, problem);
}
