/* man_page.c: creel(1), in roff. */
#include "cli/terminal/manual.h"

/* `newline` stands for each line break in the text. */
static void print_escaped(FILE *out, const char *text, const char *newline)
{
    /* A line that began with a dot or an apostrophe would be a request. */
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '\n')
            fprintf(out, "%s\\&", text[1] ? newline : "");
        else if (*text == '\\')
            fputs("\\e", out);
        else if (*text == '-')
            fputs("\\-", out);
        else if (*text == '\'')
            fputs("\\(aq", out);
        else if (*text == '`')
            fputs("\\(ga", out);
        else
            fputc(*text, out);
    }
}

static void print_line(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    print_escaped(out, text, "\n.PP\n");
    fputs(after, out);
}

static void print_option(FILE *out, const creel__option *option)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    print_line(out, "\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_line(out, " \\fI", option->value, "\\fR");
    print_line(out, "\n", option->help, "\n");
}

static void print_command(FILE *out, const creel__command *command)
{
    const creel__option *option;

    fprintf(out, ".SS creel %s", command->name);
    print_line(out, " ", command->operands ? command->operands : "", "\n");
    print_line(out, "", command->summary, ".\n");
    if (command->description)
        print_line(out, ".PP\n", command->description, "\n");
    for (size_t i = 0; (option = creel__command_option(command, i)); i++)
        print_option(out, option);
    if (command->examples) {
        fputs(".PP\n.RS 4\n.EX\n", out);
        print_escaped(out, command->examples, "\n");
        fputs("\n.EE\n.RE\n", out);
    }
}

static void print_setting(FILE *out, const creel__setting_spec *row)
{
    print_line(out, ".TP\n\\fB", row->name, "\\fR");
    fprintf(out, " (%s", creel__setting_type_name(row->type));
    if (row->fallback && *row->fallback)
        print_line(out, ", default ", row->fallback, "");
    if (row->check)
        print_line(out, ", must be ", row->check->expected, "");
    print_line(out, ")\n", row->help, "\n");
}

void creel__print_man_page(FILE *out, const creel__settings *settings)
{
    const creel__setting *setting;

    fprintf(out, ".TH CREEL 1 \"\" \"creel %s\" \"User Commands\"\n", creel_version());
    fputs(".nh\n.ad l\n"
          ".SH NAME\n"
          "creel \\- crawl websites into SQLite\n"
          ".SH SYNOPSIS\n"
          ".B creel\n.I COMMAND\n.RI [ ARGUMENTS ]\n"
          ".SH DESCRIPTION\n"
          "Creel crawls websites.\n"
          "A spider says which links to follow and which rows, called items, to store.\n"
          "You can use the built-in spider, or write one in YAML or in C.\n.PP\n"
          "One SQLite file, called DB below, holds the queue and the results.\n"
          "So a crawl that is stopped or killed resumes with nothing lost.\n"
          "A pass is one whole crawl, however often it is resumed, and a file can hold many.\n.PP\n"
          "Data goes to standard output; progress and logs go to standard error.\n"
          ".SH COMMANDS\n",
          out);
    for (size_t i = 0; creel__commands[i]; i++)
        print_command(out, creel__commands[i]);
    fputs(".SH SETTINGS\n"
          "Change a setting with\n.BI \\-s \" NAME\" = VALUE\\fR.\n"
          "A time is in seconds, unless it has a unit, as in 500ms.\n"
          "A size is in bytes, unless it has a unit, as in 256MB.\n"
          "Commas separate the members of a list.\n",
          out);
    for (size_t i = 0; (setting = creel__settings_at(settings, i)); i++)
        print_setting(out, setting->row);
    fputs(".SH EXIT STATUS\n"
          ".TP\n0\nFinished, or reached a limit that was asked for.\n"
          ".TP\n1\nFailed, or the data cannot be trusted.\n"
          ".TP\n2\nWrong usage.\n"
          ".TP\n128+N\nStopped by signal N.\n"
          ".SH SEE ALSO\n"
          ".BR sqlite3 (1),\nand the manual in\n.I share/doc/creel\nunder the same prefix.\n",
          out);
}
