#include "support/async.h"

#include "base/log.h"

#include <dirent.h>
#include <event2/event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct event_base *test_loop;
size_t freed_count;

static char last_line[512];
static size_t line_count, descriptors_before;

static void keep_line(creel_level level, const char *line, void *data)
{
    snprintf(last_line, sizeof last_line, "%s", line);
    line_count++;
}

static size_t descriptor_count(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;

    assert_non_null(folder);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

/* Only Creel's: a sanitizer may have threads of its own. */
size_t thread_count(void)
{
    DIR *folder = opendir("/proc/self/task");
    size_t count = 0;

    assert_non_null(folder);
    for (const struct dirent *task; folder && (task = readdir(folder));) {
        char path[300], name[16] = "";

        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (file) {
            count += fgets(name, sizeof name, file) && strncmp(name, "creel-", 6) == 0;
            fclose(file);
        }
    }
    if (folder)
        closedir(folder);
    return count;
}

int set_up_loop(void **state)
{
    descriptors_before = descriptor_count();
    freed_count = line_count = 0;
    creel__log_set_sink(keep_line, NULL);
    test_loop = event_base_new();
    return creel__loop_attach(test_loop) ? 0 : -1;
}

int tear_down_loop(void **state)
{
    size_t deferreds = creel__deferred_count();
    int events = event_base_get_num_events(test_loop, EVENT_BASE_COUNT_ADDED);

    creel__loop_detach();
    event_base_free(test_loop);
    assert_string_equal(line_count ? last_line : "", "");
    assert_int_equal(deferreds, 0);
    assert_int_equal(events, 0);
    assert_int_equal(descriptor_count(), descriptors_before);
    /* A joined thread stays listed for a moment. */
    for (int tries = 0; tries < 5000 && thread_count(); tries++)
        usleep(1000);
    assert_int_equal(thread_count(), 0);
    return 0;
}

void run_loop(void)
{
    assert_int_equal(event_base_dispatch(test_loop), 1);
}

void count_free(void *data)
{
    freed_count++;
}

creel_deferred *unfired(void)
{
    return creel_deferred_new(NULL, NULL, NULL);
}

void expect_data(creel_deferred *deferred, const void *data)
{
    const creel_result *result = creel__deferred_take(deferred);

    assert_non_null(result);
    if (!creel_result_ok(result))
        fail_msg("failed: %s", creel_result_message(result));
    assert_ptr_equal(creel_result_data(result), data);
    creel__result_unref(result);
}

void expect_failure(creel_deferred *deferred, creel_code code, const char *part_of_message)
{
    const creel_result *result = creel__deferred_take(deferred);

    assert_non_null(result);
    assert_string_equal(creel_code_name(creel_result_code(result)), creel_code_name(code));
    if (!strstr(creel_result_message(result), part_of_message))
        fail_msg("\"%s\" lacks \"%s\"", creel_result_message(result), part_of_message);
    creel__result_unref(result);
}

void expect_logged(const char *part)
{
    assert_int_equal(line_count, 1);
    if (!strstr(last_line, part))
        fail_msg("\"%s\" lacks \"%s\"", last_line, part);
    line_count = 0;
}
