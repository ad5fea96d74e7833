"""--stream and `creel export --follow`: every committed row arrives, through stops and kills."""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import threading

from support.harness import CREEL, PATIENCE, CrawlTest
from support.server import Reply, json_reply, page

# A page lists rows, each with its table in "t", and the pages that come next.
SPIDER = r"""
static void parse(creel_response *res)
{
    const creel_value *page = creel_json(res);

    CREEL_EACH(fields, creel_value_members(creel_value_at(page, "/rows"))) {
        creel_item *row = creel_emit(res, creel_value_text(creel_value_at(fields, "/t")));

        CREEL_EACH(name, CREEL_LIST("k", "v"))
            creel_item_set_value(row, name, creel_value_at(fields, creel_format("/%s", name)));
    }
    CREEL_EACH(link, creel_value_members(creel_value_at(page, "/next")))
        creel_follow(res, creel_value_text(link), parse);
    creel_arg(creel_response_crawl(res), "token");
}

CREEL_SPIDER(.name = "rows", .callbacks = CREEL_CALLBACKS(parse),
             .tables = CREEL_TABLES({"keyed", CREEL_LIST("k")}));
"""


def listing(rows, *links, hold=None):
    reply = json_reply({"rows": [dict(zip("tkv", row)) for row in rows], "next": links})
    reply.hold = hold
    return reply


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def brief(lines):
    return [(line["_table"], line["k"], line["v"]) for line in lines]


class Streaming(CrawlTest):
    def words(self, *more):
        return ["run", self.spider(SPIDER), self.server.url(), *self.flags(), *more]

    def piped(self, *words, stdout=subprocess.PIPE):
        process = subprocess.Popen([str(word) for word in (CREEL, *words)], cwd=self.folder,
                                   env=self.env, stdout=stdout, stderr=subprocess.DEVNULL,
                                   bufsize=0)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def follow(self, *words, status=0):
        return parsed(self.creel("export", self.db, "--follow", *words, status=status).stdout)

    def two_steps(self):
        """The second page, which waits for the event, updates a row of the first."""
        release = threading.Event()
        self.server.routes.update({
            "/": listing([("keyed", 1, "old"), ("keyed", 2, [True]), ("plain", 1, "007")], "/2"),
            "/2": listing([("keyed", 1, "new"), ("keyed", 3, 0), ("keyed", 3, 1),
                           ("plain", 2, None)], hold=release)})
        return release

    FIRST = [("keyed", 1, "old"), ("keyed", 2, [True]), ("plain", 1, "007")]
    SECOND = [("keyed", 1, "new"), ("keyed", 3, 1), ("plain", 2, None)]

    def many_pages(self, count, size, rows=1):
        self.server.routes["/"] = listing([], *(f"/{n}" for n in range(count)))
        self.server.fallback = lambda request: listing(
            [("plain", int(request.path[1:]), "x" * size)] * rows)

    def wait_for_full_pipe(self, process):
        def unread():
            return struct.unpack("i", fcntl.ioctl(process.stdout, termios.FIONREAD, bytes(4)))[0]
        self.wait_until(lambda: unread() > 30000, "a full pipe")

    def test_rows_arrive_while_the_crawl_runs_and_an_updated_row_comes_again(self):
        release = self.two_steps()
        crawl = self.start(*self.words("--stream"))
        follower = self.start("export", self.db, "--follow")
        for running in crawl, follower:
            self.wait_until(lambda: running.stdout.count("\n") == 3)
        release.set()
        for running in crawl, follower:
            lines = parsed(running.wait().stdout)
            self.assertEqual(brief(lines[:3]), self.FIRST)
            self.assertCountEqual(brief(lines[3:]), self.SECOND)
            self.assertEqual({line["_id"] for line in lines if line["v"] in ("old", "new")}, {1})
        self.assertEqual(self.creel(*self.words("--stream")).stdout, "")
        for again in "--again", "--fresh":
            lines = parsed(self.creel(*self.words("--stream", again)).stdout)
            self.assertEqual(len({(line["_table"], line["_id"]) for line in lines}), 5)
            self.assertEqual(len({line["_pass"] for line in lines}), 1)

    def test_each_position_leads_on_through_a_kill_and_into_later_passes(self):
        release = self.two_steps()
        crawl = self.start(*self.words())
        self.wait_until(lambda: self.count("plain"))
        crawl.kill()
        stopped = self.creel("export", self.db, "--follow", "--after", "")
        self.assertIn("not finished", stopped.stderr)
        release.set()
        self.creel("resume", self.db)
        first = parsed(stopped.stdout)
        self.assertCountEqual(brief(self.follow("--after", first[0]["_position"])),
                              self.FIRST[1:] + self.SECOND)
        taken, position = [], first[-1]["_position"]
        while lines := self.follow("--after", position):
            taken.append(lines[0])
            position = lines[0]["_position"]
        self.assertCountEqual(brief(taken), self.SECOND)

        self.creel(*self.words("--again"))
        later = self.follow("plain", "--after", position)
        self.assertEqual([(line["_pass"], line["k"]) for line in later], [(2, 1), (2, 2)])
        self.creel("prune", self.db, "--keep", "1")
        self.assertEqual(self.follow("plain", "--after", position), later)
        self.creel(*self.words("--fresh"))
        refusal = self.creel("export", self.db, "--follow", "--after", position, status=1)
        self.assertIn("another crawl", refusal.stderr)

    def test_a_closed_pipe_stops_the_crawl_and_a_resume_gives_the_rest(self):
        release = self.two_steps()
        self.server.routes["/2"] = listing([("plain", 2, 0)], "/3", hold=release)
        self.server.routes["/3"] = Reply(hold=threading.Event())
        process = self.piped(*self.words("--stream"))
        first = json.loads(process.stdout.readline())
        process.stdout.close()
        process.stdout = None
        release.set()
        self.assertEqual(process.wait(PATIENCE), 141)
        self.server.routes["/3"] = listing([("plain", 3, 0)])
        rest = parsed(self.creel("resume", self.db, "--stream").stdout)
        self.assertEqual(brief([first, *rest]), [*self.FIRST, ("plain", 2, 0), ("plain", 3, 0)])

    def test_a_slow_reader_holds_the_crawl_back_and_a_signal_still_stops_it(self):
        for count in 20, 800:
            with self.subTest(pages=count):
                self.db = self.folder / f"{count}.db"
                self.many_pages(count, 3000, rows=10)
                process = self.piped(*self.words("--stream"))
                self.wait_for_full_pipe(process)
                with self.assertRaises(subprocess.TimeoutExpired):
                    process.wait(1.5)
                self.assertLess(len(self.server.requests), 700)
                process.send_signal(signal.SIGINT)
                self.assertEqual(process.wait(PATIENCE), 130)
                self.assertIsNotNone(self.value("SELECT ending FROM creel_runs"))
                rest = parsed(self.creel("resume", self.db, "--stream").stdout)
                self.assertEqual([line["_id"] for line in rest], list(range(1, count * 10 + 1)))

    def test_a_kill_loses_no_row_and_shows_none_that_it_undoes(self):
        self.many_pages(200, 3000)
        process = self.piped(*self.words("--stream"))
        lines = [json.loads(process.stdout.readline()) for _ in range(3)]
        self.wait_for_full_pipe(process)
        process.kill()
        process.wait()
        lines += parsed(process.stdout.read())
        lines += parsed(self.creel("resume", self.db, "--stream").stdout)
        self.assertEqual({(line["_id"], line["k"]) for line in lines},
                         set(self.rows("SELECT _id, k FROM plain")))
        self.assertEqual(self.count("plain"), 200)

    def test_a_full_disk_fails_the_run(self):
        self.many_pages(3, 1)
        with open("/dev/full", "wb") as full:
            self.assertEqual(self.piped(*self.words("--stream"), stdout=full).wait(PATIENCE), 1)
        self.assertEqual(len(parsed(self.creel("resume", self.db, "--stream").stdout)), 3)

    def test_secrets_and_control_codes_do_not_reach_a_terminal(self):
        self.server.routes["/"] = listing([("plain", "is open-sesame", "\x1b[2J\x9b\x7f")])
        self.env["TOKEN"] = "open-sesame"
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        process = self.piped(*self.words("--stream", "--secret", "token=TOKEN"), stdout=theirs)
        self.assertEqual(process.wait(PATIENCE), 0)
        shown = ""
        while "\n" not in shown and select.select([ours], [], [], PATIENCE)[0]:
            shown += os.read(ours, 4096).decode()
        self.assertNotRegex(shown, "sesame|[\x1b\x9b\x7f]")
        self.assertEqual(json.loads(shown)["v"], "\x1b[2J\x9b\x7f")

    def test_flags_stream_what_they_would_export(self):
        self.server.routes.update({"/": page(title="Home", links=["/a"]), "/a": page("<h1>A</h1>")})
        pages = parsed(self.crawl(self.server.url(), "--stream").stdout)
        self.assertEqual([line["_table"] for line in pages], ["page", "page"])
        cards = self.crawl(self.server.url(), "--fresh", "--stream", "--each", "h1", "--field",
                           "name=h1", "--item", "card")
        self.assertEqual([(line["_table"], line["name"]) for line in parsed(cards.stdout)],
                         [("card", "A")])
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()),
                         ["test.db", "test.db-stream"])

    def test_mistakes_are_named(self):
        self.many_pages(1, 1)
        self.assertIn("standard output", self.creel(*self.words("--stream", "-o", "-"),
                                                    status=2).stderr)
        self.creel(*self.words())
        for words, status, message in [
                (["--follow", "--after", "12"], 2, "_position"),
                (["--after", "1-1"], 2, "--follow"),
                (["--follow", "--format", "csv"], 2, "jsonl"), (["plan", "--follow"], 1, '"plan"')]:
            self.assertIn(message, self.creel("export", self.db, *words, status=status).stderr)
