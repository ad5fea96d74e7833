/* verdict.c: whether a run counts as failed, and the settings that say so. */
#include "app/launch/launch.h"

#include <stdlib.h>

/* "NAME=90%". The name runs to the last "=". */
static bool read_rule(const char *text, size_t *name_len, double *percent)
{
    const char *equals = text ? strrchr(text, '=') : NULL;
    char *end;

    if (!equals || equals == text)
        return false;
    *name_len = (size_t)(equals - text);
    *percent = strtod(equals + 1, &end);
    return end > equals + 1 && strcmp(end, "%") == 0 && *percent >= 0 && *percent <= 100;
}

static bool is_fill_rules(const creel_value *value)
{
    size_t name_len;
    double percent;

    for (size_t i = 0; i < value->count; i++)
        if (!read_rule(creel_value_text(value->members[i]), &name_len, &percent))
            return false;
    return true;
}

static const creel__setting_check fill_rules = {is_fill_rules,
                                                "entries such as price=90% or product.price=90%"};

static const creel__setting_spec settings[] = {
    {"min_items", CREEL_SETTING_INT, "0", "Exit with status 1 if fewer items than this were stored",
     .scope = CREEL__PER_CRAWL},
    {"max_failed", CREEL_SETTING_INT, NULL, "Exit with status 1 if more requests than this failed",
     .scope = CREEL__PER_CRAWL},
    {"min_fill", CREEL_SETTING_LIST, NULL,
     "Exit with status 1 if a field is filled in less than this share of the rows",
     .scope = CREEL__PER_CRAWL, .check = &fill_rules},
    {"limit_ends_pass", CREEL_SETTING_BOOL, "false",
     "Let --again begin a new pass when a limit such as max_pages has stopped the last",
     .scope = CREEL__PER_CRAWL},
    {0},
};

const creel_setting_row *const creel__verdict_settings = CREEL__SETTINGS_IN(settings);

static creel__expectations expectations_of(creel__launch *launch)
{
    const creel_value *entries = creel__settings_get(launch->settings, "min_fill");
    CREEL__ARRAY(creel__fill_rule) rules = {0};

    for (size_t i = 0; i < creel_value_count(entries); i++) {
        const char *text = creel_value_text(entries->members[i]);
        size_t name_len;
        double percent;

        if (read_rule(text, &name_len, &percent))
            *CREEL__APPEND(&launch->arena, rules) =
                (creel__fill_rule){creel__arena_copy(&launch->arena, text, name_len), percent};
    }
    return (creel__expectations){
        .min_items = creel_value_int(creel__settings_get(launch->settings, "min_items"), 0),
        .max_failed =
            creel_value_int(creel__settings_get(launch->settings, "max_failed"), INT64_MAX),
        .min_fill = rules.list,
        .min_fill_count = rules.count};
}

const char *creel__launch_judge_run(creel__launch *launch)
{
    const creel__progress *outcome = &launch->outcome;
    creel__expectations expected = expectations_of(launch);

    expected.finished = outcome->ending == CREEL__FINISHED;
    expected.at_limit = outcome->at_limit;
    expected.done_elsewhere = outcome->done_elsewhere;
    /* After a kill, the first run to be stopped has nothing to be blamed for. */
    if (!expected.finished && creel__file_progress(launch->file) == launch->progress_before &&
        creel__file_was_stopped(launch->file))
        expected.stalled_by = creel__mask_text(&launch->secrets, CREEL__HIDE_IN_MESSAGE,
                                               &launch->arena, outcome->reason);
    launch->findings = creel__file_review(launch->file, &launch->arena, &expected);
    return creel__verdict(&launch->arena, launch->findings);
}

const char *creel__launch_judge_finished(creel__launch *launch)
{
    creel__expectations expected = expectations_of(launch);
    char *error = NULL;
    creel__reader *reader = creel__reader_open(launch->db, &error);

    expected.finished = true;

    const char *verdict =
        reader && creel__reader_review(reader, &launch->arena, &expected, &launch->findings)
            ? creel__verdict(&launch->arena, launch->findings)
            : creel__arena_strdup(&launch->arena, reader ? creel__reader_error(reader) : error);
    creel__reader_close(reader);
    free(error);
    return verdict;
}
