/* manual.h: the man page and shell completion, written from the commands' and settings' tables. */
#ifndef CREEL_CLI_TERMINAL_MANUAL_H
#define CREEL_CLI_TERMINAL_MANUAL_H

#include "base/settings.h"
#include "cli/command.h"

/* `format` is "man", "bash" or "zsh". */
void creel__print_manual(FILE *out, creel__arena *arena, const char *format);

void creel__print_man_page(FILE *out, const creel__settings *settings);
void creel__print_bash_completion(FILE *out, const creel__settings *settings);
void creel__print_zsh_completion(FILE *out, const creel__settings *settings);

#endif
