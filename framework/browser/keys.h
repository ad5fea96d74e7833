/* keys.h: the keys that a step can press. */
#ifndef CREEL_BROWSER_KEYS_H
#define CREEL_BROWSER_KEYS_H

#include <creel/base.h>

#include <ctype.h>
#include <strings.h>

typedef struct creel__key {
    const char *name; /* as KeyboardEvent.key has it */
    int code;
    const char *text; /* that it types */
} creel__key;

/* A key by its name, or one character. NULL for anything else. */
static inline const creel__key *creel__key_named(const char *name)
{
    static const creel__key keys[] = {
        {"Backspace", 8, ""},  {"Tab", 9, ""},        {"Enter", 13, "\r"},  {"Escape", 27, ""},
        {" ", 32, " "},        {"PageUp", 33, ""},    {"PageDown", 34, ""}, {"End", 35, ""},
        {"Home", 36, ""},      {"ArrowLeft", 37, ""}, {"ArrowUp", 38, ""},  {"ArrowRight", 39, ""},
        {"ArrowDown", 40, ""}, {"Delete", 46, ""}};

    if (strcasecmp(name, "Space") == 0)
        name = " ";
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (strcasecmp(keys[i].name, name) == 0)
            return &keys[i];
    }
    if (!*name || name[1])
        return NULL;

    creel__key *key = creel_alloc(sizeof *key);
    *key = (creel__key){name, isalnum((unsigned char)*name) ? toupper(*name) : 0, name};
    return key;
}

#endif
