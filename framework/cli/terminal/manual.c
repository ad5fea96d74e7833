#include "cli/terminal/manual.h"

#include "app/launch/launch.h"
#include "app/plugins/registry.h"
#include "engine/crawl/crawl.h"

/* Only what is built in: no config file, environment or plugin changes the manual. */
static creel__settings *builtin_settings(creel__arena *arena)
{
    creel__settings *settings = creel__settings_new();
    const creel__declared *next = creel__module_declarations(creel__builtin_module(), arena);

    creel__settings_declare(settings, creel__engine_settings);
    creel__settings_declare(settings, creel__verdict_settings);
    for (; next->declaration; next++) {
        const creel_spider *spider = next->declaration;
        const creel__stage_head *stage = next->declaration;

        creel__settings_declare(settings, next->kind == CREEL_KIND_SPIDER ? spider->declares
                                                                          : stage->declares);
    }
    return settings;
}

void creel__print_manual(FILE *out, creel__arena *arena, const char *format)
{
    creel__settings *settings = builtin_settings(arena);

    if (strcmp(format, "man") == 0)
        creel__print_man_page(out, settings);
    else if (strcmp(format, "bash") == 0)
        creel__print_bash_completion(out, settings);
    else
        creel__print_zsh_completion(out, settings);
    creel__settings_free(settings);
}
