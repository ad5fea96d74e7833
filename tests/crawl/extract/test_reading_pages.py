"""Pages that trip other crawlers, legacy charsets, rules, forms and files of records."""

import email
import gzip
from urllib.parse import quote, unquote_to_bytes

from support.harness import CrawlTest
from support.server import Reply, page, redirect

CHARSETS = {"gbk": "中文", "big5": "許功蓋", "shift_jis": "表示", "euc-kr": "한국어"}

FORMS = """
static void done(creel_response *res)
{
    creel_item_set_text(creel_emit(res, "result"), "text", creel_css_text(creel_html(res), "p"));
}

static void fill(creel_response *res)
{
    creel_request *form = creel_form(res, "#main");

    creel_form_set(form, "q", creel_css_text(creel_html(res), "h1"));
    if (creel_css_first(creel_html(res), "[type=file]"))
        creel_form_add_file(form, "upload", "a.bin", NULL, "\\0\\n\\xff", 3);
    creel_schedule(form, done);
}

CREEL_SPIDER(.name = "forms", .callbacks = CREEL_CALLBACKS(fill, done));
"""

RULES = """
static void note(creel_response *res, const char *kind)
{
    creel_item *item = creel_emit(res, "seen");

    creel_item_set_text(item, "kind", kind);
    creel_item_set_text(item, "path", creel_url_part(creel_response_url(res), CREEL_URL_PATH));
    creel_item_set_text(item, "label", creel_meta_text(creel_response_request(res), "label"));
}

static void start(creel_response *res) { note(res, "start"); }
static void post(creel_response *res) { note(res, "post"); }
static void tag(creel_response *res) { note(res, "tag"); }
static void lost(creel_response *res) { note(res, "lost"); }

static void label(creel_request *req, const creel_link *link)
{
    creel_meta_set_text(req, "label", link->text);
}

CREEL_SPIDER(.name = "rules", .callbacks = CREEL_CALLBACKS(start, post, tag, lost),
             .rules = CREEL_RULES(
                 {.allow = "/post/", .callback = post, .errback = lost, .process_request = label},
                 {.allow = "/tag/|/post/", .callback = tag, .follow = true},
                 {.links = CREEL_LINKS(.restrict_css = ".pager")}));
"""

RECORDS = """
static void file(creel_response *res)
{
    creel_csv *csv = creel_csv_open(res, NULL);

    for (const creel_value *row; (row = creel_csv_next(csv));)
        creel_item_set_value(creel_emit(res, "town"), "name", creel_value_get(row, "name"));
}

CREEL_SPIDER(.name = "records", .callbacks = CREEL_CALLBACKS(file));
"""

OVERRIDE = """
static void read_it(creel_response *res)
{
    creel_item *item = creel_emit(res, "read");

    creel_item_set_text(item, "word", creel_css_text(creel_html(res), "b"));
    creel_item_parse_number(item, "number", creel_css_text(creel_html(res), "i"));
}

static void start(creel_response *res)
{
    const char *url = creel_response_url(res);
    creel_request *req = creel_follow(res, creel_format("/page?%s", url), read_it);

    creel_request_override(req, creel_url_param(url, "name"), creel_url_param(url, "value"));
}

CREEL_SPIDER(.name = "override", .callbacks = CREEL_CALLBACKS(start, read_it));
"""


class TrippingInputs(CrawlTest):
    def test_a_late_base_and_a_bad_link(self):
        head = f"<head><style>{' ' * 5000}</style><base href=/x/></head>"
        self.server.routes["/"] = head + '<a href=a></a><a href="http://[bad"></a><a href=b></a>'
        self.crawl(self.server.url())
        self.assertCountEqual(self.server.targets(), ["/", "/x/a", "/x/b"])

    def test_the_element_is_found_and_read_rightly(self):
        found = "<p id=z>中文"
        late_meta = f"<script>{' ' * 3000}</script><meta charset=gbk>{found}"
        routes = {
            "/nul": "a\0b" + found,
            "/deep": "<div>" * 300 + found,
            "/long": "x" * 21_000_000 + found,
            "/gbk": Reply(late_meta.encode("gbk"), content_type="text/html"),
            "/bom": Reply("\ufeff" + found, content_type="text/html; charset=windows-1251"),
            "/vue": '<button @click="a>b" class=k>中文</button>',
        }
        self.server.routes.update(routes)
        self.crawl(*map(self.server.url, routes), "--field", "z=#z, .k")
        self.assertEqual(
            dict(self.rows("SELECT url, z FROM page")),
            {self.server.url(path): "中文" for path in routes},
        )


class Charsets(CrawlTest):
    def serve_each(self, html):
        self.server.fallback = page()
        for charset, word in CHARSETS.items():
            body = (f"<meta charset={charset}>" + html.replace("WORD", word)).encode(charset)
            self.server.routes[f"/{charset}"] = Reply(body, content_type="text/html")
        return [self.server.url(f"/{charset}") for charset in CHARSETS]

    def test_a_links_path_is_utf8_and_its_query_the_pages_charset(self):
        self.crawl(*self.serve_each("<title>WORD</title><a href='/WORD?q=WORD'></a>"))
        titles = self.column("SELECT title FROM page WHERE depth = 0")
        self.assertCountEqual(titles, CHARSETS.values())
        for charset, word in CHARSETS.items():
            (request,) = self.server.received("/" + quote(word))
            query = unquote_to_bytes(request.target.partition("?q=")[2])
            self.assertEqual(query, word.encode(charset))

    def test_a_broken_character_does_not_take_the_last_digit_of_a_title_or_link(self):
        # In GBK, these two bytes could begin a character of four.
        self.server.routes["/"] = Reply(b"<title>\x817</title><a href='/\x817'></a>",
                                        content_type="text/html; charset=gbk")
        self.server.routes["/%EF%BF%BD7"] = "<title>Reached</title>"
        self.crawl(self.server.url())
        self.assertEqual(self.column("SELECT title FROM page ORDER BY _id"), ["\ufffd7", "Reached"])

    def test_forms_go_out_in_the_pages_charset(self):
        form = "<h1>WORD</h1><form id=main action=/s method=post><input name=h value=WORD></form>"
        self.run_spider(FORMS, *self.serve_each(form))
        encoded = [quote(word, encoding=charset) for charset, word in CHARSETS.items()]
        self.assertCountEqual(
            [request.body.decode() for request in self.server.received("/s")],
            [f"h={word}&q={word}" for word in encoded],
        )

    def test_a_request_overrides_how_its_page_is_read_or_says_why_not(self):
        self.server.routes["/"] = page()
        self.server.routes["/page"] = Reply(b"<b>\xe9</b><i>1,299</i>", content_type="text/html")
        good = [("force_encoding", "latin1"), ("encoding", "cp1251"), ("decimal_mark", ",")]
        bad = [("force_encoding", "latin-one"), ("encoding", "")]
        bad += [("decimal_mark", "comma"), ("decimal_mark", "")]
        urls = [self.server.url(f"/?name={name}&value={value}") for name, value in good + bad]
        self.run_spider(OVERRIDE, *urls, status=None)
        self.assertCountEqual(
            self.rows("SELECT word, number FROM read"),
            [("é", 1299), ("й", 1299), ("\ufffd", 1.299)],
        )
        for name, value in bad:
            named = f"""error LIKE '%setting {name} must be % not "{value}"'"""
            self.assertEqual(self.count("creel_requests", named), 1)


class Forms(CrawlTest):
    def test_a_login_carries_its_token_and_cookie(self):
        def log_in(request):
            sent = (request.method, request.form, request.header("cookie"))
            if sent != ("POST", {"csrf": "t+k", "q": "guest", "go": "1"}, "sid=1"):
                return Reply(status=403)
            return redirect("/inside", 303)

        form = (
            "<h1>guest</h1><form><input name=search></form><form id=main method=post action=login>"
            "<input type=hidden name=csrf value=t+k><input name=q><button name=go value=1>"
        )
        self.server.routes["/"] = Reply(form, headers={"Set-Cookie": "sid=1"})
        self.server.routes.update({"/login": log_in, "/inside": "<p>In"})
        self.run_spider(FORMS, self.server.url())
        self.assertEqual(self.column("SELECT text FROM result"), ["In"])

    def test_a_file_arrives_whole(self):
        self.server.fallback = "<h1>é</h1><form id=main method=post><input type=file name=upload>"
        self.run_spider(FORMS, self.server.url())
        request = self.server.requests[1]
        head = f"Content-Type: {request.header('content-type')}\r\n\r\n".encode()
        parts = email.message_from_bytes(head + request.body).get_payload()
        self.assertEqual(
            [(part.get_filename(), part.get_payload(decode=True)) for part in parts],
            [("a.bin", b"\0\n\xff"), (None, "é".encode())],
        )

    def test_a_missing_form_fails_the_page(self):
        self.server.routes["/"] = "<form id=other></form>"
        self.run_spider(FORMS, self.server.url(), status=None)
        self.assertIn('matches "#main"', self.value("SELECT error FROM creel_requests"))
        self.assertEqual(self.server.targets(), ["/"])


class Rules(CrawlTest):
    def test_the_first_rule_takes_a_link_and_says_whether_to_go_on(self):
        self.server.routes.update(
            {
                "/": page("<p class=pager><a href=/2></a></p>", links=["/tag/a", "/about"]),
                "/2": page("<a href=/post/1>First</a>"),
                "/tag/a": page("<a href=/post/gone>Gone</a>"),
                "/post/1": page(links=["/post/unreached"]),
            }
        )
        self.run_spider(RULES, self.server.url())
        self.assertCountEqual(
            self.rows("SELECT kind, path, label FROM seen"),
            [("start", "/", None), ("tag", "/tag/a", None)]
            + [("post", "/post/1", "First"), ("lost", "/post/gone", "Gone")],
        )
        self.assertEqual(len(self.server.requests), 5)

    def test_a_bad_rule_stops_the_crawl_before_it_starts(self):
        result = self.run_spider(RULES.replace(".pager", "p >"), self.server.url(), status=1)
        self.assertIn('rule 3: bad CSS selector "p >"', result.stderr)
        self.assertEqual(self.server.requests, [])


class Records(CrawlTest):
    def test_csv_in_utf16_or_in_an_archive(self):
        text = "code\tname\r\n1\tQuébec\r\n"
        self.server.routes["/a"] = Reply(text.encode("utf-16"), content_type="text/csv")
        self.server.routes["/b"] = Reply(gzip.compress(text.encode()), content_type=None)
        self.run_spider(RECORDS, self.server.url("/a"), self.server.url("/b"))
        self.assertEqual(self.column("SELECT name FROM town"), ["Québec"] * 2)
