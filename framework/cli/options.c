/* options.c: reads a command line by the command's tables. Options and operands mix freely. */
#include "base/nearest.h"
#include "cli/command.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct creel__given {
    const creel__option *option;
    const char *value;
};

const creel__option *creel__command_option(const creel__command *command, size_t index)
{
    for (size_t table = 0; table < CREEL__COUNT(command->options); table++) {
        for (const creel__option *row = command->options[table]; row && row->name; row++) {
            if (index-- == 0)
                return row;
        }
    }
    return NULL;
}

static void log_error(const char *format, va_list values)
{
    char *message = creel__vasprintf(format, values);

    creel_log(CREEL_ERROR, "%s", message);
    free(message);
}

int creel__usage_error(const creel__args *args, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    log_error(format, values);
    va_end(values);
    fprintf(stderr, "Run `creel %s --help` for its usage.\n", args->command->name);
    return CREEL__EXIT_USAGE;
}

int creel__failure(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    log_error(format, values);
    va_end(values);
    return CREEL__EXIT_FAILED;
}

static const struct creel__given *last_given(const creel__args *args, const char *name)
{
    for (size_t i = args->given_count; i-- > 0;) {
        if (strcmp(args->given[i].option->name, name) == 0)
            return &args->given[i];
    }
    return NULL;
}

bool creel__flag(const creel__args *args, const char *name)
{
    return last_given(args, name) != NULL;
}

const char *creel__option_value(const creel__args *args, const char *name)
{
    const struct creel__given *given = last_given(args, name);

    return given ? given->value : NULL;
}

const char **creel__option_values(creel__args *args, const char *name)
{
    const char **values =
        creel__arena_zalloc(&args->arena, (args->given_count + 1) * sizeof *values);

    for (size_t i = 0, count = 0; i < args->given_count; i++) {
        if (strcmp(args->given[i].option->name, name) == 0)
            values[count++] = args->given[i].value;
    }
    return values;
}

bool creel__option_int(const creel__args *args, const char *name, int64_t min, int64_t max,
                       int64_t *number)
{
    const char *text = creel__option_value(args, name);
    char *end = NULL;

    if (!text)
        return true;
    errno = 0;

    int64_t read = strtoll(text, &end, 10);

    if (end == text || *end || errno || read < min || read > max) {
        creel__usage_error(
            args, "--%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name,
            min, max, text);
        return false;
    }
    *number = read;
    return true;
}

const char *creel__shell_quote(creel__arena *arena, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    creel__buffer out = {0};

    if (*word && !word[strspn(word, plain)])
        return word;
    creel__buffer_add_char(&out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            creel__buffer_add_text(&out, "'\\'");
        creel__buffer_add_char(&out, *word);
    }
    creel__buffer_add_char(&out, '\'');
    return creel__buffer_move(&out, arena);
}

/* The option that `word` names, and the value joined to it, if any. NULL if it is unknown. */
static const creel__option *find_option(creel__args *args, const char *word, const char **value)
{
    bool is_long = word[1] == '-';
    size_t len = strcspn(word, "=");
    const char *typed = creel__arena_copy(&args->arena, word, len);
    creel__nearest nearest = {.typed = typed + 1 + is_long};
    const creel__option *option;

    for (size_t i = 0; (option = creel__command_option(args->command, i)); i++) {
        if (is_long && strcmp(option->name, nearest.typed) == 0) {
            *value = word[len] ? word + len + 1 : NULL;
            return option;
        }
        creel__nearest_offer(&nearest, option->name);
    }

    /* "-allow" is a mistyped "--allow", and not "-a llow". */
    bool one_dash_short = nearest.best && nearest.distance == 0 && !word[len];

    for (size_t i = 0; (option = creel__command_option(args->command, i)); i++) {
        if (!is_long && !one_dash_short && option->letter == word[1]) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    creel__nearest_offer(&nearest, "help");
    creel__usage_error(args, "creel %s has no option %s%s", args->command->name, typed,
                       creel__nearest_hint(&nearest, &args->arena, "--"));
    return NULL;
}

static bool is_allowed(const char *choices, const char *value)
{
    if (!strchr(choices, '|') || strpbrk(choices, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return true;
    for (size_t len;; choices += len + 1) {
        len = strcspn(choices, "|");
        if (len == strlen(value) && memcmp(choices, value, len) == 0)
            return true;
        if (!choices[len])
            return false;
    }
}

static void add_given(creel__args *args, const creel__option *option, const char *value)
{
    args->given =
        creel__arena_extend(&args->arena, args->given, args->given_count, sizeof *args->given);
    args->given[args->given_count++] = (struct creel__given){option, value};
}

/* Moves `*at` to the option's last word. Returns an exit status. */
static int read_option(creel__args *args, char **words, size_t *at)
{
    const char *value = NULL;
    const creel__option *option = find_option(args, words[*at], &value);

    if (!option)
        return CREEL__EXIT_USAGE;
    if (!option->value) {
        if (value)
            return creel__usage_error(args, "--%s takes no value", option->name);
        add_given(args, option, NULL);
        return CREEL__EXIT_OK;
    }
    if (!option->repeats && creel__flag(args, option->name))
        return creel__usage_error(args, "--%s is given twice", option->name);
    for (int wanted = option->takes_two_words ? 2 : 1; wanted > 0; wanted--, value = NULL) {
        if (!value && !(value = words[++*at]))
            return creel__usage_error(args, "--%s needs %s", option->name, option->value);
        if (!is_allowed(option->value, value))
            return creel__usage_error(args, "--%s must be one of %s, not \"%s\"", option->name,
                                      option->value, value);
        add_given(args, option, value);
    }
    return CREEL__EXIT_OK;
}

static int check_operands(const creel__args *args)
{
    const creel__command *command = args->command;

    if (args->operand_count < (size_t)command->min_operands)
        return creel__usage_error(args, "creel %s needs %s", command->name, command->operands);
    if (command->max_operands >= 0 && args->operand_count > (size_t)command->max_operands)
        return creel__usage_error(args, "creel %s did not expect \"%s\"", command->name,
                                  args->operands[command->max_operands]);
    return CREEL__EXIT_OK;
}

bool creel__args_parse(creel__args *args, char **words, int *status)
{
    size_t count = 0;
    bool only_operands = false;

    while (words[count])
        count++;
    /* Room to read every optional operand as NULL. */
    args->operands = creel__arena_zalloc(&args->arena, (count + 8) * sizeof *args->operands);
    *status = CREEL__EXIT_OK;
    for (size_t at = 0; at < count && *status == CREEL__EXIT_OK; at++) {
        const char *word = words[at];

        if (only_operands || word[0] != '-' || !word[1]) {
            args->operands[args->operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            creel__print_command_help(stdout, args->command);
            return false;
        } else {
            *status = read_option(args, words, &at);
        }
    }
    if (*status == CREEL__EXIT_OK)
        *status = check_operands(args);
    return *status == CREEL__EXIT_OK;
}
