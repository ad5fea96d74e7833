/* auto.c: the names that may follow "auto:". */
#include "extract/auto/auto.h"

#include "extract/auto/product.h"
#include "extract/markdown/markdown.h"
#include "extract/name_list.h"

#include <creel/select.h>

static void find_text(creel__search *search, creel__reading *page)
{
    const creel_node *content =
        creel__copy_content(creel__reading_outline(page), creel__reading_content(page), false);
    const char *text = creel_node_readable_text(content);

    if (text && *text)
        creel__search_add(search, content, creel__text_value(text));
}

static void find_markdown(creel__search *search, creel__reading *page)
{
    const creel_node *content =
        creel__copy_content(creel__reading_outline(page), creel__reading_content(page), true);
    const char *text =
        creel__markdown(content, &(creel__markdown_links){.page_url = page->page->url});

    if (text && *text)
        creel__search_add(search, content, creel__text_value(text));
}

static void find_price(creel__search *search, creel__reading *page)
{
    const creel_value *price = &creel__product_of(page)->price;

    if (price->type != CREEL_NULL)
        creel__search_add(search, NULL, creel__value_new(creel__scope_arena(), *price));
}

/* A row has one function or the other. */
static const struct field {
    const char *name;
    const char *(*text)(creel__reading *page);
    void (*find)(creel__search *search, creel__reading *page);
} fields[] = {
    {"text", .find = find_text},          {"markdown", .find = find_markdown},
    {"title", .text = creel__auto_title}, {"author", .text = creel__auto_author},
    {"date", .text = creel__auto_date},   {"language", .text = creel__auto_language},
    {"image", .text = creel__auto_image}, {"name", .text = creel__auto_name},
    {"price", .find = find_price},        {"currency", .text = creel__auto_currency},
    {"sku", .text = creel__auto_sku},     {"availability", .text = creel__auto_availability},
    {"next", .text = creel__auto_next},
};

static const struct field *field_named(const char *name)
{
    for (size_t i = 0; i < CREEL__COUNT(fields); i++)
        if (strcmp(fields[i].name, name) == 0)
            return &fields[i];
    return NULL;
}

const char *creel__auto_check(creel__arena *arena, const char *query)
{
    if (field_named(query))
        return NULL;
    return creel__arena_printf(arena, "bad query \"auto:%s\": after auto: comes %s", query,
                               CREEL__NAME_LIST(arena, fields, "or"));
}

void creel__auto_find(creel__search *search)
{
    const struct field *field = field_named(search->query);
    creel__reading *page = creel__reading_within(search);

    if (!page)
        return;
    if (field->find)
        field->find(search, page);
    else
        creel__search_add(search, NULL, creel__text_value(field->text(page)));
}
