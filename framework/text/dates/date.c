/* date.c: makes one moment of a date's parts. A date that lacks its day or its year, or that could
 * be two different days, is refused. */
#include "text/date.h"

#include "text/ascii.h"
#include "text/dates/date_parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DIGITS "0123456789"

enum {
    DAY_SECONDS = 24 * 60 * 60,
    BUDDHIST_ERA = 543
};

static const char no_date[] = "holds no whole date";
static const char impossible[] = "is not a day or a time that exists";

typedef struct civil_day {
    int year, month, day;
} civil_day;

static int days_in(int year, int month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + (month + month / 8) % 2;
}

static bool exists(civil_day day)
{
    return day.year >= 1000 && day.year <= 9999 && day.month >= 1 && day.month <= 12 &&
           day.day >= 1 && day.day <= days_in(day.year, day.month);
}

static int64_t midnight_of(civil_day day)
{
    return timegm(
        &(struct tm){.tm_year = day.year - 1900, .tm_mon = day.month - 1, .tm_mday = day.day});
}

static civil_day day_of(int64_t seconds)
{
    struct tm parts = {0};

    gmtime_r(&(time_t){seconds}, &parts);
    return (civil_day){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
}

static const char *finish(int64_t local, int zone_minutes, bool has_clock, creel__date *date)
{
    struct tm parts;

    date->seconds = local - zone_minutes * INT64_C(60);
    date->has_clock = has_clock;
    return gmtime_r(&(time_t){local}, &parts) && parts.tm_year >= 1000 - 1900 &&
                   strftime(date->day, sizeof date->day, "%F", &parts) &&
                   gmtime_r(&(time_t){date->seconds}, &parts) &&
                   strftime(date->iso, sizeof date->iso, "%FT%TZ", &parts) == sizeof date->iso - 1
               ? NULL
               : impossible;
}

/* Eight of each 33 Persian years are leap years. The year 1400 began on 21 March 2021. */
static int persian_days_before(int year)
{
    return 365 * (year - 1) + (8 * year + 21) / 33;
}

static civil_day from_persian(civil_day day)
{
    int in_year = (day.month - 1) * 30 + (day.month > 7 ? 6 : day.month - 1) + day.day - 1;
    int days = persian_days_before(day.year) + in_year;

    if (day.year < 1200 || day.year > 1500 || day.month < 1 || day.month > 12 || day.day < 1 ||
        day.day > 30 + (day.month <= 6) || days >= persian_days_before(day.year + 1))
        return (civil_day){0};
    return day_of(midnight_of((civil_day){2021, 3, 21}) +
                  (int64_t)(days - persian_days_before(1400)) * DAY_SECONDS);
}

/* Gives a day of the common calendar, which need not exist. */
static civil_day in_common_era(civil_day day, bool has_century, const creel__date_parts *parts,
                               const creel__locale *locale)
{
    bool is_thai = parts->has_thai || strcmp(locale->language, "th") == 0;
    bool is_persian = parts->month_name.kind
                          ? parts->month_name.kind == CREEL__PERSIAN_MONTH
                          : strcmp(locale->language, "fa") == 0 && day.year < 1500;

    if (is_persian)
        return from_persian(day);
    if (day.year < 100 && !has_century) /* in Thailand these could be of either era */
        day.year = is_thai ? 0 : day.year + (day.year > 70 ? 1900 : 2000);
    else if (is_thai && day.year >= 2400)
        day.year -= BUDDHIST_ERA;
    else if (!parts->month_name.kind && parts->number_count && parts->numbers[1].before != '-' &&
             (day.year < 1500 || day.year >= 2400))
        day.year = 0; /* of some other calendar */
    return day;
}

/* "0001-01-01" is how programs say that there is no date, and is not in 2001. */
static bool is_year(creel__date_number number)
{
    return number.digits == 2 || (number.digits == 4 && number.value >= 100);
}

/* Three numbers, as in 03/04/2021. */
static const char *order_numbers(const creel__date_parts *parts, const creel__locale *locale,
                                 char chosen_order, civil_day *day)
{
    static const struct {
        char first;
        size_t year, month, day;
    } orders[] = {{'d', 2, 1, 0}, {'m', 2, 0, 1}, {'y', 0, 1, 2}};
    const creel__date_number *numbers = parts->numbers;
    char preferred = chosen_order ? chosen_order : creel__locale_date_order(locale);
    size_t readings = 0;

    if (!numbers[1].before || numbers[1].before != numbers[2].before)
        return no_date;
    for (size_t i = 0; i < CREEL__COUNT(orders); i++) {
        creel__date_number year = numbers[orders[i].year], month = numbers[orders[i].month],
                           in_month = numbers[orders[i].day];
        civil_day read = in_common_era((civil_day){year.value, month.value, in_month.value},
                                       year.digits > 2, parts, locale);

        if (!is_year(year) || month.digits > 2 || in_month.digits > 2 || !exists(read) ||
            (year.digits == 2 && numbers[1].before == ' '))
            continue;
        if (orders[i].first == preferred) {
            *day = read;
            return NULL;
        }
        /* Those who put the year last never put two digits of it first. */
        if (orders[i].first == 'y' && year.digits == 2 && (preferred || numbers[1].before != '-') &&
            (preferred || readings))
            continue;
        readings += !readings || memcmp(day, &read, sizeof read) != 0;
        *day = read;
    }
    if (readings > 1)
        return "may have the day or the month first; set date_order to dmy or mdy";
    return readings ? NULL : impossible;
}

/* The month is known, so the other numbers are the day and the year. */
static const char *place_numbers(const creel__date_parts *parts, const creel__locale *locale,
                                 civil_day *day)
{
    bool has_century = parts->has_century;

    *day = (civil_day){parts->year, parts->month_name.kind ? parts->month_name.value : parts->month,
                       parts->day};
    /* In "March 2019, 12 comments" no number is the day. */
    if (parts->month_name.kind && parts->number_count == 2 && parts->numbers[0].digits == 4 &&
        parts->numbers_before_month != 1)
        return no_date;
    for (size_t i = 0; i < parts->number_count; i++) {
        creel__date_number number = parts->numbers[i];
        bool as_year = number.digits == 4 || day->day != CREEL__UNSET;
        int *field = as_year ? &day->year : &day->day;

        /* "3-5 May" is a range, and "May 3, 5 comments" has no year. */
        if (*field != CREEL__UNSET || (as_year && !is_year(number)) ||
            (as_year && number.digits == 2 &&
             (number.before == '-' || (parts->has_unknown_word && parts->hour == CREEL__UNSET))))
            return no_date;
        *field = number.value;
        has_century |= number.digits == 4;
    }
    if (day->year == CREEL__UNSET || day->month == CREEL__UNSET || day->day == CREEL__UNSET)
        return no_date;
    *day = in_common_era(*day, has_century, parts, locale);
    return exists(*day) ? NULL : impossible;
}

/* Seconds since midnight, or a negative number. */
static int clock_of(const creel__date_parts *parts)
{
    int hour = parts->hour, minute = parts->minute < 0 ? 0 : parts->minute;
    int second = parts->second < 0 ? 0 : parts->second;

    if (hour == CREEL__UNSET)
        return parts->minute == CREEL__UNSET && parts->second == CREEL__UNSET ? 0 : -1;
    if (parts->half_day == CREEL__AT_NIGHT && hour == 12)
        return -1; /* either end of the day */
    if (parts->half_day == CREEL__BEFORE_NOON && hour == 12)
        hour = 0;
    else if (hour < 12 && (parts->half_day == CREEL__AFTER_NOON ||
                           (parts->half_day == CREEL__AT_NIGHT && hour >= 6) ||
                           (parts->half_day == CREEL__AROUND_NOON && hour < 6)))
        hour += 12;
    return hour > 23 || minute > 59 || second > 60 ? -1 : (hour * 60 + minute) * 60 + second;
}

static int64_t sunday_from(civil_day day)
{
    int64_t days = midnight_of(day) / DAY_SECONDS;

    return (days + 6 - (days + 3) % 7) * DAY_SECONDS; /* 1970 began on a Thursday */
}

static bool is_us_summer(int64_t local)
{
    int year = day_of(local).year;
    int64_t clock = local - 2 * INT64_C(3600);

    return clock >= sunday_from(year < 2007 ? (civil_day){year, 4, 1} : (civil_day){year, 3, 8}) &&
           clock < sunday_from(year < 2007 ? (civil_day){year, 10, 25} : (civil_day){year, 11, 1});
}

static const char *finish_day(int64_t midnight, const creel__date_parts *parts, creel__date *date)
{
    int clock = clock_of(parts);
    int summer = parts->follows_us_summer && is_us_summer(midnight + clock) ? 60 : 0;

    return clock < 0 ? impossible
                     : finish(midnight + clock, parts->zone_minutes + summer,
                              parts->hour != CREEL__UNSET, date);
}

static const char *read_relative(const creel__date_parts *parts, int64_t now, creel__date *date)
{
    creel__date_word word = parts->relative;
    int64_t amount = (int64_t)word.value * word.number;
    bool has_clock = parts->hour != CREEL__UNSET;

    /* "Order today" and "Buy now" are no dates. */
    if (word.kind == CREEL__UNCLEAR || (has_clock && word.kind != CREEL__NAMED_DAY) ||
        clock_of(parts) < 0 ||
        (parts->has_unknown_word && !has_clock && (word.kind == CREEL__NAMED_DAY || !amount)))
        return no_date;
    if (!now)
        return "counts from a time that is not known";
    if (word.kind == CREEL__SECONDS_OFF)
        return finish(now + amount, 0, true, date);
    if (word.kind == CREEL__NAMED_DAY)
        return finish_day(midnight_of(day_of(now + parts->zone_minutes * INT64_C(60))) +
                              amount * DAY_SECONDS,
                          parts, date);

    civil_day day = day_of(now);
    int64_t months = day.year * INT64_C(12) + day.month - 1 + amount;

    if (months < 0)
        return impossible;
    day.year = (int)(months / 12);
    day.month = (int)(months % 12) + 1;
    if (day.day > days_in(day.year, day.month))
        day.day = days_in(day.year, day.month);
    return finish(midnight_of(day) + now % DAY_SECONDS, 0, true, date);
}

/* 20190221, or that with the hour and minute and perhaps the second. */
static bool read_compact(int64_t number, creel__date *date)
{
    int64_t digits = number < 100000000       ? number * 1000000
                     : number < 1000000000000 ? number * 100
                                              : number;
    int64_t ymd = digits / 1000000;
    creel__date_parts parts = {.hour = (int)(digits / 10000 % 100),
                               .minute = (int)(digits / 100 % 100),
                               .second = (int)(digits % 100)};

    if (ymd < 19000000 || ymd >= 21000000 || (number >= 100000000 && number < 100000000000))
        return false;

    civil_day day = {(int)(ymd / 10000), (int)(ymd / 100 % 100), (int)(ymd % 100)};
    return exists(day) && clock_of(&parts) >= 0 &&
           !finish(midnight_of(day) + clock_of(&parts), 0, number >= 100000000, date);
}

const char *creel__date_from_number(int64_t number, creel__date *date)
{
    if (number > 0 && read_compact(number, date))
        return NULL;
    /* As seconds these would be after the year 5000, so they are of a finer unit. */
    while (number >= 100000000000)
        number /= 1000;
    return finish(number, 0, true, date);
}

/* Digits alone, perhaps with a fraction; or "@86400", or .NET's "/Date(1550707200000)/". */
static bool read_digits(creel__span text, creel__date *date, const char **problem)
{
    char copy[48];

    if (text.len >= sizeof copy)
        return false;
    snprintf(copy, sizeof copy, "%.*s", (int)text.len, text.data);

    char *past;
    int64_t marked = *copy == '@' ? strtoll(copy + 1, &past, 10) : 0;

    if (*copy == '@' && past > copy + 1 && !*past) {
        *problem = marked == INT64_MAX ? impossible : creel__date_from_number(marked, date);
        return true;
    }

    bool is_wrapped = strncmp(copy, "/Date(", strlen("/Date(")) == 0;
    const char *start = copy + (is_wrapped ? strlen("/Date(") : 0);
    size_t len = strspn(start, DIGITS);
    const char *end = start + len;
    int64_t number = strtoll(start, NULL, 10);

    if (len >= 9 && *end == '.')
        end += 1 + strspn(end + 1, DIGITS);
    if (!len || (*end && !is_wrapped))
        return false;
    if (is_wrapped)
        *problem = finish(number / 1000, 0, true, date);
    else if (read_compact(number, date))
        *problem = NULL;
    else /* other lengths, and times after 2100, are more likely to be phone or order numbers */
        *problem = (len == 9 || len == 10 || len == 12 || len == 13 || len == 16 || len == 19) &&
                           !creel__date_from_number(number, date) && date->seconds < 4102444800
                       ? NULL
                       : no_date;
    return true;
}

const char *creel__date_parse(creel__span text, const creel__conventions *how, creel__date *date)
{
    const char *problem;

    text = creel__ascii_trim(text);
    if (read_digits(text, date, &problem))
        return problem;

    creel__conventions complete = creel__conventions_complete(how);
    creel__locale locale = creel__locale_of(&complete);
    creel__date_parts parts;
    civil_day day = {0};

    if ((problem = creel__date_scan(text, &locale, &parts)))
        return problem;
    if (parts.relative.kind && !parts.number_count && parts.year == CREEL__UNSET &&
        parts.month == CREEL__UNSET && parts.day == CREEL__UNSET)
        return read_relative(&parts, complete.now, date);
    if (parts.number_count == 3 && parts.year == CREEL__UNSET && parts.month == CREEL__UNSET &&
        (!parts.month_name.kind || (parts.numbers[1].before && parts.numbers[2].before))) {
        parts.month_name.kind = CREEL__NO_WORD;
        problem = order_numbers(&parts, &locale, complete.date_order, &day);
    } else {
        problem = place_numbers(&parts, &locale, &day);
    }
    return problem ? problem : finish_day(midnight_of(day), &parts, date);
}

void creel_item_parse_time(creel_item *item, const char *field, const char *text)
{
    creel__conventions how = creel__item_conventions(item);
    creel__date date = {0};
    const char *problem = text ? creel__date_parse(creel__span_of(text), &how, &date) : NULL;
    creel_value iso = {.type = CREEL_TEXT, .bytes = creel__span_of(date.iso)};

    creel__item_set_parsed(item, field, text ? &iso : NULL, text, problem);
}
