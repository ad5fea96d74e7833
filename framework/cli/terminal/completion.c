/* completion.c: completion scripts for bash and zsh. */
#include "cli/terminal/manual.h"

typedef enum value_kind {
    NO_VALUE,
    ANY_TEXT,
    A_FILE,
    A_CHOICE,
    A_SETTING
} value_kind;

static value_kind kind_of(const creel__option *option)
{
    static const char *const paths[] = {"FILE", "DIR", "FOLDER", "DB"};

    if (!option->value)
        return NO_VALUE;
    if (option->letter == 's' && strchr(option->value, '='))
        return A_SETTING;
    for (size_t i = 0; i < CREEL__COUNT(paths); i++) {
        if (strstr(option->value, paths[i]))
            return A_FILE;
    }
    return strchr(option->value, '|') ? A_CHOICE : ANY_TEXT;
}

static void print_choices(FILE *out, const creel__option *option)
{
    for (const char *c = option->value; *c; c++)
        fputc(*c == '|' ? ' ' : *c, out);
}

static void print_bash_option(FILE *out, const creel__option *option)
{
    if (kind_of(option) == NO_VALUE)
        return;
    fprintf(out, "        --%s", option->name);
    if (option->letter)
        fprintf(out, " | -%c", option->letter);
    switch (kind_of(option)) {
    case A_SETTING:
        fputs(") words=$settings; compopt -o nospace 2>/dev/null ;;\n", out);
        break;
    case A_CHOICE:
        fputs(") words='", out);
        print_choices(out, option);
        fputs("' ;;\n", out);
        break;
    default:
        fputs(") return ;;\n", out);
    }
}

static void print_bash_command(FILE *out, const creel__command *command)
{
    const creel__option *option;

    fprintf(out, "    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; (option = creel__command_option(command, i)); i++)
        print_bash_option(out, option);
    fputs("        *) [[ $word == -* ]] && words='--help", out);
    for (size_t i = 0; (option = creel__command_option(command, i)); i++)
        fprintf(out, " --%s", option->name);
    fputs("' ;;\n        esac ;;\n", out);
}

void creel__print_bash_completion(FILE *out, const creel__settings *settings)
{
    const creel__setting *setting;

    fputs("# Written by `creel help --format bash`. With nothing to offer, it leaves bash to offer "
          "files.\n"
          "_creel() {\n"
          "    local word=$2 previous=$3 words='' commands='",
          out);
    for (size_t i = 0; creel__commands[i]; i++)
        fprintf(out, " %s", creel__commands[i]->name);
    fputs("'\n    local settings='", out);
    for (size_t i = 0; (setting = creel__settings_at(settings, i)); i++)
        fprintf(out, " %s=", setting->row->name);
    fputs("'\n"
          "    COMPREPLY=()\n"
          "    [[ $COMP_CWORD == 1 ]] && words=\"$commands --help --version\"\n"
          "    [[ $COMP_CWORD == 2 && $previous == help ]] && words=$commands\n"
          "    [[ $COMP_CWORD == 1 ]] || case ${COMP_WORDS[1]} in\n",
          out);
    for (size_t i = 0; creel__commands[i]; i++)
        print_bash_command(out, creel__commands[i]);
    fputs("    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _creel creel\n",
          out);
}

/* For inside single quotes, in a specification where brackets and colons have meanings. */
static void print_zsh_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        else if (strchr("[]:\\", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void print_zsh_value(FILE *out, const creel__option *option)
{
    fputc(':', out);
    print_zsh_text(out, option->value);
    switch (kind_of(option)) {
    case A_SETTING:
        fputs(":{_describe setting settings -S =}", out);
        break;
    case A_CHOICE:
        fputs(":(", out);
        print_choices(out, option);
        fputc(')', out);
        break;
    default:
        fputs(kind_of(option) == A_FILE ? ":_files" : ": ", out);
    }
}

static void print_zsh_option(FILE *out, const creel__option *option)
{
    fprintf(out, " \\\n        %s", option->repeats ? "'*'" : "");
    if (option->letter)
        fprintf(out, "{-%c,--%s}'[", option->letter, option->name);
    else
        fprintf(out, "--%s'[", option->name);
    print_zsh_text(out, option->help);
    fputc(']', out);
    for (int words = !option->value ? 0 : option->takes_two_words ? 2 : 1; words > 0; words--)
        print_zsh_value(out, option);
    fputc('\'', out);
}

static void print_zsh_described(FILE *out, const char *name, const char *help)
{
    fprintf(out, "    '%s:", name);
    print_zsh_text(out, help);
    fputs("'\n", out);
}

void creel__print_zsh_completion(FILE *out, const creel__settings *settings)
{
    const creel__setting *setting;
    const creel__option *option;

    fputs("#compdef creel\n# Written by `creel help --format zsh`.\nlocal -a subcommands=(\n", out);
    for (size_t i = 0; creel__commands[i]; i++)
        print_zsh_described(out, creel__commands[i]->name, creel__commands[i]->summary);
    fputs(")\nlocal -a settings=(\n", out);
    for (size_t i = 0; (setting = creel__settings_at(settings, i)); i++)
        print_zsh_described(out, setting->row->name, setting->row->help);
    fputs(")\n"
          "if (( CURRENT == 2 )); then\n"
          "    _describe command subcommands\n"
          "    return\n"
          "fi\n"
          "shift words\n"
          "(( CURRENT-- ))\n"
          "case $words[1] in\n",
          out);
    for (size_t i = 0; creel__commands[i]; i++) {
        const creel__command *command = creel__commands[i];

        fprintf(out, "%s)\n    _arguments -S '--help[Describe this command]'", command->name);
        for (size_t k = 0; (option = creel__command_option(command, k)); k++)
            print_zsh_option(out, option);
        fprintf(out, " \\\n        '*: :%s' ;;\n",
                command == &creel__help_command ? "{_describe command subcommands}" : "_files");
    }
    fputs("esac\n", out);
}
