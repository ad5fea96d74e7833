"""All that a page asks for comes through Creel's downloader, and nothing else leaves."""

import select
import socket

from support.harness import resolve
from support.isolation import add_address
from support.rendering import BROWSER, RenderTest, app, script
from support.server import Reply, redirect

H1 = ["--no-follow", "--field", "h1=h1"]

LEAKY_PAGE = """
    navigator.sendBeacon('/beacon', 'b');
    open('/popup');
    new Worker('/worker.js');
    new SharedWorker('/shared.js');
    new EventSource('http://127.0.0.1:@tcp/');
    new WebSocket('ws://127.0.0.1:@tcp/');
    new WebTransport('https://127.0.0.1:@udp/').ready.catch(() => {});
    navigator.serviceWorker?.register('/service.js');
    const call = new RTCPeerConnection({iceServers: [{urls: 'stun:127.0.0.1:@udp'},
        {urls: 'turn:127.0.0.1:@tcp?transport=tcp', username: 'a', credential: 'b'}]});
    call.createDataChannel('c');
    await call.setLocalDescription();
    await get('/posted', {method: 'POST', body: new Uint8Array([0, 255, 1])});
    await get('OTHER/third', {mode: 'no-cors'});
    await get('/ads/1').catch(() => {});
    while (await get('/all-seen') !== 'yes') await sleep(100);
    await sleep(500);
    show(navigator.userAgent);"""

COOKIE_SPIDER = """
    static void note(creel_response *res)
    {
        creel_item *item = creel_emit(res, "seen");
        creel_item_set_text(item, "jar", creel_meta_text(creel_response_request(res), "jar"));
        creel_item_set_text(item, "text", creel_css_text(creel_html(res), "h1"));
    }
    static creel_request *in_jar(creel_request *req, const char *jar)
    {
        creel_request_override(req, "cookie_jar", jar);
        creel_request_set_dont_filter(req, true);
        creel_meta_set_text(req, "jar", jar);
        return req;
    }
    static void drawn(creel_response *res)
    {
        note(res);
        in_jar(creel_follow(res, "/echo", note),
               creel_meta_text(creel_response_request(res), "jar"));
    }
    static void start(creel_crawl *crawl)
    {
        const char *url = creel_start_urls(crawl)[0];
        CREEL_EACH(jar, CREEL_LIST("ann", "bob")) {
            creel_cookie_set(crawl, jar, url, creel_format("user=%s", jar));
            creel_cookie_set(crawl, jar, url, creel_format("key=%s; HttpOnly", jar));
            creel_cookie_set(crawl, jar, url, "doomed=1");
            creel_request_override(in_jar(creel_start(crawl, url, drawn), jar), "render", "always");
        }
    }
    CREEL_SPIDER(.name = "jars", .callbacks = CREEL_CALLBACKS(drawn, note), .start = start);"""


class OneNetwork(RenderTest):
    def test_nothing_else_leaves(self):
        tcp = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        udp = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        other = self.server.url("", "other.test")
        routed = ["/beacon", "/from-popup", "/from-worker", "/from-shared", "/from-frame"]
        body = f"""<link rel=preconnect href=http://127.0.0.1:@tcp><link rel=prefetch href=/ahead>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["/guess"]}}],
                                            "prerender": [{{"urls": ["/guess"]}}]}}</script>
            <iframe src={other}/frame></iframe><iframe src=/forbidden></iframe><img src=/image>"""
        text = app(LEAKY_PAGE, body).body.replace("OTHER", other)
        self.server.routes.update({
            "/": text.replace("@tcp", str(tcp.getsockname()[1]))
                     .replace("@udp", str(udp.getsockname()[1])),
            "/popup": app("alert(1); get('/from-popup')"), "/frame": app("get('/from-frame')"),
            "/worker.js": script("fetch('/from-worker')"),
            "/shared.js": script("fetch('/from-shared')"),
            "/all-seen": lambda _: "yes" if all(map(self.server.hits, routed)) else "no",
            "/robots.txt": Reply("User-agent: *\nDisallow: /forbidden\nDisallow: /posted")})
        # Without this flag WebRTC would shun loopback, and the test could not fail.
        browser = self.write(
            "browser", f'#!/bin/sh\nexec {BROWSER} --allow-loopback-in-peer-connection "$@"\n')
        browser.chmod(0o755)
        self.crawl(self.server.url(), *H1, render="always", render_wait="h1", browser=browser,
                   robots=True, user_agent="Tester/1", render_block="image,/ads/",
                   headers=["X-Crawl: 1", "Authorization: Bearer abcdefghijk"],
                   resolve=resolve("other.test"))

        self.assertEqual(self.headings(), {"/": "Tester/1"})
        self.assertEqual(select.select([tcp, udp], [], [], 0)[0], [])
        self.assertEqual({(request.header("X-Crawl"), request.header("User-Agent"),
                           request.header("sec-ch-ua")) for request in self.server.requests},
                         {("1", "Tester/1", None)})
        self.assertEqual(self.server.received("/posted")[0].body, b"\0\xff\1")
        self.assertTrue(self.server.received("/posted")[0].header("Authorization"))
        self.assertIsNone(self.server.received("/third")[0].header("Authorization"))
        for path in "/forbidden", "/image", "/ads/1", "/service.js":
            self.assertEqual(self.server.hits(path), 0, path)

    def test_cookies_go_both_ways_and_jars_stay_apart(self):
        def echo(request):
            cookies = " ".join(sorted(request.header("Cookie").split("; ")))
            return Reply(f"<h1>{cookies}</h1>", headers={"Set-Cookie": "api=1; HttpOnly"})

        self.server.routes.update({"/echo": echo, "/": app("""
            document.cookie = 'doomed=; Max-Age=0';
            const seen = document.cookie;
            document.cookie = 'made_by_' + seen;
            show(`${seen} | ${(await get('/echo')).slice(4, -5)}`)""")})
        self.run_spider(COOKIE_SPIDER, self.server.url(), render_wait="h1")
        for jar in "ann", "bob":
            sent = f"key={jar} made_by_user={jar} user={jar}"
            self.assertCountEqual(self.column("SELECT text FROM seen WHERE jar = ?", jar),
                                  [f"user={jar} | {sent}", f"api=1 {sent}"])

    def test_a_drawn_block_costs_a_session_and_another_site_does_not(self):
        advert = self.server.url("/advert", "other.test")
        self.server.routes.update({
            "/": [app("document.body.innerHTML = '<h1 id=captcha>Are you human?'"),
                  app(f"""await get('{advert}', {{mode: 'no-cors'}});
                      show(`${{navigator.userAgent}} ${{await get('/agent')}}`)""")],
            "/advert": Reply(status=403), "/agent": lambda asked: asked.header("User-Agent")})
        self.crawl(self.server.url(), *H1, render="always", render_wait="h1", retry_if="#captcha",
                   retries=2, sessions=1, session_max_blocks=1, resolve=resolve("other.test"),
                   session_agents_file=self.write("agents.txt", "First\nSecond\n"))
        self.assertEqual(self.headings(), {"/": "Second Second"})
        self.assertEqual(self.stats()["sessions/blocks"], 1)

    def test_a_proxy_and_a_delay_hold_and_a_script_is_fetched_once(self):
        pages = [f"http://shop.test/{n}" for n in range(3)]
        self.server.routes.update({"/app.js": script("window.word = 'drawn '"), "/data": "too"})
        self.server.fallback = app("show(word + await get('/data'))",
                                   "<script src=/app.js></script>")
        self.crawl(*pages, *H1, render="always", render_wait="h1", render_tabs=2, delay=0.2,
                   delay_spread=0, proxy=self.server.url(""))
        self.assertEqual(self.column("SELECT h1 FROM page"), ["drawn too"] * 3)
        self.assertEqual((self.server.hits("/app.js"), self.server.hits("/data")), (1, 3))
        times = [request.time for request in self.server.requests]
        self.assertGreater(times[-1] - times[0], 1)

    def test_a_public_page_cannot_reach_a_private_address_and_the_cache_answers(self):
        add_address("203.0.114.1")  # only inside the namespace
        public = self.serve(address="203.0.114.1")
        self.server.routes["/private"] = Reply("read", headers={"Access-Control-Allow-Origin": "*"})
        public.routes.update({"/data": "own, ", "/hop": redirect(self.server.url("/private")),
                              "/": app("show(await get('/data') + "
                                       "await get('/hop').catch(() => 'refused'))")})
        settings = {"render": "always", "render_wait": "h1", "cache": True}
        self.crawl(public.url(), *H1, **settings)
        self.assertEqual((public.hits("/hop"), self.server.requests), (1, []))
        self.crawl(public.url(), *H1, "--again", allow_private=True, **settings)
        self.assertEqual(self.column("SELECT h1 FROM page ORDER BY _pass"),
                         ["own, refused", "own, read"])
        self.assertEqual(public.hits("/data"), 1)
