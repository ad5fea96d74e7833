/* echoes.h: how much of a block's wording is found elsewhere on its page. */
#ifndef CREEL_EXTRACT_CONTENT_ECHOES_H
#define CREEL_EXTRACT_CONTENT_ECHOES_H

#include "extract/content/outline.h"

/* Counts among the first words of a block. */
typedef struct creel__echo {
    uint32_t topics;   /* words long enough to tell a topic */
    uint32_t in_title; /* those that the page's title has */
    uint32_t in_core;  /* those that the core has elsewhere */
    uint32_t phrases;  /* runs of four words */
    uint32_t declared; /* those in a description that the page declares */
    uint32_t repeated; /* those that an earlier block has */
} creel__echo;

/* Running totals: an entry for what comes before each block, and one for the end. `core` is the box
 * that is likeliest to be the content. The caller frees the array. */
creel__echo *creel__find_echoes(const creel__outline *outline, uint32_t core);

static inline creel__echo creel__echo_between(const creel__echo *before, uint32_t first,
                                              uint32_t end)
{
    creel__echo a = before[first], b = before[end];

    return (creel__echo){b.topics - a.topics,   b.in_title - a.in_title, b.in_core - a.in_core,
                         b.phrases - a.phrases, b.declared - a.declared, b.repeated - a.repeated};
}

#endif
