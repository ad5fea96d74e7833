/* http_date.c: each token is tried as a time, a day, a month and a year, in that order, and the
 * first of each kind counts. */
#include "http_date.h"

#include <strings.h>
#include <time.h>

typedef struct token {
    const char *at, *end;
} token;

static bool is_delimiter(char c)
{
    return c == '\t' || (c >= ' ' && c <= '/') || (c >= ';' && c <= '@') ||
           (c >= '[' && c <= '`') || (c >= '{' && c <= '~');
}

/* Moves past a run of `least` to `most` digits. */
static bool take_number(token *rest, int least, int most, int *number)
{
    int digits = 0, value = 0;

    for (; rest->at < rest->end && *rest->at >= '0' && *rest->at <= '9'; rest->at++) {
        if (++digits > most)
            return false;
        value = value * 10 + (*rest->at - '0');
    }
    if (digits < least)
        return false;
    *number = value;
    return true;
}

static bool take_colon(token *rest)
{
    return rest->at < rest->end && *rest->at++ == ':';
}

static bool read_number(token word, int least, int most, int *number)
{
    return take_number(&word, least, most, number);
}

static bool read_time(token word, struct tm *date)
{
    return take_number(&word, 1, 2, &date->tm_hour) && take_colon(&word) &&
           take_number(&word, 1, 2, &date->tm_min) && take_colon(&word) &&
           take_number(&word, 1, 2, &date->tm_sec);
}

static bool read_month(token word, int *month)
{
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};

    for (int i = 0; i < 12 && word.end - word.at >= 3; i++) {
        if (strncasecmp(word.at, names[i], 3) == 0) {
            *month = i;
            return true;
        }
    }
    return false;
}

bool creel__http_date(const char *text, size_t len, int64_t *seconds)
{
    const char *end = text + len;
    struct tm date = {0};
    int day = 0, year = 0;
    bool has_time = false, has_day = false, has_month = false, has_year = false;

    while (text < end) {
        token word = {text, text};

        while (word.end < end && !is_delimiter(*word.end))
            word.end++;
        text = word.end + (word.end < end);
        if (!has_time && read_time(word, &date))
            has_time = true;
        else if (!has_day && read_number(word, 1, 2, &day))
            has_day = true;
        else if (!has_month && read_month(word, &date.tm_mon))
            has_month = true;
        else if (!has_year && read_number(word, 2, 4, &year))
            has_year = true;
    }
    if (year < 100)
        year += year < 70 ? 2000 : 1900;
    if (!has_time || !has_day || !has_month || !has_year || year < 1601 || date.tm_hour > 23 ||
        date.tm_min > 59 || date.tm_sec > 59)
        return false;
    date.tm_year = year - 1900;
    date.tm_mday = day;
    *seconds = timegm(&date);
    /* A day that its month lacks has rolled over into another. */
    return date.tm_mday == day;
}
