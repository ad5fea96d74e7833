#include "app/launch/words.h"

#include <ctype.h>

void creel__words_add(creel__arena *arena, creel__words *words, const char *word)
{
    if (!words->list)
        words->list = creel__arena_extend(arena, NULL, 0, sizeof *words->list);
    words->list = creel__arena_extend(arena, words->list, words->count + 1, sizeof *words->list);
    words->list[words->count++] = word;
    words->list[words->count] = NULL;
}

void creel__words_split(creel__arena *arena, creel__words *words, creel__span text)
{
    for (size_t at = 0; at < text.len; at++) {
        creel__buffer word = {0};

        for (bool quoted = false;
             at < text.len && (quoted || !isspace((unsigned char)text.data[at])); at++) {
            if (text.data[at] == '"')
                quoted = !quoted;
            else
                creel__buffer_add_char(&word, text.data[at]);
        }
        if (word.len)
            creel__words_add(arena, words, creel__buffer_move(&word, arena));
    }
}
