/* Any bytes read as XML, whole and by record, and can be queried. Written out and read again, they
 * hold the same text. */
#include "base/scope.h"
#include "html/xml.h"

#include <creel/select.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    creel__scope *scope = creel__scope_new(NULL);
    creel__arena *arena = &scope->arena;
    creel__span bytes = {(const char *)data, size};
    creel__span text = creel__page_decode(arena, bytes, NULL, "UTF-8", NULL).text;
    creel__xml_reader *reader = creel__xml_reader_new(arena, text);
    const creel_node *root = creel__xml_parse(arena, text);

    creel__scope_enter(scope);
    for (const creel_node *record; (record = creel__xml_next_record(reader, arena, "a url"));)
        creel_node_readable_text(record);
    creel_xpath_texts(root,
                      "//a:b/@* | id('a') | //*[lang('a') or namespace-uri() = local-name()]");
    /* A NUL is dropped, which can put a "-->" inside a comment. */
    if (root && !memchr(data, 0, size)) {
        const creel_node *again = creel_xml_parse(creel_node_html(root));

        if (!again || strcmp(creel_node_text(creel_css_first(root, "*")),
                             creel_node_text(creel_css_first(again, "*"))) != 0)
            abort();
    }
    creel__scope_unref(creel__scope_enter(NULL));
    return 0;
}
