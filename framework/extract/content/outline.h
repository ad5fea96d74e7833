/* outline.h: a page as two flat arrays, which all the `auto:` queries read in place of the tree.
 *
 * A box is an element or a text node that may be seen. A block is the text between two edges of
 * block elements. Both are in document order, so what is inside a box is a range of each. */
#ifndef CREEL_EXTRACT_CONTENT_OUTLINE_H
#define CREEL_EXTRACT_CONTENT_OUTLINE_H

#include "extract/content/lexicon.h"
#include "extract/elements.h"

#define CREEL__NO_BLOCK UINT32_MAX

typedef struct creel__box {
    const xmlNode *node;
    uint64_t hints;
    uint32_t parent;                 /* the first box is the root, and its own parent */
    uint32_t end;                    /* the first box that is not inside this one */
    uint32_t first_block, end_block; /* those that begin inside it */
    uint32_t block;                  /* that it begins in, or CREEL__NO_BLOCK */
    uint32_t path;                   /* a hash of the tags and classes that lead to it */
    uint16_t depth;
    uint8_t tag; /* a creel__tag; TAG_OTHER for text */
} creel__box;

/* Lengths are in letters, with white space left out. A Chinese or Japanese character counts as
 * three, so that a sentence has about the same length in any script. */
typedef struct creel__block {
    uint32_t box;          /* the innermost element that holds all of the text */
    uint32_t container;    /* the innermost block element */
    uint32_t first_box;    /* its first text */
    uint32_t start, bytes; /* in the outline's text */
    uint32_t length, linked_length, stressed_length;
    uint32_t links, digits, capitals, commas, stops;
    bool is_apart; /* in a dialog over the page, or in an article's comments */
} creel__block;

typedef struct creel__outline {
    creel__arena *arena;
    creel__box *boxes;
    creel__block *blocks;
    uint32_t box_count, block_count;
    const char *text; /* of each block, with white space collapsed and a NUL after it */
    /* The <meta>, <link> and <title> elements, wherever they are. */
    CREEL__ARRAY(const xmlNode *) declarations;
    CREEL__ARRAY(const char *) linked_data; /* the text of each script of JSON-LD */
    uint64_t marked_genres;                 /* a bit for each that an itemtype names */
    uint8_t genre_votes[GENRE_COUNT];       /* in how many ways the page says that it is of each */
    uint32_t headline; /* the block that is the page's own heading, or CREEL__NO_BLOCK */
} creel__outline;

/* `root` is a document, or one element of it. */
const creel__outline *creel__outline_new(creel__arena *arena, const creel_node *root);

static inline creel__span creel__block_text(const creel__outline *outline, uint32_t block)
{
    return (creel__span){outline->text + outline->blocks[block].start,
                         outline->blocks[block].bytes};
}

static inline bool creel__box_holds(const creel__outline *outline, uint32_t outer, uint32_t inner)
{
    return outer <= inner && inner < outline->boxes[outer].end;
}

/* The content of the first <meta> with one of these names or properties, trying each in turn.
 * `names` are in lower case, with spaces between them. NULL if there is none, or it is blank. */
const char *creel__declared(const creel__outline *outline, const char *names);
/* The text of the <title>, or NULL. */
const char *creel__declared_title(const creel__outline *outline);
/* The block that best repeats the declared title, or else the first <h1>. */
uint32_t creel__find_headline(const creel__outline *outline);
void creel__count_genre_votes(const creel__outline *outline, uint8_t votes[GENRE_COUNT]);
/* The genre that has clearly the most votes, or else GENRE_COUNT. */
creel__genre creel__clear_genre(const creel__outline *outline);

/* Sets `is_apart`, once the headline and the votes are known. */
void creel__set_apart(creel__outline *outline);

/* How much two titles have in common, from 0 to 1. Either may be NULL. */
float creel__likeness(const char *a, const char *b);

/* The hints of a box and of that many boxes round it. */
uint64_t creel__hints_near(const creel__outline *outline, uint32_t box, unsigned levels);
/* Where a box lies in relation to the headline, or to the start of a page that has none. */
typedef struct creel__bearing {
    uint32_t shared; /* the innermost box that holds both */
    uint64_t hints;  /* of the box, and of those round it that do not hold the headline */
    bool linked;
} creel__bearing;
/* One for each box, in the outline's arena. */
const creel__bearing *creel__bearings(const creel__outline *outline);

#endif
