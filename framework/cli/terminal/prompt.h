/* prompt.h: lines from standard input; on a terminal, with editing and a history that is kept. */
#ifndef CREEL_CLI_TERMINAL_PROMPT_H
#define CREEL_CLI_TERMINAL_PROMPT_H

#include "base/memory.h"

typedef struct creel__prompt creel__prompt;

/* It lasts as long as the arena. */
creel__prompt *creel__prompt_new(creel__arena *arena);
bool creel__prompt_is_terminal(const creel__prompt *prompt);
/* The next line, trimmed, in `arena`; NULL at the end. Ctrl-C gives an empty one. */
char *creel__prompt_read(creel__prompt *prompt, creel__arena *arena);

#endif
