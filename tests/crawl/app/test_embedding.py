"""Programs that link libcreel and run crawls on a loop of their own."""

import subprocess
import threading

from support.harness import BUILD, ROOT, SANITIZE, CrawlTest
from support.server import Reply, page

# Cancels a crawl when the server has been asked, or resumes it; then shows the result.
HOST = r"""
#include <creel/creel.h>
#include <event2/event.h>
#include <signal.h>
#include <stdio.h>

static creel_deferred *crawl;

static void cancel(evutil_socket_t fd, short what, void *data) { creel_cancel(crawl); }

static creel_deferred *show(const creel_result *result, void *data)
{
    puts(creel_result_ok(result) ? creel_value_json(creel_result_value(result))
                                 : creel_code_name(creel_result_code(result)));
    return creel_pass();
}

int main(int argc, char **argv)
{
    struct event_base *loop = event_base_new();
    creel_plan plan = {.size = sizeof plan, .db = "test.db"};
    const char *urls[] = {argc > 2 ? argv[2] : NULL, NULL};

    signal(SIGINT, SIG_DFL); /* a shell starts a background job with it ignored */
    if (argc > 2) {
        plan.spider = argv[1];
        plan.start_urls = urls;
        event_base_once(loop, 0, EV_READ, cancel, NULL, NULL);
    }
    crawl = creel_run(loop, &plan);
    creel_deferred_unref(creel_both(creel_deferred_ref(crawl), show, NULL, NULL));
    event_base_dispatch(loop);
    creel_deferred_unref(crawl);
    event_base_free(loop);
    return signal(SIGINT, SIG_DFL) != SIG_DFL || signal(SIGTERM, SIG_DFL) != SIG_DFL;
}
"""

# The first crawl leaves a coroutine asleep; the second goes on until that one has been woken.
LEFTOVER = r"""
#include <creel/creel.h>
#include <event2/event.h>
#include <stdio.h>

static bool woken;

static creel_deferred *linger(void *crawl)
{
    puts(creel_code_name(creel_result_code(creel_await(creel_sleep(1000)))));
    woken = creel_stopping(crawl);
    return NULL;
}

static void start(creel_crawl *crawl)
{
    if (creel_arg(crawl, "first"))
        creel_deferred_unref(creel_spawn(linger, crawl, NULL));
    while (!creel_arg(crawl, "first") && !woken)
        if (!creel_result_ok(creel_await(creel_sleep(0.01))))
            puts("the other crawl's sleep was cancelled");
}

static void page(creel_response *res) {}

CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(page), .start = start);

int main(void)
{
    struct event_base *loop = event_base_new();
    creel_plan first = {.size = sizeof first, .spider = "s", .args = CREEL_LIST("first=1")};
    creel_plan second = {.size = sizeof second, .spider = "s", .db = "second.db"};

    creel_deferred_unref(creel_run(loop, &first));
    creel_deferred_unref(creel_run(loop, &second));
    event_base_dispatch(loop);
    event_base_free(loop);
}
"""

SPIDER = """
static void page(creel_response *res) { creel_emit(res, "row"); }
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(page));
"""


class Embedding(CrawlTest):
    def program(self, source):
        path = self.folder / "program"
        command = ["cc", source, "-o", path, f"-I{BUILD}/include", f"-L{BUILD}", "-lcreel"]
        command += [f"-Wl,-rpath,{BUILD}", "-levent_core"]
        subprocess.run(command + [f"-fsanitize={SANITIZE}"] * bool(SANITIZE), check=True)
        return [path]

    def test_the_example_runs_two_crawls_at_once(self):
        program = self.program(ROOT / "docs/examples/embed.c")
        other_asked = threading.Event()
        self.server.routes["/one"] = Reply("<h1>A</h1><h1>B</h1>", hold=other_asked)
        self.server.routes["/two"] = lambda request: other_asked.set() or page(title="Two")
        urls = self.server.url("/one"), self.server.url("/two")
        expected = ["headings.db holds 2 items", "other.db holds 1 item"]
        for _ in "crawling", "finished already":
            result = self.creel(*urls, program=program, env={"CREEL_CONCURRENCY": "unread"})
            self.assertEqual(sorted(result.stdout.splitlines()), expected)
        self.assertEqual(self.column("SELECT text FROM heading", db="headings.db"), ["A", "B"])
        self.assertEqual(self.server.hits("/one"), 1)
        result = self.creel(urls[0], "nonsense", program=program, status=1)
        self.assertIn("not an http or https URL", result.stderr)

    def test_a_cancelled_crawl_of_a_plugin_resumes(self):
        program = self.program(self.write("host.c", HOST))
        release = threading.Event()
        self.server.routes["/"] = Reply("Hello", hold=release)
        words = self.spider(SPIDER), self.server.url()
        running = self.start(*words, program=program, stdin=subprocess.PIPE)
        self.wait_until(lambda: self.server.hits("/"))
        self.assertEqual(running.wait(stdin=b"stop").stdout, "cancelled\n")
        self.assertEqual(self.states(), {"/": "pending"})
        release.set()
        self.assertIn('"finished":true,"done":1', self.creel(program=program).stdout)

    def test_what_a_crawl_leaves_waiting_ends_with_it_while_another_runs(self):
        program = self.program(self.write("leftover.c", LEFTOVER))
        self.assertEqual(self.creel(program=program).stdout, "cancelled\n")

    def test_a_finished_crawl_is_judged_as_the_program_judges_it(self):
        self.server.routes["/"] = page()
        self.run_spider(SPIDER, self.server.url(), min_items=2, status=1)
        program = self.program(self.write("host.c", HOST))
        self.assertEqual(self.creel(program=program).stdout, "failed\n")
