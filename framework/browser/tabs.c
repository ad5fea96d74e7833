/* tabs.c: the tabs, and the contexts that they are in.
 *
 * A new tab, or another site in an old one, costs as much as three pages. So a tab keeps to one jar
 * and site. Its memory grows with each page, so it is replaced now and then. */
#include "browser/private.h"

#include "base/clock.h"

#include <stdlib.h>

enum {
    PAGES_PER_TAB = 25,
    IDLE_SECONDS = 30,
    SPARE_CONTEXTS = 16 /* that have no tab, but keep a jar's local storage */
};

static const char page_script[] = {
#include "page.js.inc"
};

static creel__tab *tab_at(creel__link *link)
{
    return link ? CREEL__CONTAINER(link, creel__tab, link) : NULL;
}

static creel__context *context_at(creel__link *link)
{
    return link ? CREEL__CONTAINER(link, creel__context, link) : NULL;
}

creel__tab *creel__tab_find(const creel__browser *browser, const char *id)
{
    creel__tab *tab = tab_at(browser->tabs.first);

    while (tab && !creel__same_text(tab->target, id) && !creel__same_text(tab->session, id) &&
           !creel__table_get(&tab->guests, id, strlen(id)))
        tab = tab_at(tab->link.next);
    return tab;
}

static void close_target(creel__browser *browser, const char *id)
{
    creel__devtools_send(&browser->link, NULL, "Target.closeTarget",
                         creel_format("{\"targetId\":\"%s\"}", id));
}

static void dismiss_guests(creel__browser *browser, creel__tab *tab)
{
    for (const creel__table_entry *at = NULL; (at = creel__table_next(&tab->guests, at));) {
        if (at->value == &tab->guests)
            close_target(browser, at->key);
    }
    creel__table_clear(&tab->guests, NULL);
}

void creel__tab_close(creel__browser *browser, creel__tab *tab, const char *reason)
{
    creel__drawing *drawing = tab->drawing;

    dismiss_guests(browser, tab);
    close_target(browser, tab->target);
    creel__list_remove(&browser->tabs, &tab->link);
    tab->context->tabs--;
    free(tab->site);
    free(tab->user_agent);
    free(tab->target);
    free(tab->session);
    free(tab);
    if (drawing) {
        drawing->tab = NULL;
        creel__drawing_fail(drawing, CREEL_CRASHED, "%s", reason);
    }
}

void creel__tabs_close_idle(creel__browser *browser)
{
    for (creel__tab *tab = tab_at(browser->tabs.first), *next; tab; tab = next) {
        next = tab_at(tab->link.next);
        if (!tab->drawing && creel__now() - tab->idle_since > IDLE_SECONDS)
            creel__tab_close(browser, tab, NULL);
    }
}

static void close_context(creel__browser *browser, creel__context *context)
{
    creel__devtools_send(&browser->link, NULL, "Target.disposeBrowserContext",
                         creel_format("{\"browserContextId\":\"%s\"}", context->id));
    creel__list_remove(&browser->contexts, &context->link);
    creel__table_clear(&context->cookies, free);
    free(context->jar);
    free(context->id);
    free(context);
}

void creel__tabs_forget(creel__browser *browser, const char *reason)
{
    while (browser->tabs.first)
        creel__tab_close(browser, tab_at(browser->tabs.first), reason);
    while (browser->contexts.first)
        close_context(browser, context_at(browser->contexts.first));
}

static void close_spare_context(creel__browser *browser)
{
    size_t spare = 0;

    for (creel__link *link = browser->contexts.last; link; link = link->previous) {
        if (!context_at(link)->tabs && ++spare > SPARE_CONTEXTS) {
            close_context(browser, context_at(link));
            return;
        }
    }
}

static creel__context *context_for(creel__drawing *drawing)
{
    creel__browser *browser = drawing->browser;
    creel__context *context = context_at(browser->contexts.first);

    while (context && !creel__same_text(context->jar, drawing->order->jar))
        context = context_at(context->link.next);
    if (!context) {
        close_spare_context(browser);

        const creel_value *made = creel__drawing_call(drawing, "Target.createBrowserContext", "{}");
        if (!made)
            return NULL;
        context = creel__calloc(sizeof *context);
        context->jar = creel__strdup(drawing->order->jar);
        context->id = creel__strdup(creel__text_at(made, "/browserContextId"));
        creel__devtools_send(
            &browser->link, NULL, "Browser.setDownloadBehavior",
            creel_format("{\"behavior\":\"deny\",\"browserContextId\":\"%s\"}", context->id));
    }
    creel__list_remove(&browser->contexts, &context->link);
    creel__list_add(&browser->contexts, &context->link);
    return context;
}

static void open_tab(creel__drawing *drawing)
{
    creel__browser *browser = drawing->browser;
    creel__context *context = creel__browser_start(drawing) ? context_for(drawing) : NULL;

    if (!context)
        return;

    const creel_value *made = creel__drawing_call(
        drawing, "Target.createTarget",
        creel_format("{\"url\":\"about:blank\",\"newWindow\":true,\"browserContextId\":\"%s\"}",
                     context->id));
    const char *target = creel__text_at(made, "/targetId");
    const creel_value *attached =
        creel__drawing_call(drawing, "Target.attachToTarget",
                            creel_format("{\"targetId\":\"%s\",\"flatten\":true}", target));
    if (!attached) {
        close_target(browser, target);
        return;
    }

    creel__tab *tab = drawing->tab = creel__malloc(sizeof *tab);
    *tab = (creel__tab){.context = context,
                        .site = creel__strdup(drawing->order->site),
                        .target = creel__strdup(target),
                        .session = creel__strdup(creel__text_at(attached, "/sessionId")),
                        .drawing = drawing};
    context->tabs++;
    creel__list_add(&browser->tabs, &tab->link);
    creel__devtools_send(&browser->link, tab->session, "Page.enable", "{}");
    /* Awaited, or the first page can begin without the script. */
    creel__drawing_call(drawing, "Page.addScriptToEvaluateOnNewDocument",
                        creel_format("{\"source\":%s}", creel__quoted(page_script)));
}

/* Takes an idle tab that suits; or else makes room for a new one. */
static void reuse_tab(creel__drawing *drawing)
{
    creel__browser *browser = drawing->browser;
    creel__tab *oldest_idle = NULL;
    size_t count = 0;

    for (creel__tab *tab = tab_at(browser->tabs.first); tab; tab = tab_at(tab->link.next)) {
        count++;
        if (tab->drawing)
            continue;
        if (creel__same_text(tab->site, drawing->order->site) &&
            creel__same_text(tab->context->jar, drawing->order->jar)) {
            tab->drawing = drawing;
            drawing->tab = tab;
            return;
        }
        oldest_idle = oldest_idle ? oldest_idle : tab;
    }
    if (oldest_idle && count >= browser->most_tabs)
        creel__tab_close(browser, oldest_idle, NULL);
}

bool creel__tab_take(creel__drawing *drawing)
{
    const char *user_agent = drawing->order->user_agent;

    reuse_tab(drawing);
    if (!drawing->tab)
        open_tab(drawing);

    creel__tab *tab = drawing->tab;
    if (tab && user_agent && !creel__same_text(tab->user_agent, user_agent)) {
        free(tab->user_agent);
        tab->user_agent = creel__strdup(user_agent);
        creel__devtools_send(&drawing->browser->link, tab->session,
                             "Emulation.setUserAgentOverride",
                             creel_format("{\"userAgent\":%s}", creel__quoted(user_agent)));
    }
    return tab != NULL;
}

void creel__tab_give_back(creel__drawing *drawing, bool reusable)
{
    creel__browser *browser = drawing->browser;
    creel__tab *tab = drawing->tab;

    if (!tab)
        return;
    drawing->tab = NULL;
    tab->drawing = NULL;
    if (!reusable || ++tab->pages >= PAGES_PER_TAB) {
        creel__tab_close(browser, tab, NULL);
        return;
    }
    dismiss_guests(browser, tab);
    tab->idle_since = creel__now();
    creel__list_remove(&browser->tabs, &tab->link);
    creel__list_add(&browser->tabs, &tab->link);
}
