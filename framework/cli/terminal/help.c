/* help.c: `--help`, written from the commands' tables. */
#include "cli/command.h"

enum {
    WIDTH = 80,
    HELP_COLUMN = 28
};

/* Writes words from `column` on, and starts further lines at `indent`. */
static void print_wrapped(FILE *out, const char *text, int column, int indent)
{
    while (*text) {
        int len = (int)strcspn(text, " \n");

        if (column > indent && column + 1 + len > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", len, text);
        text += len;
        if (*text == '\n' && text[1])
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
        text += *text != '\0';
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const creel__option *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

    column += fprintf(out, "--%s%s%s", option->name, option->value ? " " : "",
                      option->value ? option->value : "");
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    print_wrapped(out, option->help, HELP_COLUMN, HELP_COLUMN);
}

void creel__print_command_help(FILE *out, const creel__command *command)
{
    const creel__option *option = creel__command_option(command, 0);

    fprintf(out, "Usage: creel %s%s%s%s\n\n%s.\n", command->name, command->operands ? " " : "",
            command->operands ? command->operands : "", option ? " [OPTIONS]" : "",
            command->summary);
    if (command->description) {
        fputc('\n', out);
        print_wrapped(out, command->description, 0, 0);
    }
    if (option)
        fputs("\nOptions:\n", out);
    for (size_t i = 0; (option = creel__command_option(command, i)); i++)
        print_option(out, option);
    if (command->examples)
        fputs("\nExamples:\n", out);
    for (const char *line = command->examples; line && *line;) {
        int len = (int)strcspn(line, "\n");

        fprintf(out, "  %.*s\n", len, line);
        line += len + (line[len] == '\n');
    }
}

void creel__print_program_help(FILE *out)
{
    fputs("Usage: creel COMMAND [ARGUMENTS]\n\n"
          "Crawls websites into SQLite. One file, called DB in these texts, holds a crawl's\n"
          "queue and its results, so a crawl that is stopped can carry on where it was.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; creel__commands[i]; i++)
        fprintf(out, "  %-10s %s\n", creel__commands[i]->name, creel__commands[i]->summary);
    fputs("\nTo begin, try `creel crawl URL --depth 1`, and then `creel sql site.db`.\n"
          "`creel COMMAND --help` describes a command.\n"
          "`creel --version` prints the version.\n",
          out);
}
