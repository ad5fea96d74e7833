/* conventions.c: the habits of languages and countries. Where they vary, the answer is "unknown".
 */
#include "text/conventions.h"

#include "text/ascii.h"

#include <unicode/utf8.h>

enum {
    MAX_QUOTED_BYTES = 80
};

static const char point_languages[] =
    "en zh ja ko hi bn ta te mr gu kn ml pa ur ne si th my km ms tl fil he iw ar fa sw am ga cy mt";
static const char comma_languages[] =
    "de fr es pt it nl ru uk be pl cs sk sl hr sr bs mk bg ro hu el tr az kk uz ka hy sq id in vi "
    "sv da no nb nn fi is et lv lt ca gl eu af lb";

bool creel__is_listed(const char *words, const char *word)
{
    size_t len = strlen(word);

    for (const char *at = words; len && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[len] == ' ' || !at[len]))
            return true;
    return false;
}

char creel__chosen_convention(const creel_value *setting)
{
    const char *text = creel_value_text(setting);

    if (!text || strcmp(text, "auto") == 0)
        return '\0';
    return *text;
}

creel__conventions creel__conventions_complete(const creel__conventions *how)
{
    creel__conventions complete = how ? *how : (creel__conventions){0};

    if (complete.complete)
        complete.complete(&complete);
    complete.complete = NULL;
    return complete;
}

static void copy_lower(char *to, const char *from, size_t len)
{
    for (size_t i = 0; i < len; i++)
        to[i] = creel__ascii_lower(from[i]);
}

creel__locale creel__locale_of(const creel__conventions *complete)
{
    creel__locale locale = {0};
    const char *tag = complete->language ? complete->language : "";
    const char *domain = complete->host ? strrchr(complete->host, '.') : NULL;

    tag += strspn(tag, " ");

    size_t len = strcspn(tag, "-_ ,;");
    /* A list of languages says nothing about any one value. */
    if ((len == 2 || len == 3) && !strchr(tag, ',')) {
        copy_lower(locale.language, tag, len);
        for (tag += len; (*tag == '-' || *tag == '_') && !*locale.region; tag += len) {
            len = strcspn(++tag, "-_ ;");
            if (len == 2)
                copy_lower(locale.region, tag, len);
        }
    }
    if (domain && strlen(++domain) == 2 && creel__ascii_letter(*domain))
        copy_lower(locale.country, domain, 2);
    /* These are sold to all the world. */
    if (creel__is_listed("io co tv me ai cc fm ly to ws gg sh so eu", locale.country) &&
        !(strcmp(locale.country, "co") == 0 && strcmp(locale.language, "es") == 0))
        *locale.country = '\0';
    if (strcmp(locale.country, "uk") == 0)
        strcpy(locale.country, "gb");
    return locale;
}

char creel__locale_decimal_mark(const creel__locale *locale)
{
    const char *language = locale->language;
    const char *region = *locale->region ? locale->region : locale->country;

    if (strcmp(language, "es") == 0 && creel__is_listed("mx us pr do gt hn ni pa sv pe", region))
        return '.';
    if (creel__is_listed("de it", language) && creel__is_listed("ch li", region))
        return '.';
    if (strcmp(language, "ar") == 0 && creel__is_listed("ma dz tn lb ly", region))
        return ',';
    /* Templates say "en" whatever the site's language is. */
    if (strcmp(language, "en") == 0 &&
        creel__is_listed("de at nl be dk es it pt br ar cl id vn tr gr ro", region))
        return 0;
    if (creel__is_listed(point_languages, language))
        return '.';
    return creel__is_listed(comma_languages, language) ? ',' : 0;
}

static char order_in_region(const char *region)
{
    if (!*region || creel__is_listed("ca ph za ke pa pr", region))
        return 0;
    if (creel__is_listed("cn jp kr tw hu lt mn ir", region))
        return 'y';
    return strcmp(region, "us") == 0 ? 'm' : 'd';
}

char creel__locale_date_order(const creel__locale *locale)
{
    const char *language = locale->language;

    if (strcmp(language, "en") == 0) {
        char by_tag = order_in_region(locale->region), by_host = order_in_region(locale->country);

        if (!*locale->region)
            return by_host;
        return by_host && by_host != by_tag ? 0 : by_tag;
    }
    if (strcmp(language, "zh") == 0 && creel__is_listed("hk mo sg my", locale->region))
        return 'd';
    if (creel__is_listed("zh ja ko hu lt mn fa eu", language))
        return 'y';
    if (creel__is_listed("tl fil", language) || creel__is_listed("us pr pa", locale->region))
        return 0;
    return creel__is_listed(point_languages, language) ||
                   creel__is_listed(comma_languages, language)
               ? 'd'
               : 0;
}

creel__conventions creel__item_conventions(const creel_item *item)
{
    return item ? (creel__conventions){.decimal_mark = item->decimal_mark,
                                       .complete = item->complete_conventions,
                                       .source = item}
                : (creel__conventions){0};
}

void creel__item_set_parsed(creel_item *item, const char *field, const creel_value *value,
                            const char *text, const char *problem)
{
    if (problem && item && field) {
        size_t shown = strnlen(text, MAX_QUOTED_BYTES);

        while (shown && U8_IS_TRAIL(text[shown]))
            shown--;
        creel_warn("%s.%s: \"%.*s%s\" %s", item->type, field, (int)shown, text,
                   text[shown] ? "..." : "", problem);
    }
    creel_item_set_value(item, field, problem ? NULL : value);
}
