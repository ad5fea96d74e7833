/* item_number.c: the number in text that a spider took from its page. Text has lost what the markup
 * said, so the page is asked where it came from. */
#include "extract/values.h"
#include "http/response.h"

#include <creel/creel.h>

void creel_item_parse_number(creel_item *item, const char *field, const char *text)
{
    const creel_response *res = creel_item_response(item);
    creel__conventions how = creel__item_conventions(item);
    creel_value number = {.type = CREEL_NULL};
    const char *problem = NULL;

    /* Text that came from a tree finds it built. */
    if (text)
        problem = creel__taken_number(res ? res->derived.html : NULL, text, &how, &number);
    creel__item_set_parsed(item, field, &number, text, problem);
}
