"""A secret reaches the site, also after a restart, and neither the log nor the file."""

import base64
import gzip
import json
import sqlite3
from contextlib import closing
from urllib.parse import quote, quote_plus

from support.harness import CrawlTest
from support.server import Reply, page, redirect

CARELESS = r"""
#include <string.h>

static void echo(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    const char *key = creel_arg(crawl, "key");
    const char *meta = creel_meta_text(creel_response_request(res), "key");
    creel_item *item = creel_emit(res, "row");

    creel_item_set_text(item, "url", creel_response_url(res));
    creel_item_set_text(item, "text", creel_response_text(res));
    creel_item_set_bool(item, "restored", meta && !strcmp(meta, key) &&
                        !strcmp(creel_value_text(creel_state(crawl, "key")), key));
    creel_warn("the key is %s", key);
}

static void first(creel_response *res)
{
    creel_crawl *crawl = creel_response_crawl(res);
    const char *key = creel_arg(crawl, "key");
    const char *url = creel_url_with_param(creel_response_resolve(res, "/in"), "key", key);
    creel_request *req = creel_follow(res, url, echo);
    creel_value *body = creel_map_new();

    creel_value_set_text(body, "key", key);
    creel_request_set_json(req, body);
    creel_request_set_header(req, "Authorization", creel_format("Bearer %s", key));
    creel_meta_set_text(req, "key", key);
    creel_state_set_text(crawl, "key", key);
    creel_follow_css(res, "a", echo);
    creel_stop(crawl, "so far");
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(first, echo));
"""

FOLLOWS = """
#include <creel/creel.h>

static void page(creel_response *res)
{
    creel_follow_css(res, "a", page);
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(page));
"""

TELLS_ITS_HEADER = """
static void page(creel_response *res)
{
    const char *key = creel_request_header(creel_response_request(res), "X-Api-Key");

    creel_warn("sent %s", key);
    creel_request_set_header(creel_follow(res, "/a", page), "X-Copy", key);
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(page));
"""


class SecretsTest(CrawlTest):
    def assert_absent(self, secret, result):
        kept = b"".join(path.read_bytes() for path in self.folder.glob("test.db*"))
        for spelling in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1]):
            self.assertNotIn(spelling.encode(), kept)
            self.assertNotIn(spelling, result.stderr)


class Secrets(SecretsTest):
    def test_a_careless_spider_stores_no_secret_and_still_resumes(self):
        old, new = 'Xq7 "old" &key', "Zr9/a longer+new key"
        self.server.routes.update({
            "/": page(links=["/steal?k={secret:key}"]),
            "/in": lambda request: redirect("/out?" + request.target.partition("?")[2]),
            "/out": lambda request: Reply(f"Hello {request.query['key']}!"),
            "/steal": page(),
        })
        words = ("--secret", "key=KEY", "--log-level", "debug")
        self.assert_absent(old, self.run_spider(
            CARELESS, self.server.url(), *words, env={"KEY": old}, store_bodies=True))
        self.assertIn("--secret key=", self.creel("resume", self.db, status=None).stderr)
        self.assert_absent(new, self.creel("resume", self.db, *words, env={"KEY": new}))

        (sent,) = self.server.received("/in")
        self.assertEqual((sent.query, json.loads(sent.body)), ({"key": new}, {"key": new}))
        self.assertEqual(sent.header("Authorization"), f"Bearer {new}")
        self.assertEqual(self.server.received("/steal")[0].query, {"k": "{secret:key}"})
        self.assertEqual(self.rows("SELECT url, text FROM row WHERE restored"),
                         [(self.server.url("/out?key=***"), "Hello ***!")])

    def test_a_secret_typed_into_the_command_is_not_stored(self):
        old, new = "Xq7-old-key", "Zr9-a-new-key"
        self.server.routes["/"] = page()
        first = self.crawl(self.server.url(f"/?key={old}"), "--secret", "key=KEY", "--deny", old,
                           user_agent=f"bot {old}", env={"KEY": old})
        self.assert_absent(old, first)
        self.assertNotIn("never read", first.stderr)
        again = self.creel("resume", self.db, "--again", "--secret", "key=KEY", env={"KEY": new})
        self.assert_absent(new, again)
        sent = [(each.target, each.header("user-agent")) for each in self.server.requests]
        self.assertEqual(sent, [(f"/?key={key}", f"bot {key}") for key in (old, new)])

    def test_a_short_secret_does_not_spoil_text_that_happens_to_hold_it(self):
        text = "The admin of badminton"
        self.server.routes.update({"/": page(), "/in": Reply(text)})
        words = ("--secret", "key=KEY")
        self.run_spider(CARELESS, self.server.url(), *words, env={"KEY": "admin"})
        self.assertNotIn(b"admin", self.db.read_bytes())
        self.creel("resume", self.db, *words, env={"KEY": "admin"})
        self.assertEqual(self.rows("SELECT url, text, restored FROM row"),
                         [(self.server.url("/in?key=***"), text, 1)])


class InTheCommand(SecretsTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update({"/": page(links=["/a"]), "/a": page()})

    def assert_asks_for(self, words):
        self.assertIn(f"give them again: {words}", self.creel("resume", self.db, status=2).stderr)

    def query(self, key):
        with closing(sqlite3.connect(self.folder / "urls.db")) as db:
            db.execute("CREATE TABLE IF NOT EXISTS site(url)")
        return "--urls-sql", "urls.db", f"SELECT '{self.server.url('/?key=')}{key}' AS url"

    def test_a_secret_in_a_query_is_asked_for_and_put_back(self):
        for old, new in [("Xq7-old-key", "Zr9-new-key"), ("Xq7old", "Zr9new")]:
            words = ("--secret", "key=KEY")
            first = self.crawl(*self.query(old), *words, "--fresh", env={"KEY": old})
            self.assert_absent(old, first)
            self.assert_asks_for("--secret key=")
            last = self.creel("resume", self.db, *words, "--again", env={"KEY": new})
            self.assert_absent(new, last)
            self.assertIn(f"/?key={new}", [each.target for each in self.server.requests])

    def test_a_secret_is_found_as_sql_spells_it(self):
        first = self.crawl(*self.query("Xq7''s-key"), "--secret", "key=KEY",
                           env={"KEY": "Xq7's-key"})
        self.assertEqual(self.server.requests[0].query, {"key": "Xq7's-key"})
        self.assert_absent("Xq7", first)

    def test_a_secret_setting_typed_elsewhere_is_asked_for_and_put_back(self):
        old, new = "Xq7-old-key", "Zr9-new-key"
        self.server.routes.update({f"/{old}": page(), f"/{new}": page()})
        first = self.crawl(self.server.url(f"/{old}"), *self.query(old), http_password=old,
                           user_agent=f"bot {old}")
        self.assert_absent(old, first)
        self.assert_asks_for("-s http_password=")
        self.assert_absent(
            new, self.creel("resume", self.db, "--again", "-s", f"http_password={new}"))
        sent = {(each.target, each.header("user-agent")) for each in self.server.requests}
        self.assertLessEqual({(f"/{new}", f"bot {new}"), (f"/?key={new}", f"bot {new}")}, sent)

    def test_a_secret_in_any_path_is_asked_for_and_put_back(self):
        key = "Xq7path"
        given = {"env": {"KEY": key}}
        named = self.write(f"{key}.c", FOLLOWS)
        for words in [
            ("run", named, self.server.url()),
            ("crawl", "--urls", self.write(f"urls-{key}.txt", self.server.url())),
            ("crawl", self.server.url(), "--config", self.write(f"{key}.conf", "retries = 1")),
            ("crawl", self.server.url(), "-s", f"cookies_file={self.write(f'{key}.txt', '')}"),
        ]:
            with self.subTest(words=words):
                common = ("--secret", "key=KEY", "-s", "robots=false")
                first = self.creel(*words, *common, "--db", self.db, "--fresh", "-s", "max_pages=1",
                                   "-s", "concurrency=1", **given)
                self.assert_absent(key, first)
                self.assert_asks_for("--secret key=")
                last = self.creel("resume", self.db, *common, "-s", "max_pages=0", **given)
                self.assert_absent(key, last)
                self.assertIn(self.server.url(), self.column(
                    "SELECT url FROM creel_requests WHERE state = 'done'"))

    def test_a_new_password_does_not_change_a_user_of_the_same_name(self):
        self.crawl(self.server.url(), http_user="admin", http_password="admin", max_pages=1)
        self.creel("resume", self.db, "-s", "http_password=new", "-s", "max_pages=0")
        self.assertEqual(self.server.received("/a")[0].header("authorization"),
                         "Basic " + base64.b64encode(b"admin:new").decode())


class Headers(SecretsTest):
    def crawl_with(self, header, value="Jane Smith"):
        self.server.routes["/"] = page(title=f"Books by {value}")
        return self.crawl(self.server.url(), "--fresh", headers=header)

    def test_crawled_text_is_not_altered_on_a_guess(self):
        for name in ["X-Author", "X-Api-Key"]:
            self.crawl_with(f"{name}: Jane Smith")
            self.assertEqual(self.column("SELECT title FROM page"), ["Books by Jane Smith"])

    def test_a_credential_is_masked_everywhere(self):
        for header, echoed in [
            ("Authorization: Bearer Xq7-token", "Xq7-token"),
            ("authorization: Digest user=ann, response=Xq7-sum", "response=Xq7-sum"),
            ("Proxy-Authorization: Basic Xq7-basic", "Basic Xq7-basic"),
            ("Cookie: sid=Xq7-cookie", "sid=Xq7-cookie"),
        ]:
            self.assert_absent("Xq7", self.crawl_with(header, echoed))
            self.assertEqual(self.column("SELECT title FROM page"), ["Books by ***"])

    def test_a_token_stays_out_of_the_file_and_the_archive_even_if_the_site_shows_it(self):
        for name in ["X-Mysitetoken", "xauthid", "X-Api-Key", "PHPSESSIONS"]:
            self.server.routes["/"] = page(title="Yours is Xq7-f00d-77")
            self.assert_absent("Xq7", self.crawl(self.server.url(), "--fresh", warc="archive",
                                                 headers=f"{name}: Xq7-f00d-77"))
            self.assertEqual(self.column("SELECT title FROM page"), ["Yours is ***"])
        archived = b"".join(gzip.decompress(path.read_bytes())
                            for path in self.folder.glob("archive/*"))
        self.assertIn(b"X-Mysitetoken: ***", archived)
        self.assertNotIn(b"Xq7", archived)

    def test_any_part_of_a_name_makes_it_look_like_a_credential(self):
        hidden = ["X-Api-Key", "api_key", "X-CSRFToken", "X-AUTH", "Token2", "X-Mysitetoken",
                  "X-Appsecrets", "mycookies", "X-Usersession", "X-Licensekey", "X-Author"]
        shown = ["X-Requested-With", "Accept"]
        listed = [name for name in hidden + shown if "Jane" in
                  self.creel("settings", "--changed", "-s", f"headers={name}: Jane").stdout]
        self.assertEqual(listed, shown)

    def test_a_likely_credential_stays_out_of_the_log_the_errors_and_the_queue(self):
        key = "Xq7-api-key"
        self.server.routes.update({"/": page(links=["/a"]), "/a": [Reply(status=503), page()]})
        first = self.run_spider(TELLS_ITS_HEADER, self.server.url(), "--log-level", "debug",
                                headers=f"X-Api-Key: {key}", max_pages=1, retries=1)
        self.assertIn("sent ***", first.stderr)
        self.assert_absent(key, first)
        self.assertIn("-s headers=", self.creel("resume", self.db, status=2).stderr)
        self.assert_absent(key, self.creel("resume", self.db, "-s", f"headers=X-Api-Key: {key}",
                                           "-s", "max_pages=0", "-s", "retry_wait=1ms"))
        self.assertEqual([each.header("x-copy") for each in self.server.received("/a")], [key] * 2)

    def test_a_mark_that_release_1_0_wrote_for_any_header_is_restored(self):
        self.server.routes.update({"/": page(links=["/a"]), "/a": page()})
        self.crawl(self.server.url(), headers="X-Author: Jane", max_pages=1)
        with closing(sqlite3.connect(self.db)) as db, db:
            db.execute("UPDATE creel_found SET url = url || '?by={secret:setting:headers:0}'"
                       " WHERE url LIKE '%/a'")
        self.creel("resume", self.db, "-s", "max_pages=0", "-s", "headers=X-Author: Jane")
        self.assertEqual(self.server.received("/a")[0].query, {"by": "Jane"})
