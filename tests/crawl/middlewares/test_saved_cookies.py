"""Cookies come back from the crawl file as they were, whichever release saved them."""

from support.harness import CrawlTest
from support.server import Reply, page

SAVES_BY_HAND = r"""
static void parse(creel_response *res)
{
    creel_stage *cookies = creel_crawl_stage(creel_response_crawl(res), "cookies");
    creel_value *old = creel_map_new(), *damaged = creel_list_new();

    creel_value_set_text(old, "jar", "default");
    creel_value_set_text(old, "domain", "127.0.0.1");
    creel_value_set_blob(old, "path", "/", 1);
    creel_value_set_blob(old, "name", "old", 3);
    creel_value_set_blob(old, "value", "1.0", 3);
    creel_value_set_int(old, "expires", INT64_MAX);
    creel_value_set_bool(old, "secure", false);
    creel_store_put(cookies, "default\t127.0.0.1\t/;old", old);
    creel_value_set_blob(damaged, NULL, "9999999999 1 1 0 0\0default", 26);
    creel_store_put(cookies, "default\t127.0.0.1\t/;damaged", creel_value_at(damaged, "/0"));
    creel_item_set_text(creel_emit(res, "page"), "url", creel_response_url(res));
}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(parse));
"""


class SavedCookies(CrawlTest):
    def sent_in_second_pass(self):
        return self.server.requests[-1].header("cookie")

    def test_order_paths_and_empty_values_are_kept(self):
        cookies = ["z=1", "a=", "elsewhere=1; Path=/other", "m=x y; HttpOnly; Max-Age=999"]
        self.server.routes["/"] = Reply("<p>", headers=[("Set-Cookie", each) for each in cookies])
        self.crawl(self.server.url())
        self.crawl(self.server.url(), "--again")
        self.assertEqual(self.sent_in_second_pass(), "z=1; a=; m=x y")

    def test_those_of_the_first_release_are_read_and_damaged_ones_are_not(self):
        self.server.routes["/"] = page()
        self.run_spider(SAVES_BY_HAND, self.server.url())
        self.run_spider(SAVES_BY_HAND, self.server.url(), "--again")
        self.assertEqual(self.sent_in_second_pass(), "old=1.0")
