/* echoes.c: compares the words of each block with those of the rest of the page.
 *
 * Content shares words with the title and with the rest of the content, and a promotion does not.
 * A quotation or a second copy repeats whole phrases. Sets of words are bits chosen by a hash, so
 * this works in any language. */
#include "extract/content/echoes.h"

#include <stdlib.h>

enum {
    SHORTEST_BLOCK = 20,
    MOST_WORDS = 64,    /* of a block, which are enough to judge it */
    SHORTEST_TOPIC = 5, /* in bytes; shorter words are mostly grammar */
    MAX_DECLARED_BYTES = 16 << 10,
    SET_BITS = 1 << 16
};

typedef struct set {
    uint64_t bits[SET_BITS / 64];
} set;

/* A word, and the phrase of four words that it ends. Either is 0 if it does not count. */
typedef struct word {
    uint16_t topic, phrase;
} word;

typedef struct reader {
    const char *at, *end;
    uint32_t recent[3];
} reader;

typedef struct sets {
    set title, declared, earlier, once_in_core, twice_in_core;
} sets;

static bool has(const set *in, uint16_t member)
{
    return member && in->bits[member / 64] >> member % 64 & 1;
}

static void add(set *to, uint16_t member)
{
    to->bits[member / 64] |= (uint64_t)1 << member % 64;
}

static bool is_ideograph(uint8_t lead)
{
    return lead >= 0xe3 && lead <= 0xed;
}

/* What is not ASCII counts as a letter, but for the block of dashes and quotation marks. */
static bool is_in_word(uint8_t c)
{
    return (uint8_t)((c | 0x20) - 'a') < 26 || (uint8_t)(c - '0') < 10 || (c >= 0x80 && c != 0xe2);
}

static bool next_word(reader *self, word *found)
{
    const char *at = self->at, *end = self->end;
    uint32_t hash = 0, *recent = self->recent;

    while (at < end && !is_in_word(*at))
        at += *at == '\xe2' && end - at >= 3 ? 3 : 1;
    if (at == end)
        return false;

    /* Chinese and Japanese have no spaces, so each character is a word, and a pair is a topic. */
    const char *start = at;
    bool is_wide = is_ideograph(*at) && end - at >= 3;
    do
        hash = hash * 33 + (uint8_t)(*at++ | 0x20);
    while (is_wide ? at < start + 3 : at < end && is_in_word(*at) && !is_ideograph(*at));
    hash *= 0x9e3779b1u;
    found->topic = is_wide                        ? (hash + 3 * recent[0]) >> 16
                   : at - start >= SHORTEST_TOPIC ? hash >> 16
                                                  : 0;
    found->phrase = recent[2] ? (hash + 3 * recent[0] + 5 * recent[1] + 7 * recent[2]) >> 16 : 0;
    *self = (reader){at, end, {hash, recent[0], recent[1]}};
    return true;
}

static void add_text(set *to, creel__span text, bool as_phrases)
{
    word found;

    for (reader words = {text.data, text.data + text.len, {0}}; next_word(&words, &found);)
        add(to, as_phrases ? found.phrase : found.topic);
}

/* The JSON is not parsed, since only the words matter. */
static void add_values(set *phrases, const char *json, const char *key, size_t *budget)
{
    for (const char *at = json; *budget && (at = strstr(at, key));) {
        size_t len = 0;

        at += strlen(key);
        at += strspn(at, ": ");
        if (*at != '"')
            continue;
        for (at++; len < *budget && at[len] && (at[len] != '"' || at[len - 1] == '\\');)
            len++;
        add_text(phrases, (creel__span){at, len}, true);
        *budget -= len;
        at += len;
    }
}

static void read_declarations(const creel__outline *outline, sets *known)
{
    creel__span description =
        creel__span_of(creel__declared(outline, "og:description description"));
    size_t budget = MAX_DECLARED_BYTES;

    description.len = description.len < budget ? description.len : budget;
    add_text(&known->declared, description, true);
    for (size_t i = 0; i < outline->linked_data.count; i++) {
        add_values(&known->declared, outline->linked_data.list[i], "\"articleBody\"", &budget);
        add_values(&known->declared, outline->linked_data.list[i], "\"description\"", &budget);
    }
    add_text(&known->title,
             outline->headline == CREEL__NO_BLOCK ? creel__span_of(creel__declared_title(outline))
                                                  : creel__block_text(outline, outline->headline),
             false);
}

static size_t read_block(const creel__outline *outline, uint32_t block, word words[MOST_WORDS])
{
    creel__span text = creel__block_text(outline, block);
    reader from = {text.data, text.data + text.len, {0}};
    size_t count = 0;

    while (text.len >= SHORTEST_BLOCK && count < MOST_WORDS && next_word(&from, &words[count]))
        count++;
    return count;
}

creel__echo *creel__find_echoes(const creel__outline *outline, uint32_t core)
{
    creel__echo *echoes = creel__calloc((outline->block_count + 1) * sizeof *echoes);
    uint32_t first = outline->boxes[core].first_block, end = outline->boxes[core].end_block;
    sets *known = creel__calloc(sizeof *known);
    word words[MOST_WORDS];

    read_declarations(outline, known);
    for (uint32_t i = first; i < end; i++) {
        size_t count = read_block(outline, i, words);

        for (size_t at = 0; at < count; at++)
            add(has(&known->once_in_core, words[at].topic) ? &known->twice_in_core
                                                           : &known->once_in_core,
                words[at].topic);
    }
    for (uint32_t i = 0; i < outline->block_count; i++) {
        const set *elsewhere = first <= i && i < end ? &known->twice_in_core : &known->once_in_core;
        size_t count = read_block(outline, i, words);
        creel__echo *echo = &echoes[i + 1];

        *echo = echoes[i];
        for (size_t at = 0; at < count; at++) {
            echo->topics += words[at].topic != 0;
            echo->in_title += has(&known->title, words[at].topic);
            echo->in_core += has(elsewhere, words[at].topic);
            echo->phrases += words[at].phrase != 0;
            echo->declared += has(&known->declared, words[at].phrase);
            echo->repeated += has(&known->earlier, words[at].phrase);
        }
        for (size_t at = 0; at < count; at++)
            add(&known->earlier, words[at].phrase);
    }
    free(known);
    return echoes;
}
