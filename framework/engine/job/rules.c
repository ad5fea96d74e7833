/* rules.c: a spider's declared rules. The first rule that wants a link takes it. */
#include "base/table.h"
#include "engine/crawl/engine.h"
#include "http/links.h"

/* Fields that the plugin predates read as zero. */
static creel_rule rule_at(const creel_rules *rules, size_t index)
{
    creel_rule rule = {0};

    memcpy(&rule, (const char *)rules->rows + index * rules->row_size,
           rules->row_size < sizeof rule ? rules->row_size : sizeof rule);
    return rule;
}

static creel_link_options options_of(const creel_rule *rule)
{
    creel_link_options options = creel__link_options(rule->links);

    if (rule->allow)
        options.allow = rule->allow;
    if (rule->deny)
        options.deny = rule->deny;
    return options;
}

static void follow(const creel_rule *rule, creel_response *res, const creel__page_link *link)
{
    creel_request *req = creel__follow_url(res, &link->url, rule->callback);

    if (!req)
        return;
    req->follow_rules = rule->follow || !rule->callback;
    if (!rule->callback)
        req->callback = "";
    if (rule->errback)
        creel_request_set_errback(req, rule->errback);
    if (rule->process_request)
        rule->process_request(req, &(creel_link){link->url.text, link->text, link->nofollow});
}

void creel__rules_apply(const creel_rules *rules, creel_response *res)
{
    creel__table taken = {0};

    for (size_t i = 0; i < rules->count; i++) {
        creel_rule rule = rule_at(rules, i);
        creel_link_options options = options_of(&rule);
        creel__page_links links = creel__extract_links(res, &options, rule.process_request);

        for (const creel__page_link *link = links.list; links.count--; link++) {
            if (creel__table_get(&taken, link->url.text, link->url.len))
                continue;
            if (i + 1 < rules->count)
                creel__table_put(&taken, link->url.text, link->url.len)->value = res;
            follow(&rule, res, link);
        }
    }
    creel__table_clear(&taken, NULL);
}

const char *creel__rules_check(const creel_rules *rules, creel__arena *arena)
{
    for (size_t i = 0; i < rules->count; i++) {
        creel_rule rule = rule_at(rules, i);
        creel_link_options given = creel__link_options(rule.links), options = options_of(&rule);
        const char *error = creel__link_options_check(&options, arena);

        if ((rule.allow && given.allow) || (rule.deny && given.deny))
            error = "allow or deny is set both in the rule and in its links";
        if (error)
            return creel__arena_printf(arena, "rule %zu: %s", i + 1, error);
    }
    return NULL;
}
