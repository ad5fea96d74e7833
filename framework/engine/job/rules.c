/* rules.c: follows what the link extractor takes. Of a spider's rules, the first that wants a link
 * takes it. */
#include "base/table.h"
#include "engine/job/private.h"
#include "html/query.h"
#include "http/links.h"

static creel_request *follow_link(creel_response *res, const creel__page_link *link,
                                  creel_callback *callback)
{
    creel_request *req = creel__follow_url(res, &link->url, callback);

    if (req && link->may_be_file)
        creel_request_override(req, "html_only", "true");
    return req;
}

static void count_files(size_t files)
{
    if (files)
        creel__scope_count("requests/dropped/extension", (int64_t)files);
}

static void follow(const creel_rule *rule, creel_response *res, const creel__page_link *link)
{
    creel_request *req = follow_link(res, link, rule->callback);

    if (!req)
        return;
    req->follow_rules = rule->follow || !rule->callback;
    if (!rule->callback)
        req->callback = "";
    if (rule->errback)
        creel_request_set_errback(req, rule->errback);
    if (rule->process_request)
        rule->process_request(
            req, &(creel_link){link->url.text, link->text, link->nofollow, link->may_be_file});
}

void creel__rules_apply(const creel_rules *rules, creel_response *res)
{
    creel__table taken = {0};
    size_t files = SIZE_MAX; /* the fewest, since one rule may take what another leaves out */

    for (size_t i = 0; i < rules->count; i++) {
        const creel_rule *rule = &rules->rows[i];
        creel_link_options options = creel__rule_options(rule);
        creel__page_links links = creel__extract_links(res, &options, rule->process_request);

        if (links.files < files && (links.files || links.count))
            files = links.files;
        for (const creel__page_link *link = links.list; links.count--; link++) {
            if (creel__table_get(&taken, link->url.text, link->url.len))
                continue;
            if (i + 1 < rules->count)
                creel__table_put(&taken, link->url.text, link->url.len)->value = res;
            follow(rule, res, link);
        }
    }
    creel__table_clear(&taken, NULL);
    count_files(files == SIZE_MAX ? 0 : files);
}

bool creel__url_is_allowed(const char *url, const char *pattern)
{
    bool matches = creel_regex_test(url, pattern);

    creel__query_report(pattern, matches);
    return matches;
}

size_t creel_follow_links(creel_response *res, const creel_link_options *options,
                          creel_callback *callback)
{
    creel_link_options full = creel__link_options(options);
    creel__page_links links = creel__extract_links(res, &full, false);

    for (size_t i = 0; i < links.count; i++)
        follow_link(res, &links.list[i], callback);
    count_files(links.files);
    return links.count;
}
