#include "app/inputs/url_list.h"
#include "support/unit.h"

#include <stdlib.h>

/* Reads `text` in pieces of `step` bytes. Gives "URL META" for a URL, "!LINE" for a problem and
 * "FAILED" for a failure, each followed by a space. The caller frees it. */
static char *read_list(creel__span text, size_t step)
{
    creel__url_list list = {0};
    creel__url_batch batch = {0};
    creel__buffer out = {0};

    for (size_t used = 0, given = 0; given < text.len && !batch.failure;) {
        given = text.len - given > step ? given + step : text.len;
        used += creel__url_list_read(&list, (creel__span){text.data + used, given - used},
                                     given == text.len, &batch);
    }
    for (size_t i = 0; i < batch.entries.count; i++) {
        const creel__listed *entry = &batch.entries.list[i];

        if (entry->url)
            creel__buffer_add_text(&out, entry->url);
        else
            creel__buffer_printf(&out, "!%d", (int)entry->line);
        if (entry->url && entry->meta)
            creel__json_write(&out, entry->meta);
        creel__buffer_add_char(&out, ' ');
    }
    if (batch.failure)
        creel__buffer_add_text(&out, "FAILED ");
    creel__arena_clear(&batch.arena);
    creel__arena_clear(&list.arena);
    return creel__buffer_take(&out);
}

static void check(const char *text, const char *expected)
{
    for (size_t step = 1; step <= strlen(text); step++) {
        char *found = read_list(creel__span_of(text), step);

        assert_string_equal(found, expected);
        free(found);
    }
}

static void lists_are_read_as_people_save_them(void **state)
{
    static const char *const forms[] = {
        "http://a.test/1\nhttp://a.test/2,3\n",
        "\ufeffhttp://a.test/1\r\nhttp://a.test/2,3",
        "http://a.test/1\rhttp://a.test/2,3\r\x1a",
        "# mine\n\n  http://a.test/1\t\n \n\u00a0HTTP://A.test/2,3 # the last\n",
        "\"http://a.test/1\"\n\"http://a.test/2,3\"\n",
        "\ufeff\"URL\"\nhttp://a.test/1\nhttp://a.test/2,3\n",
    };

    for (size_t i = 0; i < CREEL__COUNT(forms); i++)
        check(forms[i], "http://a.test/1 http://a.test/2,3 ");
}

static void a_missing_scheme_is_supplied(void **state)
{
    check("a.test\nwww.a.test/x?y=http://b\n//a.test/\na.test:8080/x\nlocalhost\n127.0.0.1/"
          "\n[::1]:81",
          "https://a.test/ https://www.a.test/x?y=http://b https://a.test/ http://a.test:8080/x "
          "http://localhost/ http://127.0.0.1/ http://[::1]:81/ ");
}

static void a_bad_line_is_reported_and_the_rest_go_on(void **state)
{
    check("htp://word\n\nhttp://a.test/\nftp://a.test/\nmailto:me@a.test\nme@a.test\n/path\n1.5\n"
          "two words.\nhttp://[bad\nhttp://a.test/caf\xe9\nhttp://a.test/\tlabel\nhttp://b.test/\n",
          "!1 http://a.test/ !4 !5 !6 !7 !8 !9 !10 !11 !12 http://a.test/ http://b.test/ ");
}

static void further_columns_become_meta(void **state)
{
    static const char *const forms[] = {
        "sku,url\n007,http://a.test/\n",
        "\ufeff\"sku\";\"Url\"\r\n;\r\n\"007\";\"http://a.test/\"\r\n",
        "sep=,\nsku , URL,\n007 , http://a.test/ ,,\n",
        "url\tsku\n#a,b\nhttp://a.test/\t007",
    };

    for (size_t i = 0; i < CREEL__COUNT(forms); i++)
        check(forms[i], "http://a.test/{\"sku\":\"007\"} ");
    check("My list,\nn,url\n#1,http://a.test/\n", "http://a.test/{\"n\":\"#1\"} ");
    check("url,note\nhttp://a.test/,\"x,\"\"y\"\"\r\nz\"\nbad,\n",
          "http://a.test/{\"note\":\"x,\\\"y\\\"\\r\\nz\"} !4 ");
}

static void a_bad_row_costs_only_itself(void **state)
{
    check("url,n\nhttp://a.test/,\"open\nhttp://b.test/,\"2\"\n,3\nhttp://c.test/1,2,3\nd.test,\"\n"
          "e.test",
          "!2 http://b.test/{\"n\":\"2\"} !4 !5 !6 https://e.test/{} ");
}

static void what_would_be_misread_is_refused(void **state)
{
    char *found = read_list((creel__span){"\xff\xfeh\0t\0\n\0", 8}, 8);

    assert_string_equal(found, "FAILED ");
    free(found);
    check("site,logo\nhttp://a.test/,http://a.test/a.png\n", "FAILED ");
}

static void the_column_of_urls_is_found_whatever_its_name(void **state)
{
    static const char *const forms[] = {
        "Name,Website\nAcme,https://a.test/\n",
        "Name;Adresse\r\nAcme;a.test\r\n",
        "Our suppliers,\n,\n\nName,Home page\nAcme,\"https://a.test/\"\n",
        "Exported,2024\n\nLink\tName\nhttps://a.test/\tAcme",
        "Name|Site\nAcme|https://a.test/\n",
    };

    for (size_t i = 0; i < CREEL__COUNT(forms); i++)
        check(forms[i], "https://a.test/{\"Name\":\"Acme\"} ");
    check("Site,Logo,By\nhttps://a.test/,a.png,J.Smith\n",
          "https://a.test/{\"Logo\":\"a.png\",\"By\":\"J.Smith\"} ");
    check("Site,Profile\nacme.co.za,https://a.test/\n", "FAILED ");
    check("Name,Note,Site\r\nA,\"x\r\ny\",https://a.test/\r\nB,,\r\n",
          "https://a.test/{\"Name\":\"A\",\"Note\":\"x\\r\\ny\"} !4 ");
    check("\"Full\nname\",Site\nA,https://a.test/\n", "https://a.test/{\"Full\\nname\":\"A\"} ");
    check("#,Site\n1,https://a.test/x\n", "https://a.test/x{\"#\":\"1\"} ");
    check("Site;Price\nhttps://a.test/x,y;1,5\n", "https://a.test/x,y{\"Price\":\"1,5\"} ");
    check("My sites\n\nWebsite\na.test\nb.test\n", "https://a.test/ https://b.test/ ");
}

static void a_table_needs_no_header(void **state)
{
    check("https://a.test/,Acme\nhttps://b.test/x,b\n", "https://a.test/{} https://b.test/x{} ");
    check("https://a.test/x,https://b.test/y\n", "FAILED ");
    check("https://a.test/ Acme\nhttps://a.test/x https://b.test/\nhttps://a.test/x y\n",
          "!1 https://a.test/ !2 https://a.test/x https://a.test/x%20y ");
    check("Acme;https://a.test/x;7\n", "https://a.test/x{} ");
    check("https://a.test/x,Acme Ltd\n", "https://a.test/x{} ");
    check("https://a.test/x,,\n", "https://a.test/x{} ");
    check("https://b.test/\nhttps://a.test/,Acme\n", "https://b.test/ !2 https://a.test/ ");
}

static void a_comma_that_may_be_the_urls_own_earns_a_warning(void **state)
{
    check("https://a.test/x,Acme\n", "!1 https://a.test/x{} ");
    check("https://a.test/?ids=1,2\n", "!1 https://a.test/?ids=1,2 ");
    check("https://a.test/?ids=1,2\nhttps://a.test/\n", "https://a.test/?ids=1,2 https://a.test/ ");
    check("url\nhttps://a.test/,Acme\n", "https://a.test/,Acme ");
    check("a.test\na.test/x,Acme\na.test/1;b\na.test/x|7\na.test/?ids=1,2,Acme\n",
          "https://a.test/ !2 https://a.test/x,Acme !3 https://a.test/1;b !4 https://a.test/x|7 "
          "!5 https://a.test/?ids=1,2,Acme ");
    check("a.test/x,Acme\na.test\nb.test\n",
          "!1 https://a.test/x,Acme https://a.test/ https://b.test/ ");
    check(
        "a.test\na.test/@52.5,-13.4,10z\na.test/x;id=7\n\"a.test/x,y\"\n",
        "https://a.test/ https://a.test/@52.5,-13.4,10z https://a.test/x;id=7 https://a.test/x,y ");
}

static void an_endless_line_is_skipped_in_bounded_memory(void **state)
{
    creel__buffer text = {0};

    creel__buffer_printf(&text, "a.test\nhttp://a.test/%0*d\r\nbad\nb.test",
                         3 * CREEL__LONGEST_RECORD, 0);

    char *found = read_list((creel__span){text.data, text.len}, 1 << 18);

    assert_string_equal(found, "https://a.test/ !2 !3 https://b.test/ ");
    free(found);
    creel__buffer_free(&text);
}

static void where_the_pieces_end_makes_no_difference(void **state)
{
    static const char *const parts[] = {"url", ",", ";", "\"",     "\n", "\r",   "\r\n",
                                        "#",   " ", "x", "a.test", "\t", "\xc3", "http://a.test/"};
    uint64_t seed = 1;

    for (int round = 0; round < 5000; round++) {
        creel__buffer text = {0};

        creel__buffer_add_text(&text, round % 2 ? "url,n\n" : "\n");
        for (int i = 0; i < 20; i++)
            creel__buffer_add_text(&text, parts[next_random(&seed) % CREEL__COUNT(parts)]);

        char *whole = read_list((creel__span){text.data, text.len}, text.len);
        char *pieces = read_list((creel__span){text.data, text.len}, 1 + next_random(&seed) % 5);

        assert_string_equal(pieces, whole);
        free(whole);
        free(pieces);
        creel__buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_are_read_as_people_save_them),
        cmocka_unit_test(a_missing_scheme_is_supplied),
        cmocka_unit_test(a_bad_line_is_reported_and_the_rest_go_on),
        cmocka_unit_test(further_columns_become_meta),
        cmocka_unit_test(a_bad_row_costs_only_itself),
        cmocka_unit_test(what_would_be_misread_is_refused),
        cmocka_unit_test(the_column_of_urls_is_found_whatever_its_name),
        cmocka_unit_test(a_table_needs_no_header),
        cmocka_unit_test(a_comma_that_may_be_the_urls_own_earns_a_warning),
        cmocka_unit_test(an_endless_line_is_skipped_in_bounded_memory),
        cmocka_unit_test(where_the_pieces_end_makes_no_difference),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
