/* fuzz_values.c: the first byte picks a language, and the rest is text and markup for each reader.
 */
#include "extract/values.h"

#include <creel/select.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const languages[] = {NULL, "en-US", "de", "fa", "th", "zh-Hant", "es", "hu"};

    if (!size)
        return 0;

    creel__scope *scope = creel__scope_new(NULL), *outer = creel__scope_enter(scope);
    creel__conventions how = {.language = languages[data[0] % CREEL__COUNT(languages)],
                              .now = 1616155200};
    creel__span text = {(const char *)data + 1, size - 1};
    const creel_node *page =
        creel_html_parse(creel__arena_copy(&scope->arena, text.data, text.len));
    creel_value number;
    creel__date date, again;
    char code[4];

    creel__number_parse(text, &how, &number);
    creel__currency_parse(text, &how, code);
    creel__node_number(page, &how, &number);
    creel_node_table(page);
    /* What is stored must read back as itself. */
    if (!creel__date_parse(text, &how, &date) &&
        (creel__date_parse(creel__span_of(date.iso), NULL, &again) ||
         again.seconds != date.seconds))
        abort();
    creel__scope_enter(outer);
    creel__scope_unref(scope);
    return 0;
}
