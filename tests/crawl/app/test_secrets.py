"""A secret reaches the site, also after a restart, and neither the log nor the file."""

import json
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


class Secrets(CrawlTest):
    def assert_absent(self, secret, result):
        kept = b"".join(path.read_bytes() for path in self.folder.glob("test.db*"))
        for spelling in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1]):
            self.assertNotIn(spelling.encode(), kept)
            self.assertNotIn(spelling, result.stderr)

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
