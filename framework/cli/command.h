/* command.h: what a command of the program is, and how it reads its command line.
 *
 * A command is a file that defines `const creel__command creel__NAME_command`, and a line in
 * commands.def. Its table drives the parser, `--help`, the man page and shell completion.
 * Data goes to standard output; errors go through creel_log or creel__failure. */
#ifndef CREEL_CLI_COMMAND_H
#define CREEL_CLI_COMMAND_H

#include "base/buffer.h"

#include <stdio.h>

enum {
    CREEL__EXIT_OK = 0,
    CREEL__EXIT_FAILED = 1,
    CREEL__EXIT_USAGE = 2,
    CREEL__ANY_NUMBER = -1
};

/* A table of options ends with a zeroed row. */
typedef struct creel__option {
    const char *name;  /* "db" for --db */
    char letter;       /* 's' for -s, or 0 */
    const char *value; /* what it takes, as in "FILE"; "csv|json" allows only those; NULL: a flag */
    const char *help;
    bool repeats;         /* otherwise giving it twice is wrong usage */
    bool takes_two_words; /* they are kept as two values */
} creel__option;

/* Rows that several tables have. */
#define CREEL__CONFIG_OPTION                                                                      \
    {                                                                                             \
        "config", .value = "FILE",                                                                \
                  .help = "Read settings from FILE, one on each line; by default creel.conf, if " \
                          "there is one"                                                          \
    }
#define CREEL__LOG_LEVEL_OPTION                                          \
    {                                                                    \
        "log-level", .value = "debug|info|warning|error",                \
                     .help = "Log only messages of this level and above" \
    }
#define CREEL__LOG_FORMAT_OPTION                                                 \
    {                                                                            \
        "log-format", .value = "text|json",                                      \
                      .help = "With json, each line of the log is a JSON object" \
    }
#define CREEL__LOG_EVERY_OPTION                                                                    \
    {                                                                                              \
        "log-every", .value = "SECONDS",                                                           \
                     .help = "How often to log the progress when not on a terminal; 10 by default" \
    }

typedef struct creel__args creel__args;

typedef struct creel__command {
    const char *name;
    const char *operands;    /* as in "DB [QUERY]" */
    const char *summary;     /* one line, with no full stop */
    const char *description; /* may be NULL; "\n" ends a paragraph, and help wraps the lines */
    const char *examples;    /* may be NULL; a command a line */
    int min_operands, max_operands;  /* the latter may be CREEL__ANY_NUMBER */
    const creel__option *options[4]; /* so that commands can share tables */
    int (*run)(creel__args *args);   /* returns the exit status */
} creel__command;

struct creel__args {
    const creel__command *command;
    const char **operands; /* ends with NULL, so an optional one reads as NULL */
    size_t operand_count;
    char **argv;        /* the program's own, whole */
    creel__arena arena; /* for the command to use; cleared when it has returned */
    struct creel__given *given;
    size_t given_count;
};

#define CREEL__COMMAND(name) extern const creel__command creel__##name##_command;
#include "cli/commands.def"
#undef CREEL__COMMAND

/* Ends with NULL. */
extern const creel__command *const creel__commands[];

/* Options are asked for by their long name. One that the command lacks reads as not given. */
bool creel__flag(const creel__args *args, const char *name);
/* The last value given, or NULL. */
const char *creel__option_value(const creel__args *args, const char *name);
/* Every value given, in order; ends with NULL. */
const char **creel__option_values(creel__args *args, const char *name);
/* Leaves `*number` alone if the option was not given. False, having said why, unless its value is a
 * whole number from `min` to `max`. */
bool creel__option_int(const creel__args *args, const char *name, int64_t min, int64_t max,
                       int64_t *number);

/* These print the error and return the exit status: CREEL__EXIT_USAGE, and CREEL__EXIT_FAILED. */
CREEL_PRINTF(2, 3) int creel__usage_error(const creel__args *args, const char *format, ...);
CREEL_PRINTF(1, 2) int creel__failure(const char *format, ...);

/* Reads `words` into `args`, whose command is set. False when the program should exit with
 * `*status`: help was printed, or the usage is wrong. */
bool creel__args_parse(creel__args *args, char **words, int *status);
/* The command's option number `index`, counting through its tables; NULL past the last. */
const creel__option *creel__command_option(const creel__command *command, size_t index);
void creel__print_command_help(FILE *out, const creel__command *command);
void creel__print_program_help(FILE *out);

/* `word` as a shell reads it back, for messages that show a command to run. */
const char *creel__shell_quote(creel__arena *arena, const char *word);

#endif
