#include "text/date.h"

#include "text/ascii.h"

#include <stdlib.h>

static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
static const char *const months[] = {"jan", "feb", "mar", "apr", "may", "jun",
                                     "jul", "aug", "sep", "oct", "nov", "dec"};
static const struct {
    char name[5];
    int hours;
} zones[] = {
    {"adt", -3},  {"ahst", -10}, {"ast", -4}, {"bst", 1},   {"cat", -10}, {"cct", 8},  {"cdt", -5},
    {"cest", 2},  {"cet", 1},    {"cst", -6}, {"eadt", 11}, {"east", 10}, {"edt", -4}, {"eet", 2},
    {"est", -5},  {"fst", 2},    {"fwt", 1},  {"gmt", 0},   {"gst", 10},  {"hdt", -9}, {"hst", -10},
    {"idle", 12}, {"idlw", -12}, {"jst", 9},  {"mdt", -6},  {"mest", 2},  {"mesz", 2}, {"met", 1},
    {"mewt", 1},  {"mst", -7},   {"nt", -11}, {"nzdt", 13}, {"nzst", 12}, {"nzt", 12}, {"pdt", -7},
    {"pst", -8},  {"ut", 0},     {"utc", 0},  {"wadt", 8},  {"wast", 7},  {"wat", -1}, {"wet", 0},
    {"ydt", -8},  {"yst", -9},
};

/* A field is negative until it has been read. */
typedef struct date {
    long year, month, day, second_of_day;
    bool has_zone;
    long zone_minutes;
} date;

static bool set_zone(date *found, long minutes)
{
    if (found->has_zone)
        return false;
    found->zone_minutes = minutes;
    return found->has_zone = true;
}

static bool take_word(date *found, creel__span word)
{
    static const char military[] = "mlkihgfedcbaznopqrstuvwxy"; /* RFC 822's, from -12 to +12 */
    const char *letter = word.len == 1 ? strchr(military, creel__ascii_lower(*word.data)) : NULL;
    const char *after = word.data + word.len;
    /* In "GMT+0200" the offset is the zone. */
    bool offset_follows = (*after == '+' || *after == '-') && strspn(after + 1, "0123456789") == 4;

    for (size_t i = 0; i < CREEL__COUNT(weekdays); i++)
        if (creel__ascii_equals(word, weekdays[i]) ||
            (word.len == 3 && strncasecmp(word.data, weekdays[i], 3) == 0))
            return true;
    for (size_t i = 0; i < CREEL__COUNT(months) && found->month < 0; i++)
        if (creel__ascii_equals(word, months[i])) {
            found->month = (long)i;
            return true;
        }
    for (size_t i = 0; i < CREEL__COUNT(zones); i++)
        if (creel__ascii_equals(word, zones[i].name))
            return (offset_follows && !zones[i].hours) || set_zone(found, zones[i].hours * 60L);
    return letter && set_zone(found, (letter - military - 12) * 60);
}

/* `*at` is just past the hour, and moves past the time. */
static bool take_time(date *found, long hour, char **at)
{
    long minute = strtol(*at + 1, at, 10);
    long second = **at == ':' && creel__ascii_digit((*at)[1]) ? strtol(*at + 1, at, 10) : 0;

    if (found->second_of_day >= 0 || hour > 23 || minute > 59 || second > 60)
        return false;
    found->second_of_day = (hour * 60 + minute) * 60 + second;
    return true;
}

static bool take_number(date *found, long number, size_t digits, char before)
{
    if (digits == 4 && number <= 1400 && (before == '+' || before == '-'))
        return set_zone(found, (before == '-' ? -1 : 1) * (number / 100 * 60 + number % 100));
    if (found->day < 0 && number >= 1 && number <= 31)
        found->day = number;
    else if (found->year < 0 && number <= 9999)
        found->year = number + (number >= 100 ? 0 : number > 70 ? 1900 : 2000);
    else
        return false;
    return true;
}

static bool has_day(const date *found)
{
    return found->year >= 0 && found->month >= 0 && found->day >= 0;
}

bool creel__mail_date(const char *text, time_t *seconds)
{
    date found = {.year = -1, .month = -1, .day = -1, .second_of_day = -1};
    bool is_valid = true;

    /* A comment may follow a whole date. */
    for (const char *at = text, *end;
         *at && is_valid && !(has_day(&found) && found.second_of_day >= 0 && found.has_zone);
         at = end) {
        end = at + 1;
        if (creel__ascii_letter(*at)) {
            while (creel__ascii_letter(*end))
                end++;
            is_valid = take_word(&found, (creel__span){at, (size_t)(end - at)});
        } else if (creel__ascii_digit(*at)) {
            char *past;
            long number = strtol(at, &past, 10);

            is_valid =
                *past == ':' && creel__ascii_digit(past[1])
                    ? take_time(&found, number, &past)
                    : take_number(&found, number, (size_t)(past - at), at > text ? at[-1] : ' ');
            end = past;
        }
    }
    if (!is_valid || !has_day(&found))
        return false;
    *seconds = timegm(&(struct tm){.tm_year = (int)found.year - 1900,
                                   .tm_mon = (int)found.month,
                                   .tm_mday = (int)found.day}) +
               (found.second_of_day < 0 ? 0 : found.second_of_day) - found.zone_minutes * 60;
    return true;
}
