#include "support/unit.h"

#include "base/log.h"
#include "base/scope.h"
#include "base/table.h"

#include <errno.h>
#include <stdlib.h>

static creel__buffer seen;

static int forget_seen(void **unused)
{
    creel__buffer_free(&seen);
    return 0;
}

static void note(void *text)
{
    creel__buffer_add_text(&seen, text);
}

static void arena_allocations_are_aligned_and_apart(void **state)
{
    creel__arena arena = {0};
    creel__span blocks[500];
    uint64_t seed = 1;

    for (size_t i = 0; i < CREEL__COUNT(blocks); i++) {
        size_t len = next_random(&seed) % (i % 50 ? 100 : 100000);

        blocks[i] = (creel__span){memset(creel__arena_alloc(&arena, len), (char)i, len), len};
        assert_int_equal((uintptr_t)blocks[i].data % 8, 0);
    }
    for (size_t i = 0; i < CREEL__COUNT(blocks); i++) {
        for (size_t at = 0; at < blocks[i].len; at++)
            assert_true(blocks[i].data[at] == (char)i);
    }
    creel__arena_clear(&arena);
    assert_int_equal(arena.bytes, 0);
}

static void arena_cleanups_run_once_and_last_first(void **state)
{
    creel__arena arena = {0};

    creel__arena_defer(&arena, note, "a");
    creel__arena_defer(&arena, note, creel__arena_strdup(&arena, "b"));
    creel__arena_clear(&arena);
    creel__arena_clear(&arena);
    assert_string_equal(creel__buffer_text(&seen), "ba");
}

static void arena_arrays_and_text_grow(void **state)
{
    creel__arena arena = {0};
    size_t *array = NULL;

    for (size_t count = 0; count < 300; count++) {
        array = creel__arena_extend(&arena, array, count, sizeof *array);
        array[count] = count;
        assert_int_equal(strlen(creel__arena_printf(&arena, "%*s", (int)count, "")), count);
    }
    for (size_t i = 0; i < 300; i++)
        assert_int_equal(array[i], i);
    creel__arena_clear(&arena);
}

static void a_buffer_hands_over_its_text(void **state)
{
    creel__arena arena = {0};
    creel__buffer buffer = {0};

    for (size_t len = 0; len <= 10000; len += 5000) {
        for (size_t i = 0; i < len; i++)
            creel__buffer_printf(&buffer, "%zu", i % 10);
        assert_int_equal(strspn(creel__buffer_move(&buffer, &arena), "0123456789"), len);
        assert_null(buffer.data);
    }
    creel__arena_clear(&arena);
}

static void reading_a_file_says_why_it_failed(void **state)
{
    assert_false(creel__buffer_read_file(&seen, "/no/such/file"));
    assert_int_equal(errno, ENOENT);
    assert_false(creel__buffer_read_file(&seen, "/"));
    assert_int_equal(errno, EISDIR);
}

static void a_table_agrees_with_an_array(void **state)
{
    creel__table table = {0};
    void *model[700] = {0};
    uint64_t seed = 2;
    size_t count = 0;

    for (int round = 0; round < 20000; round++) {
        size_t key = next_random(&seed) % CREEL__COUNT(model);

        assert_ptr_equal(creel__table_get(&table, &key, sizeof key), model[key]);
        count -= model[key] != NULL;
        if (next_random(&seed) % 3) {
            creel__table_put(&table, &key, sizeof key)->value = model[key] = &model[key];
            count++;
        } else {
            assert_ptr_equal(creel__table_remove(&table, &key, sizeof key), model[key]);
            model[key] = NULL;
        }
    }
    assert_int_equal(table.count, count);
    for (creel__table_entry *entry = NULL; (entry = creel__table_next(&table, entry));)
        count--;
    assert_int_equal(count, 0);
    creel__table_clear(&table, NULL);
}

static void note_warning(creel__owner *owner, const char *message)
{
    creel__buffer_add_text(&seen, message);
}

static void a_scope_reports_to_its_owner_and_keeps_its_parent(void **state)
{
    creel__owner owner = {.warn = note_warning};
    creel__scope *parent = creel__scope_new(NULL);

    parent->owner = &owner;
    creel__arena_defer(&parent->arena, note, ", freed");

    creel__scope *child = creel__scope_new(parent), *outer = creel__scope_enter(child);
    creel__scope_unref(parent);
    creel_warn("warning %d", 1);
    creel__scope_fail(CREEL_MISUSE, "first");
    creel_error("second");
    assert_string_equal(child->failure, "first");
    assert_int_equal(child->failure_code, CREEL_MISUSE);
    assert_int_equal((uintptr_t)creel_alloc(1) % _Alignof(max_align_t), 0);
    assert_ptr_equal(creel__scope_enter(outer), child);
    creel__scope_unref(child);
    assert_string_equal(creel__buffer_text(&seen), "warning 1, freed");
}

static void note_line(creel_level level, const char *line, void *data)
{
    creel__buffer_printf(&seen, "%s: %s", creel__level_name(level), line);
}

static void the_log_shows_no_secret_or_control_code(void **state)
{
    creel__log_set_sink(note_line, NULL);
    creel__log_hide("open", false);
    creel__log_hide("open sesame", false);
    creel_log(CREEL_DEBUG, "below the level");
    creel_log(CREEL_WARNING, "open sesame\n\x1b[2J é \xff %s", "open");
    creel__log_set_sink(NULL, NULL);
    assert_string_equal(creel__buffer_text(&seen), "warning: ***\\n\\x1b[2J é \ufffd ***");
}

static void a_short_secret_is_hidden_only_where_it_stands_as_one(void **state)
{
    creel__log_set_sink(note_line, NULL);
    creel__log_hide("p", true);
    creel__log_hide("in", false);
    creel_log(CREEL_WARNING, "http://u:p@h/p/login?pw=in");
    creel__log_set_sink(NULL, NULL);
    assert_string_equal(creel__buffer_text(&seen), "warning: http://u:***@h/p/login?pw=***");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(arena_allocations_are_aligned_and_apart, forget_seen),
        cmocka_unit_test_teardown(arena_cleanups_run_once_and_last_first, forget_seen),
        cmocka_unit_test_teardown(arena_arrays_and_text_grow, forget_seen),
        cmocka_unit_test_teardown(a_buffer_hands_over_its_text, forget_seen),
        cmocka_unit_test_teardown(reading_a_file_says_why_it_failed, forget_seen),
        cmocka_unit_test_teardown(a_table_agrees_with_an_array, forget_seen),
        cmocka_unit_test_teardown(a_scope_reports_to_its_owner_and_keeps_its_parent, forget_seen),
        cmocka_unit_test_teardown(the_log_shows_no_secret_or_control_code, forget_seen),
        cmocka_unit_test_teardown(a_short_secret_is_hidden_only_where_it_stands_as_one,
                                  forget_seen),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
