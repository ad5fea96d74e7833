"""The soak test: whatever goes wrong, each page is stored once or is named as failed, and the exit
status agrees. With CREEL_SOAK=SEED, as `./dev soak` sets it, the run is long."""

import collections
import os
import random
import sys
import time
from urllib.parse import urlsplit

from support.harness import PATIENCE, CrawlTest
from support.weather import Site, Weather

LONG = "CREEL_SOAK" in os.environ
SEED = int(os.environ.get("CREEL_SOAK", 1))
HOSTS, PAGES, ROUNDS = (600, 25, 8) if LONG else (200, 4, 1)
FAULTS = ["kill", "kill", "dead network", "dead server", "dead host", "dead route"]
# Some faults outlast the limit, so that crawls give hosts up and end early too.
OUTAGE_LIMIT, LONGEST_FAULT = (3, 5) if LONG else (1, 1.5)


def place(url):
    parts = urlsplit(url)
    return parts.hostname, int(parts.path[1:])


class Soak(CrawlTest):
    def soak(self, seed, proxied, **settings):
        self.site, self.endings = Site(seed, HOSTS, PAGES), collections.Counter()
        # Addresses of their own, so that no connection can take the port of one that is stopped.
        servers = [self.serve(address=f"127.0.0.{n}") for n in range(2, 6)]
        self.weather = Weather(seed, self.site, servers, proxied)
        homes = {host: servers[n % len(servers)] for n, host in enumerate(self.site.hosts)}
        if proxied:
            settings["proxies"] = [server.url("") for server in servers]
        else:
            settings["resolve"] = [f"{host}={home.address}" for host, home in homes.items()]
        urls = self.write("urls", "\n".join(home.url("/1", host) for host, home in homes.items()))
        began = time.monotonic()
        self.weather_storm(random.Random(seed), lambda: self.start_crawl(
            "--urls", urls, "--depth", PAGES, robots=True, retries=3, retry_wait="20ms", timeout=1,
            outage_limit=OUTAGE_LIMIT, max_failed=0, concurrency=40, **settings))
        stored, failed = self.assert_accounted_for()
        self.assertGreater(len(stored), len(self.site.reachable()) // 2)
        self.assert_a_retry_completes_it()
        if LONG:
            print(f"\n{self.id().split('.')[-1]}: seed {seed}, {HOSTS} hosts, "
                  f"{len(self.site.pages)} pages, {time.monotonic() - began:.0f} s\n"
                  f"  faults: {dict(sorted(self.weather.counts.items()))}\n"
                  f"  runs: {dict(self.endings)}\n"
                  f"  {len(stored)} stored once and {len(failed)} named as failed, of which "
                  f"{len(failed & self.site.broken)} are broken for good; after `creel retry`, all "
                  f"{len(self.site.reachable())} that can be reached are stored once",
                  file=sys.stderr)

    def weather_storm(self, chance, start):
        """Runs the command again and again, as cron would, until the pass is finished."""
        faults = FAULTS * ROUNDS
        chance.shuffle(faults)
        plan = sorted((chance.randrange(50, len(self.site.reachable()) * 3 // 4), kind,
                       chance.uniform(0.2, LONGEST_FAULT)) for kind in faults)
        crawl, progress = start(), (0, time.monotonic())
        while crawl.alive or not self.has_finished(crawl):
            if not crawl.alive:
                crawl = start()
            while plan and plan[0][0] <= self.weather.served:
                _, kind, seconds = plan.pop(0)
                if kind != "kill":
                    self.weather.strike(kind, seconds)
                    continue
                crawl.kill()
                self.endings["killed"] += 1
                crawl = start()
            self.weather.mend()
            if self.weather.served != progress[0]:
                progress = self.weather.served, time.monotonic()
            self.assertLess(time.monotonic() - progress[1], PATIENCE, crawl.stderr[-3000:])
            time.sleep(0.005)
        self.assertEqual(plan, [])

    def has_finished(self, crawl):
        """Asks of a run that has ended by itself, and holds its status against the file."""
        if crawl.process.returncode is None:
            return False
        result = crawl.wait(None)
        pending = self.count("creel_requests", "state = 'pending'")
        failed = self.count("creel_requests", "state = 'failed'")
        self.assertEqual(result.status, 1 if pending or failed else 0, result.stderr[-3000:])
        if pending:
            self.assertIn("still pending", result.stderr)
        self.endings["ended early" if pending else "finished"] += 1
        return not pending

    def assert_accounted_for(self):
        rows = self.rows("SELECT url, title FROM page")
        stored = {place(url) for url, _ in rows}
        self.assertEqual(len(rows), len(stored))
        self.assertEqual([row for row in rows if row[1] != "%s %d" % place(row[0])], [])
        failed = {place(url) for url in self.column(
            "SELECT url FROM creel_requests WHERE state = 'failed' AND error != ''")}
        # No crawl can know of a page unless the one that links to it was fetched.
        known = {(host, n) for host, n in self.site.pages if n == 1 or (host, n // 2) in stored}
        self.assertEqual((stored | failed, stored & failed), (known, set()))
        self.assertEqual(self.count("creel_requests"), len(known))
        return stored, failed

    def assert_a_retry_completes_it(self):
        self.weather.calm = True
        self.weather.mend()
        self.creel("retry", self.db)
        self.creel("resume", self.db, "-s", "timeout=30", "-s", "outage_limit=30",
                   "-s", f"max_failed={len(self.site.broken)}")
        self.assertEqual(self.assert_accounted_for()[0], self.site.reachable())

    def test_direct(self):
        self.soak(SEED, proxied=False)

    def test_through_proxies(self):
        self.soak(SEED + 1, proxied=True, sessions=8 if SEED % 2 == 0 else 0)
