#include "base/buffer.h"
#include "support/queries.h"

static creel_request *form(const char *html, const char *selector)
{
    return creel_form(response_of("text/html", html), selector);
}

static const char *sent(const creel_request *req)
{
    size_t len;
    const char *body = creel_request_body(req, &len);

    assert_non_null(req);
    return creel_format("%s %s %.*s", creel_request_method(req),
                        creel_request_url(req) + strlen("http://site.test"), (int)len,
                        body ? body : "");
}

static void controls_are_sent_as_a_browser_sends_them(void **state)
{
    static const char *const cases[][2] = {
        {"<input name=a value='x y&é'><input name=b><input value=c>", "a=x+y%26%C3%A9&b="},
        {"<input name=a disabled><fieldset disabled><input name=b></fieldset>", ""},
        {"<input type=checkbox name=a checked><input type=checkbox name=b>", "a=on"},
        {"<input type=radio name=a value=1 checked><input type=RADIO name=a value=2 checked>",
         "a=2"},
        {"<select name=a><option disabled>-<option> x  y <option>z</select>", "a=x+y"},
        {"<select name=a><option selected>1<optgroup><option selected value=2>x</select>", "a=2"},
        {"<select name=a multiple><option selected>1<option>2<option selected>3</select>",
         "a=1&a=3"},
        {"<select name=a size=3><option>1</select><select name=b></select>", ""},
        {"<textarea name=a>\n1\n 2</textarea><input name=b value='1\n2'>", "a=1%0D%0A+2&b=12"},
        {"<input type=reset name=r><button type=button name=b></button>"
         "<button name=a value=1></button><input type=submit name=c>",
         "a=1"},
        {"<input type=image name=a>", "a.x=0&a.y=0"},
        {"<input type=file name=a><input type=hidden name=_charset_>", "a=&_charset_=UTF-8"},
        {"<template><input name=a></template><input name=b form=other>", ""},
        {"<input name=a></form><input name=b><input name=c form=f>", "a=&c="},
    };

    for (size_t i = 0; i < CREEL__COUNT(cases); i++)
        assert_string_equal(
            sent(form(creel_format("<form id=f method=Post action=go>%s", cases[i][0]), NULL)),
            creel_format("POST /dir/go %s", cases[i][1]));
}

static void a_form_in_a_table_keeps_its_controls(void **state)
{
    static const char html[] = "<table><form id=f><tr><td><input name=a value=1>"
                               "<select name=b><option>2</select></tr></form>"
                               "<tr><td><input name=outside></table>";

    assert_string_equal(sent(form(html, "#f")), "GET /dir/page?a=1&b=2 ");
    assert_string_equal(sent(form(html, "select")), "GET /dir/page?a=1&b=2 ");
}

static void the_action_honours_base_unless_it_is_empty(void **state)
{
    assert_string_equal(sent(form("<base href=/x/><form action='s?gone#f'><input name=q>", NULL)),
                        "GET /x/s?q= ");
    assert_string_equal(sent(form("<base href=/x/><form method=post>", NULL)),
                        "POST /dir/page?old=1 ");
}

static void the_selector_chooses_the_form_and_the_button(void **state)
{
    static const char html[] =
        "<form><input name=q></form><form id=edit method=post action=/save><input name=t value=1>"
        "<button name=do value=save></button><button name=do value=drop formaction=/drop></button>"
        "<button id=see formmethod=get></button><button id=late name=ok disabled></button></form>";
    const creel_response *res = response_of("text/html", html);

    assert_string_equal(sent(creel_form(res, "#edit")), "POST /save t=1&do=save");
    assert_string_equal(sent(creel_form(res, "[name=t]")), "POST /save t=1&do=save");
    assert_string_equal(sent(creel_form(res, "[value=drop]")), "POST /drop t=1&do=drop");
    assert_string_equal(sent(creel_form(res, "#late")), "POST /save t=1&ok=");
    assert_string_equal(sent(creel_form_of(res, creel_css_first(creel_html(res), "#see"))),
                        "GET /save?t=1 ");
    assert_string_equal(creel_request_header(creel_form(res, "#edit"), "Origin"),
                        "http://site.test");
}

static void a_form_that_is_not_there_is_an_error(void **state)
{
    assert_null(form("<form id=search></form>", "#login"));
    assert_contains(take_failure(), "matches \"#login\"");
    assert_null(form("<form></form><p>", "p"));
    assert_contains(take_failure(), "neither a form nor in one");
    assert_null(form("<form action='javascript:go()'>", NULL));
    assert_contains(take_failure(), "javascript:go()");
    assert_null(creel_form(NULL, NULL));
    creel_form_set(NULL, "a", "b");
}

static void fields_are_set_added_and_removed(void **state)
{
    creel_request *req =
        form("<form><input name=a><input name=b><input name=a><input name=c>", NULL);
    const char *before = creel_request_fingerprint(req);

    creel_form_set(req, "a", "#1");
    creel_form_set(req, "c", NULL);
    creel_form_add(req, "b", "2");
    creel_form_set(req, "d", "3");
    assert_string_equal(sent(req), "GET /dir/page?a=%231&b=&b=2&d=3 ");
    assert_string_not_equal(creel_request_fingerprint(req), before);
    creel_form_add_file(req, "f", "f.txt", NULL, "x", 1);
    assert_contains(take_failure(), "GET form cannot carry a file");
}

static void a_plain_request_gets_a_form_body(void **state)
{
    creel_request *req = creel_request_new(NULL, "http://site.test/api?k=1");

    creel_form_set(req, "a", "1");
    assert_string_equal(sent(req), "POST /api?k=1 a=1");
    assert_string_equal(creel_text_join(creel_request_headers(req, NULL), "|"),
                        "Content-Type: application/x-www-form-urlencoded");
    assert_string_equal(creel_text_join(creel_request_headers(req, "content-type"), "|"),
                        "application/x-www-form-urlencoded");
    assert_null(*creel_request_headers(req, "Accept"));
    assert_string_equal(creel_request_header(req, "Content-Type"),
                        "application/x-www-form-urlencoded");

    req = creel_request_new(NULL, "http://site.test/");
    creel_request_set_json(req, creel_map_new());
    creel_form_set(req, "a", "1");
    assert_contains(take_failure(), "has a body already");
}

static void the_charset_is_the_pages_unless_the_form_names_one(void **state)
{
    creel_request *req = form("<meta charset=gbk><form method=post>", NULL);

    creel_form_set(req, "q", "中");
    assert_string_equal(sent(req), "POST /dir/page?old=1 q=%D6%D0");
    req = form("<meta charset=gbk><form accept-charset='odd latin1'>", NULL);
    creel_form_set(req, "q", "é中");
    assert_string_equal(sent(req), "GET /dir/page?q=%E9%26%2320013%3B ");
}

static creel_request *upload(void)
{
    creel_request *req = form("<form method=post action=/><input type=file name=f>"
                              "<input name='a\"' value=1><input type=file name=none>",
                              NULL);

    creel_form_add_file(req, "f", "a\r\n.txt", "text/plain\r\nX: y", "x\ny", 3);
    return req;
}

static void files_make_a_multipart_body(void **state)
{
    const creel_request *req = upload();
    const char *mark = creel_regex(creel_request_header(req, "Content-Type"),
                                   "^multipart/form-data; boundary=(.+)");

    assert_string_equal(
        sent(req),
        creel_format("POST / --%s\r\nContent-Disposition: form-data; name=\"f\"; "
                     "filename=\"a%%0D%%0A.txt\"\r\n"
                     "Content-Type: text/plain\r\n\r\nx\ny\r\n"
                     "--%s\r\nContent-Disposition: form-data; name=\"a%%22\"\r\n\r\n1\r\n"
                     "--%s\r\nContent-Disposition: form-data; name=\"none\"; filename=\"\"\r\n"
                     "Content-Type: application/octet-stream\r\n\r\n\r\n--%s--\r\n",
                     mark, mark, mark, mark));
    assert_string_equal(creel_request_fingerprint(req), creel_request_fingerprint(upload()));
    assert_string_equal(
        sent(
            form("<form method=post action=/ enctype=text/plain><input name=a value='b c'>", NULL)),
        "POST / a=b c\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(controls_are_sent_as_a_browser_sends_them),
        SCOPED_TEST(a_form_in_a_table_keeps_its_controls),
        SCOPED_TEST(the_action_honours_base_unless_it_is_empty),
        SCOPED_TEST(the_selector_chooses_the_form_and_the_button),
        SCOPED_TEST(a_form_that_is_not_there_is_an_error),
        SCOPED_TEST(fields_are_set_added_and_removed),
        SCOPED_TEST(a_plain_request_gets_a_form_body),
        SCOPED_TEST(the_charset_is_the_pages_unless_the_form_names_one),
        SCOPED_TEST(files_make_a_multipart_body),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
