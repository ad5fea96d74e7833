/* words.h: lists of strings in an arena, as commands and plans take them. */
#ifndef CREEL_APP_LAUNCH_WORDS_H
#define CREEL_APP_LAUNCH_WORDS_H

#include "base/buffer.h"

/* A list of words that always ends with NULL. A zeroed one is empty, and has no list. */
typedef struct creel__words {
    const char **list;
    size_t count;
} creel__words;

void creel__words_add(creel__arena *arena, creel__words *words, const char *word);
/* Adds the words that white space separates; double quotes keep one together. */
void creel__words_split(creel__arena *arena, creel__words *words, creel__span text);

#endif
