/* date_scan.c: takes a date's text apart. Words that mean nothing are passed over, but every
 * number must find a place, so that two dates or a range are never read as one. */
#include "text/dates/date_parts.h"

#include "text/ascii.h"

#include <creel/text.h>

#include <stdio.h>
#include <stdlib.h>

#define DIGITS "0123456789"

static const char too_much[] = "holds more than one date, or numbers that are no part of one";
static const char unknown_zone[] = "has a time zone that is unknown or has several meanings";

/* A name with several meanings has a row for each place, and then one for everywhere else. */
static const struct zone {
    const char *names;
    int minutes;
    const char *places; /* languages and countries */
} zones[] = {
    {"cst", 480, "zh cn tw"},
    {"pst", 480, "fil ph"},
    {"bst", 360, "bn bd"},
    {"ast", 180, "ar sa qa kw"},
    {"ist", 330, "in hi ta te mr bn"},
    {"ist", 60, "ie"},
    {"ist", 120, "he il"},
    {"gst", 240, "ae ar om"},
    {"gmt utc ut z wet", 0, NULL},
    {"bst cet met mez mewt west wat fwt", 60, NULL},
    {"cest mest mesz eet sast cat fst", 120, NULL},
    {"eest msk мск eat trt tsi idt", 180, NULL},
    {"pkt", 300, NULL},
    {"wib ict", 420, NULL},
    {"sgt hkt awst wita myt pht cct", 480, NULL},
    {"jst kst wit", 540, NULL},
    {"acst", 570, NULL},
    {"acdt", 630, NULL},
    {"aest", 600, NULL},
    {"aedt eadt", 660, NULL},
    {"nzst nzt idle", 720, NULL},
    {"nzdt", 780, NULL},
    {"adt brt art", -180, NULL},
    {"ast edt", -240, NULL},
    {"est cdt et eastern", -300, NULL},
    {"cst mdt ct central", -360, NULL},
    {"mst pdt mt mountain", -420, NULL},
    {"pst akdt ydt pt pacific", -480, NULL},
    {"akst hdt yst", -540, NULL},
    {"hst ahst", -600, NULL},
    {"idlw", -720, NULL},
};

typedef struct scanner {
    creel__span original;
    const creel__locale *locale;
    creel__date_parts *parts;
    const char *start, *at;
    const char *number_end, *clock_end; /* of the last of each, or NULL */
    const char *unknown_end;            /* of the last word that means nothing */
    const char *problem;
    int month_rank;
    bool has_two_months;
} scanner;

static void set(scanner *in, int *field, int value)
{
    if (*field != CREEL__UNSET)
        in->problem = too_much;
    *field = value;
}

static int take_digits(const char **at, size_t count)
{
    int value = 0;

    while (count--)
        value = value * 10 + *(*at)++ - '0';
    return value;
}

static bool has_whole_date(const creel__date_parts *parts)
{
    return parts->relative.kind == CREEL__NAMED_DAY ||
           parts->number_count + (parts->year != CREEL__UNSET) + (parts->day != CREEL__UNSET) +
                   (parts->month != CREEL__UNSET || parts->month_name.kind) >=
               3;
}

static bool continues_number(const char *at)
{
    return *at && strchr("./-", *at) && creel__ascii_digit(at[1]);
}

/* "+08", "+0800", "-5:30" and the like. */
static bool take_offset(scanner *in, const char *at)
{
    at += *at == ' ';
    if ((*at != '+' && *at != '-') || !creel__ascii_digit(at[1]))
        return false;

    int sign = *at++ == '-' ? -1 : 1, minutes = 0;
    size_t len = strspn(at, DIGITS);
    if (len > 4)
        return false;

    int hours = take_digits(&at, len > 2 ? len - 2 : len);
    at += len <= 2 && *at == ':';
    if (strspn(at, DIGITS) == 2)
        minutes = take_digits(&at, 2);
    if (hours > 14 || minutes > 59 || continues_number(at))
        return false;
    in->parts->zone_minutes = sign * (hours * 60 + minutes);
    in->parts->has_zone = true;
    in->at = at;
    if (in->clock_end)
        in->clock_end = at;
    return true;
}

static bool is_half_day_at(const scanner *in, const char *at)
{
    at += *at == ' ';

    creel__date_word word = creel__date_word_at(at, in->locale->language);
    /* "5 de mayo" has no time, though "de" is Hungarian for "am". */
    return !creel__ascii_digit(*at) &&
           (word.kind == CREEL__HALF_DAY || word.kind == CREEL__NAMED_HOUR) && !word.is_foreign;
}

/* "9:39", "09:39:21.5", "14h30", "14.30 Uhr" and "3pm". */
static bool take_clock(scanner *in)
{
    creel__date_parts *parts = in->parts;
    const char *at = in->at;
    size_t len = strspn(at, DIGITS);
    bool follows_t = at - in->start >= 2 && at[-1] == 't' && creel__ascii_digit(at[-2]);
    bool is_compact = follows_t && (len == 4 || len == 6);

    if (len > 2 && !is_compact)
        return false;

    int hour = take_digits(&at, is_compact ? 2 : len), minute = 0, second = CREEL__UNSET;
    size_t gap = strncmp(at, " h ", 3) == 0 ? 3 : *at && strchr(":.h", *at);
    char mark = *at;

    if (is_compact) {
        minute = take_digits(&at, 2);
        second = len == 6 ? take_digits(&at, 2) : 0;
    } else if (gap &&
               (strspn(at + gap, DIGITS) == 2 || (mark == ':' && strspn(at + 1, DIGITS) == 1))) {
        at += gap;
        minute = take_digits(&at, strspn(at, DIGITS));
        if (mark == '.' && !has_whole_date(parts) &&
            (continues_number(at) ||
             (in->number_end && in->number_end + 1 == in->at && in->at[-1] == '.') ||
             !is_half_day_at(in, at)))
            return false;
        len = *at == mark ? strspn(at + 1, DIGITS) : 0;
        if (len == 1 || len == 2) {
            at++;
            second = take_digits(&at, len);
        }
    } else if (continues_number(at) || (*at == 't' && creel__ascii_digit(at[1])) ||
               (!*at && !follows_t)) {
        return false;
    } else if (*at && !(is_half_day_at(in, at) &&
                        (has_whole_date(parts) || *at != ' ' || !parts->number_count))) {
        return false;
    }
    if (second != CREEL__UNSET && (*at == '.' || *at == ',') && creel__ascii_digit(at[1]))
        at += 1 + strspn(at + 1, DIGITS);
    set(in, &parts->hour, hour);
    parts->minute = minute;
    parts->second = second;
    in->clock_end = in->at = at;
    /* "10:00-11:00" is a range. */
    if (follows_t || second != CREEL__UNSET || *at != '-' || strspn(at + 1, DIGITS) == 4)
        take_offset(in, at);
    return true;
}

/* A number after a date may count something else, as in "5 min read". It ends at `end`. */
static bool is_count(const scanner *in, const char *end)
{
    bool is_word;

    if (*end++ != ' ' || in->at[-1] != ' ' || in->at[-2] == '-')
        return false;
    creel__date_skip(end, &is_word);

    creel__date_word word = creel__date_word_at(end, in->locale->language);
    return is_word && (!word.kind || word.is_weekday);
}

static void take_number(scanner *in)
{
    creel__date_parts *parts = in->parts;
    size_t len = strspn(in->at, DIGITS);
    const char *gap = in->number_end;
    char before = 0;

    if (has_whole_date(parts) && !parts->relative.kind && len < 4 && is_count(in, in->at + len)) {
        in->at += len;
        return;
    }
    if (len == 8 && !parts->number_count) {
        parts->has_century = true;
        set(in, &parts->year, take_digits(&in->at, 4));
        set(in, &parts->month, take_digits(&in->at, 2));
        set(in, &parts->day, take_digits(&in->at, 2));
        return;
    }
    if (len > 4 || parts->number_count == CREEL__MAX_DATE_NUMBERS) {
        in->problem = too_much;
        return;
    }
    if (gap && gap + strspn(gap, " ./-") == in->at)
        before = gap[*gap == ' ' && gap + 1 < in->at];
    parts->numbers[parts->number_count++] =
        (creel__date_number){.value = take_digits(&in->at, len), .digits = len, .before = before};
    in->number_end = in->at;
}

static bool is_in_capitals(const scanner *in, const char *word)
{
    char upper[16];
    size_t len = 0;

    for (; word[len]; len++)
        upper[len] = (char)(creel__ascii_letter(word[len]) ? word[len] & ~0x20 : word[len]);
    return memmem(in->original.data, in->original.len, upper, len) != NULL;
}

static const struct zone *zone_named(const char *name, const creel__locale *locale)
{
    for (const struct zone *zone = zones; zone < zones + CREEL__COUNT(zones); zone++)
        if (creel__is_listed(zone->names, name) &&
            (!zone->places || creel__is_listed(zone->places, locale->language) ||
             creel__is_listed(zone->places, locale->region) ||
             creel__is_listed(zone->places, locale->country)))
            return zone;
    return NULL;
}

/* A zone's name counts after the time of day, or in capitals after the date. */
static bool take_zone(scanner *in, const char *end)
{
    static const char military[] = "mlkihgfedcbaznopqrstuvwxy"; /* RFC 822's, from -12 to +12 */
    creel__date_parts *parts = in->parts;
    size_t len = (size_t)(end - in->at);
    char name[16];

    if (!(in->clock_end || (len > 2 && has_whole_date(parts))) || parts->has_zone ||
        len >= sizeof name)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)len, in->at);

    bool is_next = in->clock_end && in->clock_end + strspn(in->clock_end, " ,([") == in->at;
    bool is_capitals = is_in_capitals(in, name);
    bool is_us_region = creel__is_listed("eastern central mountain pacific", name);
    /* "Eastern European Time" is another zone. */
    const struct zone *zone =
        is_us_region && creel_regex_test(end, "^ (?!time|standard|daylight)\\pL")
            ? NULL
            : zone_named(name, in->locale);

    if (!in->clock_end && (!zone || (zone->minutes && *end && !creel__ascii_digit(end[1]))))
        return false;
    if (zone && (is_capitals || (is_next && !creel__is_listed("et met est art", name)) ||
                 (is_next && !*end))) {
        parts->zone_minutes = zone->minutes;
        parts->follows_us_summer = (is_us_region || creel__is_listed("et ct mt pt", name)) &&
                                   strncmp(end, " standard", strlen(" standard")) != 0;
        parts->has_zone = true;
        in->at = end;
        if (!zone->minutes)
            take_offset(in, end);
        return true;
    }
    if (len == 1 && is_capitals && is_next && !*end && parts->second != CREEL__UNSET &&
        strchr(military, *name)) {
        parts->zone_minutes = (int)(strchr(military, *name) - military - 12) * 60;
        parts->has_zone = true;
        in->at = end;
        return true;
    }
    if ((is_next && is_capitals && len >= 3 && len <= 5 && name[len - 1] == 't' &&
         !creel__is_listed("oct okt sept sat", name)) ||
        strcmp(name, "time") == 0 ||
        (*end == '/' && creel__is_listed("europe america asia africa australia", name)))
        in->problem = unknown_zone;
    return false;
}

/* "Mar" may be a Tuesday and "set" no September, so the likeliest month is kept. */
static void offer_month(scanner *in, creel__date_word word)
{
    int rank = 1 + !word.is_weekday + 2 * !word.is_foreign;
    bool is_by_number = (in->number_end && in->at - in->number_end <= 8) ||
                        creel__ascii_digit(word.end[strspn(word.end, " ,/-")]);

    if (!is_by_number)
        return;
    if (word.is_weekday && in->at == in->start)
        rank = 0;
    if (in->parts->month_name.kind && rank == in->month_rank) {
        in->has_two_months = true;
    } else if (!in->parts->month_name.kind || rank > in->month_rank) {
        in->parts->month_name = word;
        in->parts->numbers_before_month = in->parts->number_count;
        in->month_rank = rank;
        in->has_two_months = false;
    }
}

static void take_half_day(scanner *in, creel__date_word word)
{
    const char *next = word.end + (*word.end == ' ');
    char after = next[strspn(next, DIGITS)];
    bool is_latin = creel__ascii_letter(*in->at), is_arabic = (*in->at & 0xfe) == 0xd8;
    /* Hungarian's "du" and Swedish's "em" are everyday words elsewhere. */
    bool follows_clock = in->clock_end && in->at - in->clock_end <= 1 &&
                         !(is_latin && word.is_foreign && *next && *next != ',');
    bool leads_clock = !in->clock_end && creel__ascii_digit(*next) && !is_arabic &&
                       (!is_latin || ((after == ':' || after & 0x80) &&
                                      (!word.is_foreign || !*in->locale->language)));

    /* In "10:30 am 3. Mai" it means "on"; no half of the day changes that hour but 12. */
    if (follows_clock && creel__ascii_digit(*next) && strcmp(in->locale->language, "de") == 0)
        return;
    if ((follows_clock || leads_clock) && word.value)
        in->parts->half_day = (creel__half_day)word.value;
    if (follows_clock) {
        in->clock_end = word.end;
        if (!in->parts->has_zone && *word.end != '-')
            take_offset(in, word.end);
    }
}

static void take_word(scanner *in, creel__date_word word)
{
    creel__date_parts *parts = in->parts;
    const char *start = in->at;

    switch (word.kind) {
    case CREEL__MONTH_NAME:
    case CREEL__PERSIAN_MONTH:
        offer_month(in, word);
        break;
    case CREEL__YEAR_NUMBER:
        parts->has_century = strspn(start + strcspn(start, DIGITS), DIGITS) > 2;
        set(in, &parts->year, word.value + word.number);
        break;
    case CREEL__MONTH_NUMBER:
        set(in, &parts->month, word.number);
        break;
    case CREEL__DAY_NUMBER:
        set(in, &parts->day, word.number);
        break;
    case CREEL__HOUR_NUMBER:
        set(in, &parts->hour, word.number);
        in->clock_end = word.end;
        if (strncmp(word.end, "半", strlen("半")) == 0)
            parts->minute = 30;
        break;
    case CREEL__MINUTE_NUMBER:
    case CREEL__SECOND_NUMBER:
        set(in, word.kind == CREEL__MINUTE_NUMBER ? &parts->minute : &parts->second, word.number);
        in->clock_end = word.end;
        break;
    case CREEL__HALF_DAY:
        take_half_day(in, word);
        break;
    case CREEL__NAMED_HOUR:
        if (parts->hour == CREEL__UNSET && !word.is_foreign)
            parts->hour = word.value;
        in->clock_end = word.end;
        break;
    case CREEL__NAMED_DAY:
    case CREEL__SECONDS_OFF:
    case CREEL__MONTHS_OFF:
        /* In "twenty one days ago" the unknown word is part of the number. */
        if (parts->relative.kind ||
            (word.kind != CREEL__NAMED_DAY && in->unknown_end && start - in->unknown_end <= 1 &&
             strcspn(start, DIGITS) >= (size_t)(word.end - start)))
            word.kind = CREEL__UNCLEAR;
        parts->relative = word;
        break;
    case CREEL__UNCLEAR:
        parts->has_unknown_word = true;
        break;
    default:
        break;
    }
    if (in->at == start)
        in->at = word.end;
}

static void take_next(scanner *in)
{
    bool is_digit = creel__ascii_digit(*in->at), is_word;
    const char *end = creel__date_skip(in->at, &is_word);

    if (!is_digit && !is_word) {
        /* What stands before a colon is a label. */
        in->parts->has_unknown_word &= *in->at != ':';
        in->at = end;
        return;
    }
    if (is_word && take_zone(in, end))
        return;

    /* Dates that are all digits and marks, such as ISO 8601's, need no words to be loaded. */
    if (*in->at == 't' && end == in->at + 1 && creel__ascii_digit(*end)) {
        /* Vietnamese numbers its weekdays from "T2". */
        in->at = end + (in->at == in->start && !creel__ascii_digit(end[1]));
        return;
    }

    const char *after = in->at + strspn(in->at, DIGITS);
    creel__date_word word = {0};

    if (!is_digit ||
        (*after && !strchr(":./-", *after) && !(*after == 't' && creel__ascii_digit(after[1]))))
        word = creel__date_word_at(in->at, in->locale->language);
    if (word.kind)
        take_word(in, word);
    else if (is_digit && !take_clock(in))
        take_number(in);
    else if (is_word) {
        in->parts->has_unknown_word = true;
        in->unknown_end = in->at = end;
    }
}

const char *creel__date_scan(creel__span text, const creel__locale *locale,
                             creel__date_parts *parts)
{
    char folded[CREEL__MAX_DATE_BYTES];
    scanner in = {
        .original = text, .locale = locale, .parts = parts, .start = folded, .at = folded};

    *parts = (creel__date_parts){.year = CREEL__UNSET,
                                 .month = CREEL__UNSET,
                                 .day = CREEL__UNSET,
                                 .hour = CREEL__UNSET,
                                 .minute = CREEL__UNSET,
                                 .second = CREEL__UNSET};
    if (!creel__date_fold(text, folded))
        return "is too long for a date";
    parts->has_thai = strstr(folded, "\xe0\xb8") != NULL;
    while (*in.at && !in.problem)
        take_next(&in);
    if (!in.problem && !parts->has_zone && parts->hour != CREEL__UNSET) {
        bool in_beijing = strstr(folded, "北京时间"), in_tokyo = strstr(folded, "日本時間");

        parts->zone_minutes = in_beijing ? 480 : in_tokyo ? 540 : 0;
    }
    return in.problem ? in.problem : in.has_two_months ? too_much : NULL;
}
