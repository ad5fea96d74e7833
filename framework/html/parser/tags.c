/* tags.c: the tables behind tags.h. */
#include "html/parser/tags.h"

#define NAME(id, name, traits) [TAG_##id] = {name},
const char creel__tag_names[TAG_COUNT][TAG_NAME_BYTES] = {CREEL__HTML_TAGS(NAME)};

#define TRAITS(id, name, traits) [TAG_##id] = (traits),
const uint16_t creel__tag_traits[TAG_COUNT] = {
    [TAG_FOREIGN] = IS_FOREIGN,
    [TAG_FOREIGN_WITH_HTML] = IS_FOREIGN | IS_SPECIAL | IS_SCOPE,
    [TAG_MATH_TEXT] = IS_FOREIGN | IS_SPECIAL | IS_SCOPE,
    [TAG_MATH_ANNOTATION] = IS_FOREIGN | IS_SPECIAL | IS_SCOPE,
    CREEL__HTML_TAGS(TRAITS)};

uint8_t creel__tag_slots[1 << TAG_SLOT_BITS];

__attribute__((constructor)) static void fill_slots(void)
{
    for (int tag = TAG_OTHER + 1; tag < TAG_FOREIGN; tag++) {
        uint64_t words[2];

        memcpy(words, creel__tag_names[tag], sizeof words);
        size_t slot = tag_slot(words);
        while (creel__tag_slots[slot])
            slot = (slot + 1) % sizeof creel__tag_slots;
        creel__tag_slots[slot] = tag;
    }
}

creel__tag creel__tag_of(creel__span name)
{
    char padded[TAG_NAME_BYTES] = {0};

    if (name.len >= sizeof padded)
        return TAG_OTHER;
    memcpy(padded, name.data, name.len);
    return tag_of_padded(padded, name.len);
}
