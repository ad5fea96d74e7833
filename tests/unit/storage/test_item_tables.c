/* Items as rows: any name, exact types, keys, indexes and the item limit. */
#include "support/crawl_files.h"

static const creel__run_options keyed = {
    .again = true,
    .tables =
        CREEL_TABLES({"t", CREEL_LIST("shop", "sku"), CREEL_LIST("price")}, {.name = "unused"})};

static void emit(creel__file *file, const char *type, const char *json)
{
    creel__outcome *outcome = outcome_with_children(NULL, 0);

    add_item(outcome, type, json);
    write_outcome(file, outcome);
}

static void values_keep_their_types(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__outcome *outcome = outcome_of(page(1), CREEL__DONE);

    CREEL_EACH(json, CREEL_LIST("\"007\"", "9223372036854775807", "1.0", "true", "null", "\"\"",
                                "\"a\\u0000b\"", "[1,{\"a\":\"é\"}]"))
        add_item(outcome, "t", creel__arena_printf(test_arena(), "{\"v\":%s}", json));
    creel_item_set_blob(add_item(outcome, "t", "{}"), "v", "", 0);
    creel_item_set_blob(add_item(outcome, "t", "{}"), "v", "\0\xff", 2);
    write_outcome(file, QUEUE(page(1)));
    write_outcome(file, outcome);
    stop_crawl(file, true);
    assert_query("SELECT quote(v) FROM t",
                 "'007';9223372036854775807;1.0;1;NULL;'';'a';'[1,{\"a\":\"é\"}]';X'';X'00FF'");
    assert_query("SELECT _id, _request, _pass, _at, hex(v) FROM t WHERE _id = 7",
                 "7|1|1|2023-11-14T22:13:20.123Z|610062");
}

static void any_field_name_works_and_keeps_its_column(void **state)
{
    creel__file *file = start_crawl(NULL);

    emit(file, "t",
         "{\"a\\\"); DROP\":1,\"select\":2,\"价 格\":3,\"Price\":4,\"_id\":5,\"%s?\":6}");
    emit(file, "t", "{\"price\":7,\"price_2\":8,\"rowid\":9,\"\":10,\"_EXTRA\":11}");
    stop_crawl(file, false);
    file = start_crawl(NULL);
    emit(file, "t", "{\"price_2\":12,\"price\":13,\"_id\":14}");
    stop_crawl(file, true);
    assert_query("SELECT name FROM pragma_table_info('t') WHERE cid > 3",
                 "a\"); DROP;select;价 格;Price;_id_2;%s?;price_2;price_2_2;rowid;;_EXTRA_2");
    assert_query("SELECT _id, _id_2, price, price_2, price_2_2, \"\" FROM t",
                 "1|5|4|null|null|null;2|null|null|7|8|10;3|14|null|13|12|null");
    assert_query("SELECT column_name FROM creel_columns WHERE field = 'price'", "price_2");
}

static void any_type_name_works(void **state)
{
    stop_crawl(start_crawl(NULL), false);
    change_file(CRAWL_DB, "CREATE VIEW mine AS SELECT 1");

    creel__file *file = start_crawl(NULL);
    CREEL_EACH(type, CREEL_LIST("order", "Order", "a\"b", "creel_requests", "SQLite_master", "",
                                "mine", "sqlite", "SQLITE", "order"))
        emit(file, type, "{\"n\":1}");
    stop_crawl(file, true);
    assert_query("SELECT table_name FROM creel_columns",
                 "order;Order_2;a\"b;item_creel_requests;item_SQLite_master;item_;mine_2;sqlite;"
                 "item_SQLITE_2");
    assert_query("SELECT count(*) FROM \"order\", \"a\"\"b\", item_creel_requests", "2");
}

static void fields_past_the_column_limit_go_into_json(void **state)
{
    creel__file *file = start_crawl(&keyed);
    creel__outcome *outcome = outcome_with_children(NULL, 0);
    creel_item *item = add_item(outcome, "t", "{}");

    for (int i = 0; i < 2500; i++)
        creel_item_set_int(item, creel__arena_printf(test_arena(), "f%d", i), i);
    creel_item_set_int(item, "shop", 1);
    creel_item_set_int(item, "sku", 1);
    write_outcome(file, outcome);
    stop_crawl(file, false);

    file = start_crawl(&keyed);
    emit(file, "t", "{\"shop\":1,\"sku\":1,\"f2499\":\"new\",\"late\":[1]}");
    emit(file, "t", "{\"f0\":5}");
    stop_crawl(file, true);
    assert_query("SELECT f0, f1896, _extra ->> 'f1897', _extra ->> 'f2499', _extra -> 'late',"
                 " (SELECT count(*) FROM json_each(_extra)) FROM t",
                 "0|1896|1897|new|[1]|604;5|null|null|null|null|0");
}

static void a_key_updates_the_row_within_a_pass(void **state)
{
    creel__file *file = start_crawl(&keyed);

    emit(file, "t", "{\"name\":\"Pen\",\"price\":1,\"shop\":\"a\",\"sku\":\"1\",\"note\":\"x\"}");
    emit(file, "t", "{\"shop\":\"a\",\"sku\":1}");
    emit(file, "t", "{\"shop\":\"a\"}");
    emit(file, "t", "{\"shop\":\"a\"}");
    stop_crawl(file, false);
    file = start_crawl(&keyed);
    emit(file, "t", "{\"sku\":\"1\",\"shop\":\"a\",\"price\":2,\"note\":null,\"colour\":\"red\"}");
    stop_crawl(file, true);
    assert_int_equal(crawl_summary()->tables[0].rows, 4);

    file = start_crawl(&keyed);
    emit(file, "t", "{\"shop\":\"a\",\"sku\":\"1\",\"price\":3}");
    stop_crawl(file, true);
    assert_query("SELECT _id, _pass, name, price, note, colour FROM t WHERE sku = '1'",
                 "1|1|Pen|2|null|red;5|2|null|3|null|null");
    assert_mentions(query_file(CRAWL_DB, "EXPLAIN QUERY PLAN SELECT * FROM t WHERE price = 1"),
                    "USING INDEX");
    assert_query("SELECT name FROM pragma_table_info('t') WHERE cid = 4", "name");
    assert_query("SELECT count(*) FROM unused", "0");
}

static void a_key_can_be_declared_for_rows_that_break_it(void **state)
{
    creel__file *file = start_crawl(NULL);

    emit(file, "t", "{\"shop\":1,\"sku\":1}");
    emit(file, "t", "{\"shop\":1,\"sku\":1}");
    stop_crawl(file, false);
    file = start_crawl(&keyed);
    emit(file, "t", "{\"shop\":1,\"sku\":1,\"price\":9}");
    stop_crawl(file, true);
    assert_query("SELECT count(*), sum(price) FROM t", "2|9");
}

static void the_user_may_change_a_table_between_runs(void **state)
{
    creel__file *file = start_crawl(NULL);

    emit(file, "t", "{\"a\":1,\"b\":2}");
    emit(file, "u", "{\"a\":1}");
    stop_crawl(file, false);
    change_file(CRAWL_DB, "ALTER TABLE t DROP COLUMN a; ALTER TABLE t ADD COLUMN c; DROP TABLE u");
    assert_int_equal(crawl_summary()->table_count, 1);
    file = start_crawl(NULL);
    emit(file, "t", "{\"a\":3,\"b\":4,\"c\":5}");
    emit(file, "u", "{\"a\":6}");
    stop_crawl(file, true);
    assert_query("SELECT t.a, b, c, c_2, u.a FROM t, u", "null|2|null|null|6;3|4|null|5|6");
    assert_int_equal(crawl_summary()->tables[1].rows, 1);
}

static void items_past_the_limit_wait_for_a_higher_one(void **state)
{
    creel__file *file = start_crawl(&(creel__run_options){.max_items = 2});

    for (int n = 1; n <= 5; n++)
        emit(file, "t", creel__arena_printf(test_arena(), "{\"n\":%d,\"f%d\":[%d]}", n, n, n));
    stop_crawl(file, true);
    assert_query("SELECT n FROM t", "1;2");
    assert_int_equal(crawl_summary()->held_items, 3);

    file = start_crawl(&(creel__run_options){.max_items = 3, .again = true});
    emit(file, "t", "{\"n\":6}");
    stop_crawl(file, false);
    assert_query("SELECT n, _pass, f3 FROM t", "1|1|null;2|1|null;3|1|[3];6|2|null");

    stop_crawl(start_crawl(NULL), true);
    assert_query("SELECT n FROM t WHERE _pass = 1", "1;2;3;4;5");
    assert_query("SELECT items, held_items FROM creel_passes", "5|0;1|0");
}

static void the_summary_names_fields_that_were_always_empty(void **state)
{
    creel__file *file = start_crawl(NULL);

    emit(file, "t", "{\"a\":null,\"b\":\"\",\"c\":0,\"d\":[],\"e\":\"x\"}");
    commit_crawl(file);
    emit(file, "t", "{\"a\":\"\",\"b\":\"x\",\"e\":null}");
    stop_crawl(file, true);

    const creel__table_summary *table = crawl_summary()->tables;
    assert_int_equal(table->rows, 2);
    assert_string_equal(table->empty_fields[0], "a");
    assert_string_equal(table->empty_fields[1], "d");
    assert_null(table->empty_fields[2]);

    file = start_crawl(&(creel__run_options){.again = true});
    emit(file, "t", "{\"e\":null}");
    stop_crawl(file, true);
    table = crawl_summary()->tables;
    assert_string_equal(table->empty_fields[0], "e");
    assert_null(table->empty_fields[1]);
}

static void a_reader_lists_tables_and_knows_what_a_column_held(void **state)
{
    creel__file *file = start_crawl(NULL);
    char *error = NULL;

    emit(file, "t", "{\"flag\":true,\"tags\":[]}");
    stop_crawl(file, true);
    change_file(CRAWL_DB, "CREATE VIEW broken AS SELECT * FROM nowhere");

    creel__reader *reader = creel__reader_open(CRAWL_DB, &error);
    const creel__relation *relations = creel__reader_relations(reader, test_arena());
    assert_true(relations[0].holds_items);
    assert_string_equal(relations[0].columns[5], "tags");
    assert_string_equal(relations[1].name, "broken");
    assert_string_equal(relations[2].name, "creel_archive");

    creel__rows *rows = creel__reader_query(reader, "SELECT tags AS x, flag, 1 FROM t", NULL);
    assert_true(creel__rows_next(rows));
    assert_int_equal(creel__rows_item_types(rows, 0), 1 << CREEL_LIST);
    assert_int_equal(creel__rows_item_types(rows, 1), 1 << CREEL_BOOL);
    assert_int_equal(creel__rows_item_types(rows, 2), 0);
    assert_true(creel__rows_close(rows));
    creel__reader_close(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(values_keep_their_types),
        FOLDER_TEST(any_field_name_works_and_keeps_its_column),
        FOLDER_TEST(any_type_name_works),
        FOLDER_TEST(fields_past_the_column_limit_go_into_json),
        FOLDER_TEST(a_key_updates_the_row_within_a_pass),
        FOLDER_TEST(a_key_can_be_declared_for_rows_that_break_it),
        FOLDER_TEST(the_user_may_change_a_table_between_runs),
        FOLDER_TEST(items_past_the_limit_wait_for_a_higher_one),
        FOLDER_TEST(the_summary_names_fields_that_were_always_empty),
        FOLDER_TEST(a_reader_lists_tables_and_knows_what_a_column_held),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
