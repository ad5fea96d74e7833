#include "proxy_list.h"

#include "common.h"

#include <ctype.h>
#include <math.h>

static const char *percent_encoded(const char *text)
{
    const char *encoded = "";

    for (; *text; text++)
        encoded = creel_format(isalnum((unsigned char)*text) ? "%s%c" : "%s%%%02X", encoded,
                               (unsigned char)*text);
    return encoded;
}

static const char *read_proxy(const char *line)
{
    /* The form in which proxy sellers give their lists. */
    const char *address = creel_regex(line, "^([\\w.-]+:\\d{1,5}):[^:\\s]+:\\S+$");

    if (address) {
        const char *user = line + strlen(address) + 1, *password = strchr(user, ':') + 1;

        return creel_format("http://%s:%s@%s",
                            percent_encoded(creel_format("%.*s", (int)(password - 1 - user), user)),
                            percent_encoded(password), address);
    }
    return creel_regex_test(line, "(?i)^((https?|socks4a?|socks5h?)://)?([^\\s@/]+@)?"
                                  "([\\w.-]+|\\[[\\da-f:.]+\\])(:\\d{1,5})?/?$")
               ? line
               : NULL;
}

creel_deferred *creel__proxy_list_read(creel__proxy_list *list, const creel_stage *self)
{
    CREEL_EACH(url, creel_value_members(stage_setting(self, "proxies")))
        creel__text_list_add(&list->urls, creel_value_text(url));
    return creel__text_list_read(&list->urls, self, "proxies_file", read_proxy,
                                 "a proxy URL, HOST:PORT or HOST:PORT:USER:PASSWORD");
}

size_t creel__proxy_list_take(creel__proxy_list *list, creel_stage *self, const creel_request *req)
{
    size_t best = list->next;
    double least = INFINITY;

    for (size_t tried = 0; tried < list->urls.count && least > 0; tried++) {
        size_t at = (list->next + tried) % list->urls.count;
        double wait = creel_route_wait(self, req, list->urls.entries[at]);

        if (wait < least) {
            least = wait;
            best = at;
        }
    }
    list->next = best + 1 < list->urls.count ? best + 1 : 0;
    return best;
}

const char *creel__proxy_name(const char *url)
{
    const char *scheme_end = strstr(url, "://"), *login_end = strrchr(url, '@');
    const char *user_end = strchr(scheme_end ? scheme_end + 3 : url, ':');

    return login_end && user_end && user_end < login_end
               ? creel_format("%.*s%s", (int)(user_end - url), url, login_end)
               : url;
}
