/* The store as the engine uses it, and the views that show what it wrote. */
#include "support/crawl_files.h"

#include "storage/file/body.h"

#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

static const creel__run_options again = {.again = true};

static const char *text_of(creel__buffer *buffer)
{
    return creel__buffer_move(buffer, test_arena());
}

static void list_request(const creel__queued *request, void *data)
{
    creel__buffer_printf(data, "%lld ", (long long)request->id);
}

static const char *pending(creel__file *file, creel__pending_query query)
{
    creel__store *store = creel__file_store(file);
    creel__buffer ids = {0};

    assert_true(store->queue->each_pending(store, &query, list_request, &ids));
    return text_of(&ids);
}

static void describe_request(const creel__queued *request, void *data)
{
    creel__buffer_printf(data, "%s %s %s %s parent %lld priority %d depth %u attempts %u due %lld",
                         request->method, request->url, request->callback,
                         request->errback ? request->errback : "-", (long long)request->parent,
                         request->priority, request->depth, request->attempts,
                         (long long)request->due_ms);
    creel__buffer_printf(data, " [%.*s] %llu", (int)request->packed.len, request->packed.data,
                         (unsigned long long)request->fingerprint.low);
}

static const char *first_pending(creel__file *file)
{
    creel__pending_query query = {.host = "a.test", .max_depth = UINT32_MAX, .limit = 1};
    creel__store *store = creel__file_store(file);
    creel__buffer text = {0};

    assert_true(store->queue->each_pending(store, &query, describe_request, &text));
    return text_of(&text);
}

static creel__queued placed(int64_t id, const char *host, int32_t priority, uint32_t depth)
{
    creel__queued request = page(id);

    request.host = host;
    request.priority = priority;
    request.depth = depth;
    return request;
}

static creel__queued login_request(void)
{
    creel__queued request = placed(7, "a.test", -3, 2);

    request.url = "http://ann:hunter2@a.test/form";
    request.method = "POST";
    request.errback = "oops";
    request.parent = 5;
    request.packed = creel__span_of("Bearer sesame");
    return request;
}

static creel__outcome *failure(creel__queued request, creel_code code, int status)
{
    creel__outcome *outcome = outcome_of(request, CREEL__FAILED);

    outcome->code = code;
    outcome->status = status;
    outcome->error = creel__arena_printf(test_arena(), "no luck with %s", request.url);
    *CREEL__APPEND(test_arena(), outcome->counts) = (creel__count){"requests/failed", 1};
    *CREEL__APPEND(test_arena(), outcome->counts) = (creel__count){
        creel__arena_printf(test_arena(), "requests/failed/%s", creel_code_name(code)), 1};
    return outcome;
}

static void add_response(creel__outcome *outcome, uint64_t asked, uint64_t ended, const char *body)
{
    static creel__header headers[] = {
        {"ETag", "\"1\""}, {"Link", "a"}, {"Set-Cookie", "sid=biscuit"}, {"link", "b"}};

    *CREEL__APPEND(test_arena(), outcome->responses) = (creel__stored_response){
        .asked = {asked, 0},
        .ended = {ended, 0},
        .url = "http://a.test/end",
        .status = 200,
        .headers = {headers, CREEL__COUNT(headers), 0},
        .body = creel__body_pack(test_arena(), creel__span_of(body), "UTF-8")};
}

static void add_put(creel__outcome *outcome, const char *space, const char *key, const char *value)
{
    *CREEL__APPEND(test_arena(), outcome->puts) =
        (creel__put){space, key, {value, value ? strlen(value) : 0}};
}

static void an_outcome_shows_in_the_views_once_committed(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__outcome *outcome = outcome_of(page(1), CREEL__DONE);
    creel__arena *arena = test_arena();
    creel__queued child = placed(2, "b.test", 4, 1);

    child.parent = 1;
    outcome->final_url = "http://a.test/end";
    outcome->latency = 0.25;
    outcome->bytes = 99;
    outcome->content_hash = "abc";
    *CREEL__APPEND(arena, outcome->children) = child;
    *CREEL__APPEND(arena, outcome->redirects) =
        (creel__redirect){"http://a.test/1", "http://a.test/end", 301};
    *CREEL__APPEND(arena, outcome->links) = (creel__stored_link){child.url, "Next", true};
    *CREEL__APPEND(arena, outcome->problems) =
        (creel__problem){CREEL_ERROR, CREEL_FAILED, "trim", "bad", "{}"};
    *CREEL__APPEND(arena, outcome->counts) = (creel__count){"hits", 2};
    *CREEL__APPEND(arena, outcome->counts) = (creel__count){"hits", 3};
    add_response(outcome, 1, 1, "<p>");
    write_outcome(file, QUEUE(page(1)));
    write_outcome(file, outcome);
    assert_query("SELECT count(*) FROM creel_requests", "0");
    commit_crawl(file);

    assert_query("SELECT * FROM creel_requests",
                 "1|http://a.test/1|GET|done|200|0|null|parse|1|null|null|1|a.test|0|"
                 "http://a.test/end|0.25|99|abc|2023-11-14T22:13:20.123Z;"
                 "2|http://a.test/2|GET|pending|null|1|1|parse|0|null|null|1|b.test|4|"
                 "http://a.test/2|null|null|null|null");
    assert_query("SELECT * FROM creel_redirects", "1|1|http://a.test/1|http://a.test/end|301|1");
    assert_query("SELECT * FROM creel_links", "1|http://a.test/end|http://a.test/2|Next|1|1");
    assert_query("SELECT request, url, level, code, source, message, item FROM creel_errors",
                 "1|http://a.test/1|error|failed|trim|bad|{}");
    assert_query("SELECT request, url, status, headers FROM creel_responses",
                 "1|http://a.test/end|200|{\"etag\":\"\\\"1\\\"\",\"link\":[\"a\",\"b\"]}");
    assert_query("SELECT * FROM creel_stats", "hits|5|1");
    assert_query("SELECT ending, stopped_at FROM creel_runs", "null|null");
    assert_true(crawl_summary()->running);
    stop_crawl(file, false);
    assert_query("SELECT ending, stopped_at >= started_at FROM creel_runs", "stopped|1");
    assert_query("SELECT finished, pending, done FROM creel_passes", "0|1|1");
    assert_false(crawl_summary()->running);
}

static void list_host(const char *host, void *data)
{
    creel__buffer_printf(data, "%s ", host);
}

static void list_backlog(const creel__backlog *backlog, void *data)
{
    creel__buffer_printf(data, "%u:%lld:%d ", backlog->depth, (long long)backlog->count,
                         backlog->top_priority);
}

static void pending_requests_come_by_priority_and_then_id(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__store *store = creel__file_store(file);
    creel__buffer hosts = {0};
    int64_t count;

    write_outcome(file, QUEUE(placed(1, "a", 0, 0), placed(2, "a", 0, 1), placed(3, "a", 9, 2),
                              placed(4, "b", INT32_MAX, 2), placed(5, "a", INT32_MIN, 1),
                              placed(6, "a", 0, 1)));
    write_outcome(file, outcome_of(placed(1, "a", 0, 0), CREEL__SKIPPED));
    assert_string_equal(pending(file, (creel__pending_query){"a", UINT32_MAX, NULL, 0, 9}),
                        "3 2 6 5 ");
    assert_string_equal(pending(file, (creel__pending_query){"a", 1, NULL, 0, 9}), "2 6 5 ");
    assert_string_equal(pending(file, (creel__pending_query){"a", 2, (int64_t[]){2, 4}, 2, 2}),
                        "3 6 ");
    assert_true(store->queue->each_host(store, "", 9, list_host, &hosts));
    assert_true(store->queue->each_host(store, "", 1, list_host, &hosts));
    assert_true(store->queue->each_host(store, "a", 9, list_host, &hosts));
    assert_true(store->queue->each_backlog(store, "a", false, list_backlog, &hosts));
    assert_true(store->queue->each_backlog(store, "a", true, list_backlog, &hosts));
    assert_true(store->queue->each_backlog(store, "c", false, list_backlog, &hosts));
    assert_string_equal(text_of(&hosts), "a b a b 0:4:9 1:3:0 2:1:9 ");
    assert_true(store->queue->count_pending(store, &count));
    assert_int_equal(count, 5);
    creel__file_close(file);
}

static void a_level_behind_many_deeper_requests_keeps_its_order(void **state)
{
    const creel__pending_query query = {"a", 1, NULL, 0, 2};
    creel__file *file = start_crawl(NULL);
    creel__outcome *outcome =
        QUEUE(placed(1, "a", 0, 1), placed(2, "a", 1, 1), placed(3, "a", 0, 1));

    for (int64_t id = 5; id < 21000; id++)
        *CREEL__APPEND(test_arena(), outcome->children) = placed(id, "a", 5, 2);
    write_outcome(file, outcome);
    assert_string_equal(pending(file, query), "2 1 ");
    commit_crawl(file);
    assert_query("SELECT count(*) FROM sqlite_schema WHERE name = 'creel_queue_by_depth'", "1");
    assert_string_equal(pending(file, query), "2 1 ");
    write_outcome(file, QUEUE(placed(4, "a", 1, 0)));
    assert_string_equal(pending(file, query), "2 4 ");
    creel__file_close(file);
}

static void a_retry_survives_a_restart(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__outcome *retry = outcome_of(login_request(), CREEL__PENDING);

    retry->request.due_ms = 1234;
    retry->error = "timed out";
    write_outcome(file, QUEUE(login_request()));
    write_outcome(file, retry);
    stop_crawl(file, false);

    file = open_crawl();
    const char **callbacks = creel__file_queued_callbacks(file);
    assert_string_equal(callbacks[0], "parse");
    assert_string_equal(callbacks[1], "oops");
    assert_null(callbacks[2]);
    assert_string_equal(
        first_pending(file),
        "POST http://ann:hunter2@a.test/form parse oops parent 5 priority -3 depth 2"
        " attempts 1 due 1234 [Bearer sesame] 7");
    assert_query("SELECT url, state, attempts, error FROM creel_requests",
                 "http://a.test/form|pending|1|timed out");
    creel__file_close(file);
}

static void a_finished_request_leaves_no_credentials_in_the_file(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__queued request = login_request();
    creel__buffer body = {0};

    /* Long enough to need pages of its own, which are freed rather than overwritten. */
    for (int i = 0; i < 2000; i++)
        creel__buffer_add_text(&body, "Bearer sesame");
    request.packed = creel__span_of(text_of(&body));
    write_outcome(file, QUEUE(request));
    stop_crawl(file, false);
    assert_true(file_contains(CRAWL_DB, "sesame"));

    creel__outcome *done = outcome_of(request, CREEL__DONE);
    done->final_url = "http://ann:hunter2@a.test/end";
    *CREEL__APPEND(test_arena(), done->redirects) =
        (creel__redirect){request.url, done->final_url, 302};
    file = start_crawl(NULL);
    write_outcome(file, done);
    stop_crawl(file, true);
    assert_false(file_contains(CRAWL_DB, "sesame"));
    assert_false(file_contains(CRAWL_DB, "hunter2"));
}

static void a_request_cannot_be_settled_twice(void **state)
{
    creel__file *file = start_crawl(NULL);
    creel__store *store = creel__file_store(file);

    write_outcome(file, QUEUE(page(1)));
    write_outcome(file, outcome_of(page(1), CREEL__DONE));
    assert_false(store->results->write(store, outcome_of(page(1), CREEL__DONE)));
    assert_mentions(store->error, "request 1, which is not pending");
    assert_false(store->results->commit(store));
    creel__file_close(file);
    assert_query("SELECT count(*) FROM creel_requests", "0");
}

static void failures_can_be_queued_again(void **state)
{
    creel__file *file = start_crawl(NULL);
    int64_t queued;

    write_outcome(file, QUEUE(page(1), page(2), page(3), login_request()));
    write_outcome(file, outcome_of(page(1), CREEL__DONE));
    write_outcome(file, failure(page(2), CREEL_BAD_STATUS, 404));
    write_outcome(file, failure(page(3), CREEL_BAD_STATUS, 404));
    write_outcome(file, failure(login_request(), CREEL_TIMEOUT, 0));
    stop_crawl(file, true);

    const creel__summary *summary = crawl_summary();
    assert_int_equal(summary->failure_count, 2);
    assert_string_equal(summary->failures[0].cause, "http 404");
    assert_int_equal(summary->failures[0].count, 2);
    assert_string_equal(summary->failures[0].url, "http://a.test/2");
    assert_string_equal(summary->failures[1].error, "no luck with http://a.test/form");

    file = open_crawl();
    assert_true(creel__file_retry(file, "status = 500", &queued));
    assert_true(queued == 0 && creel__file_finished(file));
    assert_true(creel__file_retry(file, "code = 'timeout' OR id = 1 -- not 404s", &queued));
    assert_true(queued == 1 && !creel__file_finished(file));
    assert_mentions(first_pending(file), "hunter2@a.test/form parse oops parent 5 priority -3"
                                         " depth 2 attempts 0 due 0 [Bearer sesame]");
    assert_query("SELECT state, error NOT NULL FROM creel_requests",
                 "done|0;failed|1;failed|1;pending|0");
    assert_query("SELECT name, value FROM creel_stats",
                 "requests/failed|2;requests/failed/http|2;requests/failed/timeout|0");
    assert_true(creel__file_retry(file, NULL, &queued));
    assert_query("SELECT pending, done, failed FROM creel_passes", "3|1|0");
    assert_false(creel__file_retry(file, "1); DELETE FROM creel_found; SELECT (1", &queued));
    assert_mentions(creel__file_error(file), "must be one expression");
    creel__file_close(file);
}

static void list_fingerprint(creel__fingerprint fingerprint, bool claimed, void *data)
{
    creel__buffer_printf(data, "%s%llu ", claimed ? "claim " : "",
                         (unsigned long long)fingerprint.low);
}

static void list_key(const creel__put *entry, void *data)
{
    creel__buffer_printf(data, "%s=%.*s ", entry->key, (int)entry->value.len, entry->value.data);
}

static void list_count(const creel__count *count, void *data)
{
    creel__buffer_printf(data, "%s:%lld ", count->name, (long long)count->amount);
}

static const char *remembered(creel__file *file)
{
    creel__store *store = creel__file_store(file);
    creel__buffer text = {0};
    int64_t last_id;

    assert_true(store->queue->each_fingerprint(store, list_fingerprint, &text, &last_id));
    assert_true(store->keys->each(store, CREEL__STATE_SPACE, NULL, list_key, &text));
    assert_true(store->keys->each(store, "cookies", "jar", list_key, &text));
    assert_true(store->results->each_count(store, list_count, &text));
    creel__buffer_printf(&text, "last %lld", (long long)last_id);
    return text_of(&text);
}

static void a_new_pass_forgets_all_but_the_stages_keys(void **state)
{
    static const char first_pass[] = "1 claim 50 claim 60 a=2 jar=x hits:1 last 1";
    creel__file *file = start_crawl(NULL);
    creel__outcome *outcome = outcome_of(page(1), CREEL__DONE);
    creel_item *item = add_item(outcome, "t", "{}");

    outcome->claims_url = true;
    outcome->claim.low = 50;
    item->claims = &(creel__fingerprint){60, 0};
    item->claim_count = 1;
    add_put(outcome, CREEL__STATE_SPACE, "a", "1");
    add_put(outcome, CREEL__STATE_SPACE, "a", "2");
    add_put(outcome, CREEL__STATE_SPACE, "b", "3");
    add_put(outcome, CREEL__STATE_SPACE, "b", NULL);
    add_put(outcome, "cookies", "jar", "x");
    add_put(outcome, "cookies", "other", "y");
    *CREEL__APPEND(test_arena(), outcome->counts) = (creel__count){"hits", 1};
    write_outcome(file, QUEUE(page(1)));
    write_outcome(file, outcome);
    assert_string_equal(remembered(file), first_pass);
    stop_crawl(file, false);

    file = start_crawl(&again);
    assert_int_equal(creel__file_pass(file), 1);
    assert_string_equal(remembered(file), first_pass);
    stop_crawl(file, true);

    file = start_crawl(&again);
    assert_int_equal(creel__file_pass(file), 2);
    assert_string_equal(remembered(file), "jar=x last 1");
    creel__file_close(file);
}

/* Each letter is a page's content, and a space a page that is not there. */
static void crawl_pass(const char *contents, bool finished)
{
    creel__file *file = start_crawl(&again);

    for (int64_t i = 0; contents[i]; i++) {
        creel__queued request = page(i + 1);

        if (contents[i] == ' ')
            continue;
        request.id += creel__file_pass(file) * 10;

        creel__outcome *outcome = outcome_of(request, CREEL__DONE);
        outcome->content_hash = creel__arena_copy(test_arena(), contents + i, 1);
        add_response(outcome, (uint64_t)i + 1, (uint64_t)i + 2, outcome->content_hash);
        add_item(outcome, "t", "{\"n\":1}");
        write_outcome(file, QUEUE(request));
        write_outcome(file, outcome);
    }
    stop_crawl(file, finished);
}

static void changes_between_passes_are_listed_and_old_passes_pruned(void **state)
{
    static const char changes[] = "SELECT pass, substr(url, -1), change, request, previous_request"
                                  " FROM creel_changes ORDER BY 1, 2";
    int64_t pruned;

    crawl_pass("abc ", true);
    crawl_pass("aB d", true);
    crawl_pass(" Bc ", false);
    assert_query(changes, "2|2|changed|22|12;2|3|gone|null|13;2|4|new|24|null;3|3|new|33|null");

    creel__file *file = open_crawl();
    assert_true(creel__file_prune(file, 2, &pruned));
    assert_int_equal(pruned, 1);
    assert_true(creel__file_prune(file, 5, &pruned));
    assert_int_equal(pruned, 0);
    creel__file_close(file);
    assert_query(changes, "3|3|new|33|null");
    assert_query("SELECT min(_pass), count(*) FROM t UNION ALL"
                 " SELECT min(pass), count(*) FROM creel_requests UNION ALL"
                 " SELECT min(pass), count(*) FROM creel_responses UNION ALL"
                 " SELECT min(request), count(*) FROM creel_settled",
                 "2|5;2|5;2|5;21|5");
}

static const char *stored_body(creel__file *file, uint64_t fingerprint)
{
    creel__store *store = creel__file_store(file);
    creel__stored_response found;

    assert_true(store->results->find_response(store, (creel__fingerprint){fingerprint, 0},
                                              test_arena(), &found));
    if (!found.status)
        return "none";
    assert_int_equal(found.headers.count, 4);
    assert_string_equal(found.headers.list[3].value, "sid=biscuit");
    return found.body.data;
}

static void responses_are_found_in_earlier_passes_or_a_replayed_file(void **state)
{
    crawl_pass("abc", true);
    crawl_pass("A", true);
    crawl_pass("XY", false);

    creel__file *file = start_crawl(NULL);
    assert_string_equal(stored_body(file, 1), "A");
    assert_string_equal(stored_body(file, 2), "A"); /* a later pass ended there */
    assert_string_equal(stored_body(file, 3), "c"); /* asked for, where "b" only ended */
    assert_string_equal(stored_body(file, 4), "c");
    assert_string_equal(stored_body(file, 5), "none");
    creel__file_close(file);

    assert_int_equal(rename(CRAWL_DB, "old.db"), 0);
    file = start_crawl(&(creel__run_options){.replay_path = "old.db"});
    assert_string_equal(stored_body(file, 1), "X");
    assert_string_equal(stored_body(file, 2), "Y");
    creel__file_close(file);
    assert_string_equal(folder_listing(), "crawl.db old.db");

    assert_int_equal(rename(CRAWL_DB, "old.db"), 0);
    file = open_crawl();
    assert_false(creel__file_start(file, &(creel__run_options){.replay_path = "old.db"}));
    assert_mentions(creel__file_error(file), "old.db holds no responses to replay");
    creel__file_close(file);
}

static void a_stripped_copy_holds_no_secret_even_in_free_pages(void **state)
{
    static const char *const secrets[] = {"hunter2", "sesame", "biscuit", "cached", "recipe-key"};
    creel_value *recipe = creel__container_new(test_arena(), CREEL_MAP);
    creel__queued queued = login_request();
    char *error = NULL;

    creel_value_set_text(recipe, "header", "recipe-key");
    queued.id = 8;

    creel__file *file = start_crawl(&(creel__run_options){.recipe = recipe});
    creel__outcome *outcome = outcome_of(page(1), CREEL__DONE);
    add_item(outcome, "t", "{\"url\":\"see http://ann:hunter2@a.test/@x\",\"mail\":\"a@b.test\"}");
    add_response(outcome, 1, 1, "<p>");
    add_put(outcome, "cache", "page", "cached");
    write_outcome(file, QUEUE(page(1), login_request(), queued));
    write_outcome(file, outcome);
    write_outcome(file, failure(login_request(), CREEL_TIMEOUT, 0));
    commit_crawl(file);
    assert_true(creel__file_strip(CRAWL_DB, "share.db", &error));
    stop_crawl(file, false);

    assert_string_equal(folder_listing(), "crawl.db share.db");
    for (size_t i = 0; i < CREEL__COUNT(secrets); i++) {
        assert_true(file_contains(CRAWL_DB, secrets[i]));
        assert_false(file_contains("share.db", secrets[i]));
    }
    assert_string_equal(query_file("share.db", "SELECT url, mail FROM t"),
                        "see http://a.test/@x|a@b.test");
    assert_string_equal(query_file("share.db", "SELECT * FROM creel_requests"),
                        query_file(CRAWL_DB, "SELECT * FROM creel_requests"));
    assert_false(creel__file_strip(CRAWL_DB, "share.db", &error));
    assert_mentions(error, "exists");
    free(error);

    assert_int_equal(rename("share.db", CRAWL_DB), 0);
    file = open_crawl();
    assert_false(creel__file_start(file, &again));
    assert_mentions(creel__file_error(file), "stripped copy");
    creel__file_close(file);
}

static void a_packed_body_is_plain_zstd_and_damage_is_noticed(void **state)
{
    creel__span packed = creel__body_pack(test_arena(), (creel__span){"a\0b", 3}, "GB18030"), body;
    const char *charset;
    char plain[8];

    assert_int_equal(ZSTD_decompress(plain, sizeof plain, packed.data, packed.len), 3);
    assert_true(creel__body_unpack(test_arena(), packed, &body, &charset));
    assert_string_equal(charset, "GB18030");
    assert_int_equal(body.len, 3);
    assert_memory_equal(body.data, "a\0b", 4);
    for (packed.len--; packed.len; packed.len--)
        assert_false(creel__body_unpack(test_arena(), packed, &body, &charset));

    packed = creel__body_pack(test_arena(), (creel__span){0}, NULL);
    assert_true(creel__body_unpack(test_arena(), packed, &body, &charset));
    assert_true(body.len == 0 && !charset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(an_outcome_shows_in_the_views_once_committed),
        FOLDER_TEST(pending_requests_come_by_priority_and_then_id),
        FOLDER_TEST(a_level_behind_many_deeper_requests_keeps_its_order),
        FOLDER_TEST(a_retry_survives_a_restart),
        FOLDER_TEST(a_finished_request_leaves_no_credentials_in_the_file),
        FOLDER_TEST(a_request_cannot_be_settled_twice),
        FOLDER_TEST(failures_can_be_queued_again),
        FOLDER_TEST(a_new_pass_forgets_all_but_the_stages_keys),
        FOLDER_TEST(changes_between_passes_are_listed_and_old_passes_pruned),
        FOLDER_TEST(responses_are_found_in_earlier_passes_or_a_replayed_file),
        FOLDER_TEST(a_stripped_copy_holds_no_secret_even_in_free_pages),
        FOLDER_TEST(a_packed_body_is_plain_zstd_and_damage_is_noticed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
