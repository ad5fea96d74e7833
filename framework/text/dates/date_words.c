/* date_words.c: ICU's names of months and days and its phrases such as "# hours ago", with those
 * that pages use and ICU lacks.
 *
 * The data is read as plain resources when the first date in words is met. ICU's formatting
 * library is not linked, since loading it would slow every start. */
#include "text/dates/date_words.h"

#include "text/ascii.h"
#include "text/conventions.h"

#include <creel/text.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

enum {
    BUCKETS = 1024,
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

static const char *const locales[] = {
    "en", "en_GB", "es",    "de",      "ja", "fr", "pt", "pt_PT", "ru", "it", "nl", "pl",      "tr",
    "zh", "fa",    "vi",    "zh_Hant", "id", "cs", "ko", "uk",    "hu", "ar", "sv", "ar_SY",   "ro",
    "el", "da",    "fi",    "ar_DZ",   "he", "sk", "th", "bg",    "hr", "sr", "no", "sr_Latn", "lt",
    "sl", "ca",    "ar_MA", "de_AT",   "et", "lv", "hi", "bn",    "ms", "ur", "ta", "fil"};

typedef struct phrase {
    struct phrase *next;
    uint64_t locales; /* as bits */
    creel__date_word_kind kind;
    int value;
    char text[]; /* folded, with no spaces */
} phrase;

static const struct {
    creel__date_word_kind kind;
    int value;
    const char *phrases;
} extras[] = {
    {CREEL__FILLER, 0,
     "asked|answered|reviewed|active|joined|uploaded|posted|published|updated|modified|edited|"
     "added|created|last|on|at|"
     "of|the|st|nd|rd|th|er|about|thứ #|"
     ""
     "de|del|le|el|am|um|à|às|a las|alle|om|в|о|publié|publicado|pubblicato|veröffentlicht|"
     "aktualisiert|опубликовано|обновлено|tues|thur|thurs"},
    {CREEL__MONTH_NAME, 1, "জানুয়ারি"},
    {CREEL__MONTH_NAME, 2, "febr|pebruari|фев|ফেব্রুয়ারি"},
    {CREEL__MONTH_NAME, 3, "mrz|maerz"},
    {CREEL__MONTH_NAME, 7, "juill"},
    {CREEL__MONTH_NAME, 8, "agt|ags"},
    {CREEL__MONTH_NAME, 9, "sept|setiembre|сен|सितम्बर"},
    {CREEL__MONTH_NAME, 10, "अक्टूबर|अक्टू"},
    {CREEL__MONTH_NAME, 11, "ноя|nopember|नवम्बर"},
    {CREEL__MONTH_NAME, 12, "दिसम्बर"},
    {CREEL__YEAR_NUMBER, 0, "#年|#년|năm #"},
    {CREEL__YEAR_NUMBER, 2018, "令和#年|令和元年"},
    {CREEL__YEAR_NUMBER, 1988, "平成#年|平成元年"},
    {CREEL__YEAR_NUMBER, 1925, "昭和#年"},
    {CREEL__YEAR_NUMBER, 1911, "民國#年|民国#年"},
    {CREEL__MONTH_NUMBER, 0, "#月|#월|tháng #|thg #"},
    {CREEL__DAY_NUMBER, 0, "#日|#号|#號|#일"},
    {CREEL__HOUR_NUMBER, 0, "#時|#时|#点|#點|#시|# giờ|# นาฬิกา"},
    {CREEL__MINUTE_NUMBER, 0, "#分|#분|# phút|# นาที"},
    {CREEL__SECOND_NUMBER, 0, "#秒|#초|# วินาที"},
    {CREEL__HALF_DAY, CREEL__WHOLE_DAY, "uhr|uur|h|hs|hrs|horas|heures|น|बजे"},
    {CREEL__HALF_DAY, CREEL__BEFORE_NOON,
     "凌晨|早上|清晨|새벽|утра|صباحا|सुबह|সকাল|pagi|sáng|in the morning|de la mañana|da manhã|du "
     "matin"},
    {CREEL__HALF_DAY, CREEL__AFTER_NOON,
     "p|বিকাল|সন্ধ্যা|傍晚|저녁|вечера|дня|مساء|शाम|chiều|in the afternoon|in the evening|de la "
     "tarde|da tarde|"
     "du soir|de l'après-midi|nachmittags|abends"},
    {CREEL__HALF_DAY, CREEL__AT_NIGHT,
     "晚上|夜|밤|ночи|रात|রাত|malam|tối|at night|de la noche|da noite"},
    {CREEL__HALF_DAY, CREEL__AROUND_NOON, "中午|दोपहर|দুপুর"},
    {CREEL__NAMED_HOUR, 12, "noon|midday|midi"},
    {CREEL__NAMED_DAY, -2, "day before yesterday"},
    {CREEL__NAMED_DAY, -1, "أمس|昨日"},
    {CREEL__NAMED_DAY, 0, "今日|本日"},
    {CREEL__SECONDS_OFF, 0,
     "just now|moments ago|a moment ago|a few seconds ago|seconds ago|刚刚|剛剛|たった今|방금|"
     "방금 전|только что|щойно|gerade eben|à l'instant|ahora mismo|agora mesmo|az önce|baru saja"},
    {CREEL__SECONDS_OFF, -1, "#s ago|# secs ago"},
    {CREEL__SECONDS_OFF, -MINUTE, "#m ago|# mins ago|semenit lalu|semenit yang lalu|#分鐘前"},
    {CREEL__SECONDS_OFF, -HOUR / 2, "half an hour ago|半小时前|полчаса назад"},
    {CREEL__SECONDS_OFF, -HOUR,
     "#h ago|# hrs ago|sejam lalu|sejam yang lalu|한 시간 전|# ঘণ্টা আগে|#个小时前"},
    {CREEL__SECONDS_OFF, -DAY, "#d ago|sehari yang lalu|하루 전|# dager siden|for # dager siden"},
    {CREEL__SECONDS_OFF, -7 * DAY, "#w ago|# wks ago"},
    {CREEL__MONTHS_OFF, -1, "# mos ago|sebulan yang lalu|한 달 전|#ヶ月前|#カ月前|#달 전"},
    {CREEL__MONTHS_OFF, -12, "#y ago|# yrs ago|منذ عام|منذ # عام|منذ # أعوام"},
};

/* The numbers in "an hour ago" and "two days ago", from 1. */
static const char *const number_words[] = {
    "a an one einem einer un un' une una uno um uma een en et ett bir egy يك mot एक এক",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten"};

static creel__arena memory;
static phrase *buckets[BUCKETS];

static UChar32 take_char(const char **at)
{
    size_t len = 0;
    UChar32 c;

    U8_NEXT((const uint8_t *)*at, len, strnlen(*at, 4), c);
    *at += len;
    return c;
}

static UChar32 char_at(const char *at)
{
    return *at ? take_char(&at) : 0;
}

static bool is_letter(UChar32 c)
{
    return c > 0 && (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_M_MASK));
}

/* Thai and the scripts of East Asia put no space between words. */
static bool is_spaced_letter(UChar32 c)
{
    return is_letter(c) && !(c >= 0xe00 && c < 0xe80) && !(c >= 0x1100 && c < 0x1200) && c < 0x2e80;
}

static UChar32 fold_char(UChar32 c)
{
    if ((c >= 0x300 && c <= 0x36f) || (c >= 0x64b && c <= 0x655) || c == 0x93c || c == 0x970)
        return 0; /* accents, and Arabic and Indic marks that writers leave out */
    if (u_isdigit(c))
        return '0' + u_charDigitValue(c);
    if (u_isUWhiteSpace(c) || !c)
        return ' ';
    if (u_hasBinaryProperty(c, UCHAR_DASH))
        return '-';
    return c == u'ı' ? 'i' : c == u'’' ? '\'' : c == u'ی' ? u'ي' : c == u'ک' ? u'ك' : c;
}

bool creel__date_fold(creel__span text, char folded[CREEL__MAX_DATE_BYTES])
{
    UChar wide[CREEL__MAX_DATE_BYTES], lower[CREEL__MAX_DATE_BYTES];
    UErrorCode status = U_ZERO_ERROR;
    int32_t len = 0, used = 0;
    UChar32 last = ' ';

    if (text.len >= CREEL__MAX_DATE_BYTES)
        return false;
    u_strFromUTF8WithSub(wide, CREEL__COUNT(wide), &len, text.data, (int32_t)text.len, 0xfffd, NULL,
                         &status);
    len = unorm2_normalize(unorm2_getNFKCCasefoldInstance(&status), wide, len, lower,
                           CREEL__COUNT(lower), &status);
    len = unorm2_normalize(unorm2_getNFDInstance(&status), lower, len, wide, CREEL__COUNT(wide),
                           &status);
    for (int32_t at = 0; U_SUCCESS(status) && at < len;) {
        UChar32 c;

        U16_NEXT(wide, at, len, c);
        if (!(c = fold_char(c)) || (c == '.' && is_letter(last)) || (c == ' ' && last == ' '))
            continue;
        if (used + U8_MAX_LENGTH >= CREEL__MAX_DATE_BYTES)
            return false;
        U8_APPEND_UNSAFE(folded, used, c);
        last = c;
    }
    folded[used - (used && last == ' ')] = '\0';
    return U_SUCCESS(status);
}

/* Phrases are filed under their first character that is not part of a number. */
static phrase **bucket_of(const char *text)
{
    return &buckets[(uint32_t)char_at(text + strspn(text, "#0123456789 ")) % BUCKETS];
}

static void add_phrase(creel__span text, creel__date_word_kind kind, int value, uint64_t in_locales)
{
    char folded[CREEL__MAX_DATE_BYTES], *to = folded;

    if (!creel__date_fold(text, folded))
        return;
    for (const char *at = folded; *at; at++) {
        if (strncmp(at, "{0}", 3) == 0) {
            *to++ = '#';
            at += 2;
        } else if (*at != ' ') {
            *to++ = *at;
        }
    }
    *to = '\0';
    if (!*folded || strpbrk(folded, "0123456789+") || *folded == '-')
        return;

    phrase **bucket = bucket_of(folded), *entry = *bucket;
    while (entry &&
           (entry->kind != kind || entry->value != value || strcmp(entry->text, folded) != 0))
        entry = entry->next;
    if (!entry) {
        entry = creel__arena_alloc(&memory, sizeof *entry + (size_t)(to - folded) + 1);
        *entry = (phrase){.next = *bucket, .kind = kind, .value = value};
        memcpy(entry->text, folded, (size_t)(to - folded) + 1);
        *bucket = entry;
    }
    entry->locales |= in_locales;
}

/* NULL if the locale lacks it. */
static UResourceBundle *open_path(const UResourceBundle *locale, const char *path)
{
    UErrorCode status = U_ZERO_ERROR;
    UResourceBundle *found = NULL;

    for (const char *at = path; *at && U_SUCCESS(status); at += *at == '/') {
        char key[32];

        at += snprintf(key, sizeof key, "%.*s", (int)strcspn(at, "/"), at);

        UResourceBundle *inner = ures_getByKey(found ? found : locale, key, NULL, &status);
        ures_close(found);
        found = inner;
    }
    if (U_SUCCESS(status))
        return found;
    ures_close(found);
    return NULL;
}

static void add_variants(const char *text, creel__date_word_kind kind, int value, uint64_t bit)
{
    /* How ICU begins and ends a phrase, and what pages write in those places. */
    static const char *const variants[][4] = {{"قبل ", "", "منذ ", ""},
                                              {"há ", "", "faz ", ""},
                                              {"há ", "", "", " atrás"},
                                              {"hace ", "", "", " atrás"},
                                              {"for ", "", "", ""},
                                              {"acum ", "", "", " în urmă"},
                                              {"πριν από ", "", "", " πριν"},
                                              {"πριν από ", "", "πριν ", ""},
                                              {"", " پیش", "", " قبل"},
                                              {"", " yang lalu", "", " lalu"},
                                              {"", " trước", "cách đây ", ""},
                                              {"", "ที่ผ่านมา", "", "ที่แล้ว"},
                                              {"", " ({0})", "", ""}};
    char other[CREEL__MAX_DATE_BYTES];

    add_phrase(creel__span_of(text), kind, value, bit);
    for (size_t i = 0; i < CREEL__COUNT(variants); i++) {
        const char *const *variant = variants[i];

        if (!creel_text_starts_with(text, variant[0]) || !creel_text_ends_with(text, variant[1]))
            continue;
        snprintf(other, sizeof other, "%s%.*s%s", variant[2],
                 (int)(strlen(text) - strlen(variant[0]) - strlen(variant[1])),
                 text + strlen(variant[0]), variant[3]);
        add_phrase(creel__span_of(other), kind, value, bit);
    }
    /* Hebrew joins "in" to a month. */
    if (kind == CREEL__MONTH_NAME && u_charDirection(char_at(text)) == U_RIGHT_TO_LEFT) {
        snprintf(other, sizeof other, "ב%s", text);
        add_phrase(creel__span_of(other), kind, value, bit);
    }
}

/* `plural` is the class of numbers that the phrase is for. Arabic and Hebrew say "two days" in one
 * word, and many languages leave out the number 1. */
static void add_counted(char *text, const char *plural, creel__date_word_kind kind, int value,
                        uint64_t bit)
{
    /* Newer data repeats the number after such a word, in brackets. */
    if (strcmp(plural, "two") == 0 && creel_text_ends_with(text, " ({0})"))
        text[strlen(text) - strlen(" ({0})")] = '\0';

    char *number = strstr(text, "{0}");

    add_variants(text, kind, !number && strcmp(plural, "two") == 0 ? 2 * value : value, bit);
    if (number && value < 0 && strcmp(plural, "one") == 0) {
        memset(number, ' ', strlen("{0}"));
        add_variants(text, kind, value, bit);
    }
}

/* Adds the strings of an array or a table. The value rises by `step` from one to the next. */
static void add_strings(const UResourceBundle *locale, const char *path, creel__date_word_kind kind,
                        int value, int step, uint64_t bit)
{
    UResourceBundle *list = open_path(locale, path), *member = NULL;

    for (int32_t i = 0; list && i < ures_getSize(list); i++, value += step) {
        UErrorCode status = U_ZERO_ERROR;
        char text[CREEL__MAX_DATE_BYTES];
        int32_t len = sizeof text;

        member = ures_getByIndex(list, i, member, &status);
        ures_getUTF8String(member, text, &len, true, &status);
        if (U_FAILURE(status) || len == sizeof text)
            continue;
        if (kind == CREEL__NAMED_DAY)
            add_variants(text, kind, (int)strtol(ures_getKey(member), NULL, 10), bit);
        else if (kind == CREEL__SECONDS_OFF || kind == CREEL__MONTHS_OFF)
            add_counted(text, ures_getKey(member), kind, value, bit);
        else
            add_variants(text, kind, value, bit);
    }
    ures_close(member);
    ures_close(list);
}

static void add_locale(const char *name, uint64_t bit)
{
    static const char *const forms[] = {"format/wide", "format/abbreviated", "stand-alone/wide",
                                        "stand-alone/abbreviated"};
    static const char *const widths[] = {"", "-short"};
    static const struct {
        const char *name;
        int seconds, months;
    } units[] = {{"second", 1, 0},     {"minute", MINUTE, 0}, {"hour", HOUR, 0}, {"day", DAY, 0},
                 {"week", 7 * DAY, 0}, {"month", 0, 1},       {"year", 0, 12}};
    UErrorCode status = U_ZERO_ERROR;
    UResourceBundle *locale = ures_open(NULL, name, &status);
    char path[96];

    for (size_t i = 0; i < CREEL__COUNT(forms); i++) {
        snprintf(path, sizeof path, "calendar/gregorian/monthNames/%s", forms[i]);
        add_strings(locale, path, CREEL__MONTH_NAME, 1, 1, bit);
        snprintf(path, sizeof path, "calendar/gregorian/dayNames/%s", forms[i]);
        add_strings(locale, path, CREEL__FILLER, 1, 0, bit);
    }
    if (strcmp(name, "fa") == 0)
        add_strings(locale, "calendar/persian/monthNames/format/wide", CREEL__PERSIAN_MONTH, 1, 1,
                    bit);
    add_strings(locale, "calendar/gregorian/AmPmMarkers", CREEL__HALF_DAY, CREEL__BEFORE_NOON, 1,
                bit);
    add_strings(locale, "calendar/gregorian/AmPmMarkersAbbr", CREEL__HALF_DAY, CREEL__BEFORE_NOON,
                1, bit);
    add_strings(locale, "fields/day/relative", CREEL__NAMED_DAY, 0, 0, bit);
    add_strings(locale, "fields/second/relative", CREEL__SECONDS_OFF, 0, 0, bit);
    for (size_t i = 0; i < CREEL__COUNT(units) * CREEL__COUNT(widths) * 2; i++) {
        size_t unit = i / 4;
        int sign = i % 2 ? 1 : -1;

        snprintf(path, sizeof path, "fields/%s%s/relativeTime/%s", units[unit].name,
                 widths[i / 2 % 2], sign > 0 ? "future" : "past");
        add_strings(locale, path, units[unit].months ? CREEL__MONTHS_OFF : CREEL__SECONDS_OFF,
                    sign * (units[unit].seconds + units[unit].months), 0, bit);
    }
    ures_close(locale);
}

static void load(void)
{
    for (size_t i = 0; i < CREEL__COUNT(locales); i++)
        add_locale(locales[i], UINT64_C(1) << i);
    for (size_t i = 0; i < CREEL__COUNT(extras); i++) {
        for (const char *at = extras[i].phrases; *at; at += *at == '|') {
            size_t len = strcspn(at, "|");

            add_phrase((creel__span){at, len}, extras[i].kind, extras[i].value, UINT64_MAX);
            at += len;
        }
    }
}

static const char *take_number(const char *at, int *number)
{
    size_t len = strspn(at, "0123456789");
    char word[12];

    if (len) {
        *number = len > 6 ? 0 : (int)strtol(at, NULL, 10);
        return len > 6 ? NULL : at + len;
    }
    len = strcspn(at, " '");
    len += at[len] == '\'';
    if (len >= sizeof word)
        return NULL;
    memcpy(word, at, len);
    word[len] = '\0';
    for (size_t i = 0; i < CREEL__COUNT(number_words); i++) {
        if (creel__is_listed(number_words[i], word)) {
            *number = (int)i + 1;
            return at + len;
        }
    }
    return NULL;
}

/* Where `text` ends in what begins at `at`, whose spaces do not count; or NULL. */
static const char *match(const char *at, const char *text, int *number)
{
    UChar32 last = 0;

    *number = 1;
    while (*text && at) {
        at += *at == ' ';
        if (*text == '#') {
            at = take_number(at, number);
            last = (unsigned char)*text++;
        } else if (*at != *text || (last = take_char(&text)) != take_char(&at)) {
            return NULL;
        }
    }
    return at && is_spaced_letter(last) && is_spaced_letter(char_at(at)) ? NULL : at;
}

/* English counts as every page's language, but gives way to the page's own. */
static int nearness(const phrase *entry, const char *language)
{
    size_t len = strlen(language);

    for (size_t i = 0; len && i < CREEL__COUNT(locales); i++)
        if (entry->locales >> i & 1 && strncmp(locales[i], language, len) == 0 &&
            !creel__ascii_letter(locales[i][len]))
            return 2;
    return (int)(entry->locales & 1);
}

static void search(const phrase *entry, const char *at, const char *language,
                   creel__date_word *best, int *best_rank)
{
    for (; entry; entry = entry->next) {
        int number;
        const char *end = match(at, entry->text, &number);

        if (!end || end < best->end)
            continue;

        bool is_longer = end > best->end;
        bool is_weekday =
            (!is_longer && best->is_weekday) || (entry->kind == CREEL__FILLER && entry->value);
        int near = nearness(entry, language);
        int rank = entry->kind == CREEL__FILLER ? 0 : 1 + near;

        if (is_longer || rank > *best_rank) {
            *best = (creel__date_word){entry->kind, entry->value, number, false, !near, end};
            *best_rank = rank;
        } else if (rank && rank == *best_rank &&
                   (entry->kind != best->kind || entry->value != best->value)) {
            best->kind = CREEL__UNCLEAR;
        }
        best->is_weekday = is_weekday;
    }
}

creel__date_word creel__date_word_at(const char *at, const char *language)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    creel__date_word best = {.end = at};
    int rank = 0, number;
    const char *after_article = creel__ascii_digit(*at) ? NULL : take_number(at, &number);

    pthread_once(&once, load);
    search(*bucket_of(at), at, language, &best, &rank);
    if (after_article)
        search(*bucket_of(after_article), at, language, &best, &rank);
    return best;
}

const char *creel__date_skip(const char *at, bool *is_word)
{
    UChar32 first = take_char(&at);

    *is_word = is_letter(first);
    while (is_spaced_letter(first) && is_spaced_letter(char_at(at)))
        take_char(&at);
    return at;
}
