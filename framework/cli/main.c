/* main.c: finds the command and runs it. */
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/terminal/manual.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

const creel__command *const creel__commands[] = {
#define CREEL__COMMAND(name) &creel__##name##_command,
#include "cli/commands.def"
    NULL};

/* NULL, having said so, if there is none. */
static const creel__command *find_command(creel__args *args, const char *name)
{
    creel__nearest nearest = {.typed = name};
    const char *extension = strrchr(name, '.');

    for (size_t i = 0; creel__commands[i]; i++) {
        if (strcmp(creel__commands[i]->name, name) == 0)
            return creel__commands[i];
        creel__nearest_offer(&nearest, creel__commands[i]->name);
    }
    if (strstr(name, "://"))
        nearest.best = "crawl";
    else if (extension && (strcmp(extension, ".c") == 0 || strcmp(extension, ".so") == 0))
        nearest.best = "run";
    else if (strcmp(name, "version") == 0)
        nearest.best = "--version";
    creel__failure("there is no command \"%s\"%s", name,
                   creel__nearest_hint(&nearest, &args->arena, "creel "));
    fputs("Run `creel --help` for the list.\n", stderr);
    return NULL;
}

static int help(creel__args *args)
{
    const char *format = creel__option_value(args, "format");

    if (format && args->operand_count)
        return creel__usage_error(args, "--format covers every command, and takes none");
    if (format) {
        creel__print_manual(stdout, &args->arena, format);
        return CREEL__EXIT_OK;
    }
    if (!args->operand_count) {
        creel__print_program_help(stdout);
        return CREEL__EXIT_OK;
    }

    const creel__command *command = find_command(args, args->operands[0]);

    if (!command)
        return CREEL__EXIT_USAGE;
    creel__print_command_help(stdout, command);
    return CREEL__EXIT_OK;
}

static const creel__option help_options[] = {
    {.name = "format",
     .value = "man|bash|zsh",
     .help = "Print the man page, or a completion script for that shell"},
    {0},
};

const creel__command creel__help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "Describe a command",
    .max_operands = 1,
    .options = {help_options},
    .run = help,
};

static int dispatch(creel__args *args)
{
    const char *first = args->argv[1];
    int status = CREEL__EXIT_USAGE;

    if (!first) {
        creel__print_program_help(stderr);
        return CREEL__EXIT_USAGE;
    }
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0) {
        printf("creel %s\n", creel_version());
        return CREEL__EXIT_OK;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        first = "help";
    args->command = find_command(args, first);
    if (args->command && creel__args_parse(args, args->argv + 2, &status))
        status = args->command->run(args);
    return status;
}

/* If one were left closed, a socket or a file would take its number and be sent the log. */
static void fill_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return;
    }
}

int main(int argc, char **argv)
{
    creel__args args = {.argv = argv};

    fill_standard_descriptors();
    /* A closed socket, and a file at its size limit, are errors to report and not reasons to die.
     */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
    /* Or each page's memory would go back to the kernel, and be faulted in again for the next. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif

    int status = argc ? dispatch(&args) : CREEL__EXIT_USAGE;

    /* A reader that has had enough, such as `head`, is no failure. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && status == CREEL__EXIT_OK)
        status = creel__failure("cannot write to standard output: %s", strerror(errno));
    creel__arena_clear(&args.arena);
    return status;
}
