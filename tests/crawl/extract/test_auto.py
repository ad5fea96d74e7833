"""The queries `auto:` and `schema:`, as fields of a crawl."""

import json
from itertools import product

from support.harness import CrawlTest
from support.server import Reply

TOP = (
    "<div class=cookie-banner>We use cookies to improve this site."
    " <button>Accept</button></div><header><nav><ul><li><a href=/>Home</a><li><a"
    " href=/n>News</a><li><a href=/c>Contact</a></ul></nav></header>"
)
END = (
    "<aside><h3>Related stories</h3><ul><li><a href=/1>Ten more rivers to see this year</a>"
    "<li><a href=/2>Why the sea is salty, explained</a></ul></aside>"
    "<footer><p>© 2024 The Daily. All rights reserved. <a href=/p>Privacy</a></footer>"
)
FURNITURE = ["cookies", "Contact", "Related", "more rivers", "reserved"]
PROSE = [
    "The river rose by two metres overnight, and the old bridge was closed before dawn on Tuesday.",
    "Engineers said that the piers were sound, but that they would inspect them again in a week.",
    "Until then a ferry runs every half hour, from six in the morning until the light fails.",
]
STORY = "".join(f"<p>{text}</p>" for text in PROSE)


def framed(body, head="<title>Flood closes bridge | The Daily</title>"):
    return f"<html lang=en_GB><head>{head}</head><body>{TOP}{body}{END}"


def ld(value):
    return f"<script type='application/ld+json'>{json.dumps(value)}</script>"


class Fields(CrawlTest):
    def values(self, pages, *queries, kind=""):
        """For each page, the value of each query. A page is its markup, or its path and markup."""
        pages = [
            page if isinstance(page, tuple) else (f"/case-{chr(97 + at)}/", page)
            for at, page in enumerate(pages)
        ]
        for path, html in pages:
            self.server.routes[path] = Reply(
                html, headers={"Content-Type": "text/html; charset=utf-8"}
            )
        urls = [self.server.url(path) for path, _ in pages]
        fields = [f"--field=f{at}{kind}={query}" for at, query in enumerate(queries)]
        self.crawl(*urls, "--no-follow", *fields)
        columns = ", ".join(f"f{at}" for at in range(len(queries)))
        found = {row[0]: tuple(row[1:]) for row in self.rows(f"SELECT url, {columns} FROM page")}
        return [found[url] if len(queries) > 1 else found[url][0] for url in urls]

    def check(self, cases, *queries, kind=""):
        for case, found in zip(cases, self.values(cases, *queries, kind=kind)):
            with self.subTest(case):
                self.assertEqual(found, cases[case])


class Content(Fields):
    def test_each_kind_of_page_keeps_its_content_and_loses_its_furniture(self):
        posts = "".join(
            f"<div class=post><div class=user><a href=/u>ann{at}</a></div><div"
            f" class=message>{text}</div><a href=/r>Reply</a></div>"
            for at, text in enumerate(PROSE)
        )
        cards = "".join(
            f"<article class=card><h2><a href=/{at}>Report number"
            f" {at}</a></h2><p>{text}</p></article>"
            for at, text in enumerate(PROSE)
        )
        chinese = ["河水一夜之间上涨了两米，老桥在星期二黎明前就被封闭了。", "工程师说桥墩完好，但一周后还会再次检查。"]
        cases = {
            f"<article><h1>Flood closes bridge</h1>{STORY}</article>": PROSE,
            f"<div><div>{'<br><br>'.join(PROSE)}</div></div>": PROSE,
            f"<main><h1>Install</h1><p>{PROSE[0]}<h2>From source</h2><pre>make\n  install"
            f"</pre><ul><li>Needs gcc</ul><table><tr><th>Flag<th>Use<tr><td>-q<td>Quiet"
            f"</table><p>{PROSE[1]}</main>": [
                "From source",
                "make\n  install",
                "Needs gcc",
                "-q\tQuiet",
            ],
            f"<div id=thread><h1>Bridge shut?</h1>{posts}</div>": PROSE,
            f"<main><h1>Reports</h1>{cards}</main>": PROSE + ["Report number 1"],
            f"<div class=product><h1>Boots</h1><p class=price>$20"
            f"<div class=description>{STORY}</div></div>": (
                PROSE
            ),
            f"<div><h1>洪水</h1><div><p>{chinese[0]}<p>{chinese[1]}</div></div>": chinese,
            "<main><p><ruby>川<rt>かわ</rt></ruby>の水位が一晩で二メートル上がり、古い橋は閉鎖されました。</main>": ["川の水位が"],
        }
        for text, (body, wanted) in zip(
            self.values(map(framed, cases), "auto:text"), cases.items()
        ):
            with self.subTest(body[:40]):
                self.assertEqual([part for part in wanted if part not in text], [])
                self.assertEqual([part for part in FURNITURE if part in text], [])

    def test_a_table_of_contents_is_content_and_a_wordy_footer_is_not(self):
        names = [f"{name} — Functions of one kind" for name in "abc bisect copy dis enum".split()]
        entries = "".join(f"<li><a href=/{at}>{name}</a>" for at, name in enumerate(names))
        page = (
            f"<title>Modules</title>{TOP}<div role=main><h1>Modules</h1><ul>{entries}</ul></div>"
            f"<div class=footer>{'<br>'.join(PROSE)}</div>"
        )
        [text] = self.values([page], "auto:text")
        self.assertEqual([line for line in text.splitlines() if line != "Modules"], names)

    def test_code_terms_and_the_ends_of_lists_and_rows_of_cards_are_kept(self):
        terms = "".join(
            f"<dt class=sig><a href=/x>fun{at}</a><dd>{text * 3}" for at, text in enumerate(PROSE)
        )
        mugs = [f"Mug number {at}" for at in range(40)]
        cards = "".join(
            f"<div class=card><a href=/{at}>{mug}</a> ${at}</div>" for at, mug in enumerate(mugs)
        )
        cases = {
            f"{STORY}<pre><a href=/m>import m</a></pre>": ["import m"],
            f"<dl>{terms}</dl>": ["fun0", "fun1", "fun2"],
            f"{STORY}<ol><li>{PROSE[0]}<ul><li>Oil<li>Salt</ul></ol>": ["Oil", "Salt"],
            cards: mugs,
        }
        pages = [framed(f"<main><h1>Flood closes bridge</h1>{body}</main>") for body in cases]
        for text, wanted in zip(self.values(pages, "auto:text"), cases.values()):
            with self.subTest(wanted[0]):
                self.assertEqual([part for part in wanted if part not in text], [])
                self.assertEqual([part for part in FURNITURE if part in text], [])

    def test_long_comments_do_not_drown_a_short_article(self):
        comments = "".join(
            f"<li class=comment><b>Ann</b><p>Reader {at} disagrees. {' '.join(PROSE[::-1]) * 2}"
            for at in range(40)
        )
        body = f"<h1>Flood closes bridge</h1><div class=entry-content>{STORY}</div>"
        body += f"<ol id=comments>{comments}</ol>"
        self.check({framed(body): "\n".join(PROSE)}, "auto:text")

    def test_what_is_left_out_depends_on_the_kind_of_page(self):
        terms = "".join(f"<p>Part {at}: you agree to it, and to all else." * 9 for at in range(60))
        praise = "They fit well, and after a winter in the hills I would gladly buy them again."
        signature = "My boat is a wooden dinghy, built in 1962, with red sails and two oars."
        posts = "".join(
            f"<div class=message><div class=text>{quote}<p>{text}</div>"
            f"<div class=signature>{signature}</div></div>"
            for text, quote in zip(PROSE, ["", f"<blockquote>{PROSE[0]}</blockquote>", ""])
        )
        pages = {
            "NewsArticle": (
                f"<article><h1>Flood closes bridge</h1>{STORY}"
                "<p>Read more: <a href=/x>The ferry that ran all night, and why.</a></article>"
            ),
            "Product": (
                f"<div class=product><h1>Boots</h1><div class=description>{STORY}</div>"
                f"<div class=reviews><p>{praise}</div></div><div role=dialog>{terms}</div>"
            ),
            "DiscussionForumPosting": f"<div id=thread><h1>Bridge shut?</h1>{posts}</div>",
        }
        texts = self.values([framed(body, ld({"@type": kind})) for kind, body in pages.items()],
                            "auto:text")
        for kind, text in zip(pages, texts):
            with self.subTest(kind):
                lines = [line for line in text.splitlines() if len(line) > 15]
                self.assertEqual(lines, PROSE)

    def test_markdown_has_the_heading_and_the_pictures(self):
        body = (
            f"<article><h1>Flood closes bridge<a href=#top>¶</a></h1><p>{PROSE[0]}</p>"
            f"<figure><img src=/b.jpg alt=Bridge></figure><p>{PROSE[1]}</article>"
        )
        self.check(
            {
                framed(body): (
                    (
                        "# Flood closes"
                        f" bridge\n\n{PROSE[0]}\n\n![Bridge]({self.server.url('/b.jpg')})"
                        f"\n\n{PROSE[1]}"
                    ),
                    self.server.url("/b.jpg"),
                )
            },
            "auto:markdown",
            "auto:image",
        )

    def test_within_each_only_the_element_is_read(self):
        self.server.routes["/"] = Reply(f"<div><pre>{PROSE[0]}</pre></div><div>{PROSE[1]}</div>")
        self.crawl(self.server.url(), "--each=div", "--item=part", "--field=md=auto:markdown")
        found = self.column("SELECT md FROM part ORDER BY _id")
        self.assertEqual(found, [f"```\n{PROSE[0]}\n```", PROSE[1]])

    def test_a_bare_page_is_its_own_content_and_an_empty_one_has_none(self):
        self.check(
            {
                "<p>Hello.": "Hello.",
                "<title>T</title>": None,
                "<nav><a href=/>Home</a></nav>": None,
            },
            "auto:text",
        )

    def test_a_page_that_says_nothing_gives_nulls(self):
        names = "title author date language image name price currency sku availability next".split()
        self.check(
            {f"<p>{PROSE[0]} It cost $5 in 2019.": (None,) * len(names)},
            *(f"auto:{x}" for x in names),
        )

    def test_an_unknown_name_is_refused_with_the_known_ones(self):
        result = self.crawl(self.server.url(), "--field", "a=auto:prise", status=2)
        self.assertRegex(result.stderr, "auto:prise.*price")


class Facts(Fields):
    def test_title_and_language(self):
        self.check(
            {
                framed("<h1>Flood closes bridge</h1>"): ("Flood closes bridge", "en-GB"),
                "<title>Flood - a history | The Daily</title>": ("Flood - a history", None),
                "<meta property=og:site_name content='The Daily'><title>The Daily » Rain"
                "</title><h1>The Daily</h1>": (
                    "Rain",
                    None,
                ),
                "<meta http-equiv=content-language content=zh><title>洪水封桥_新闻网</title>": (
                    "洪水封桥",
                    "zh",
                ),
            },
            "auto:title",
            "auto:language",
        )

    def test_author(self):
        people = [{"@id": "#a"}, {"name": "Bo &amp; Co"}]
        self.check(
            {
                ld(
                    {
                        "@graph": [
                            {"@type": "NewsArticle", "author": people},
                            {"@id": "#a", "name": "Ann Lee"},
                        ]
                    }
                ): "Ann Lee, Bo & Co",
                "<meta name=author content='Ann Lee'>": "Ann Lee",
                "<h1>Flood</h1><p class=byline>By <a rel=author href=/a>Ann Lee"
                "</a> on May 2, 2020": (
                    "Ann Lee"
                ),
                "<h1>Flood</h1><p>By Ann Lee, 2 May 2020": "Ann Lee",
                f"<h1>Flood</h1>{STORY}<div class=comments><b class=author>Troll</b></div>": None,
            },
            "auto:author",
        )

    def test_date_of_publication(self):
        self.check(
            {
                ld(
                    {
                        "@type": "BlogPosting",
                        "dateModified": "2024-01-01",
                        "datePublished": "2020-05-02T23:30-08:00",
                    }
                ): "2020-05-02",
                "<meta property=article:published_time content=2020-05-03T10:00:00Z>": "2020-05-03",
                ("/2020/05/04/flood", STORY): "2020-05-04",
                f"<h1>Flood</h1><p>Updated 9 June 2021<p>Published 5 May 2020{STORY}": "2020-05-05",
                f"<html lang=de><h1>Flut</h1><span class=datum>06.05.2020</span>{STORY}": (
                    "2020-05-06"
                ),
                f"<h1>洪水</h1><p>2020年5月7日{STORY}": "2020-05-07",
                f"<h1>Flood</h1>{STORY * 9}<div id=comments><time datetime=2021-01-01>Jan"
                "</time></div>": (
                    None
                ),
                ld({"@type": "Article", "datePublished": "0001-01-01"}): None,
            },
            "auto:date",
        )

    def test_datelines_in_other_digits_and_eras(self):
        lines = {
            "掲載日：令和6年4月1日 投稿者：はなこ": ("2024-04-01", "はなこ"),
            "２０２４年３月５日": ("2024-03-05", None),
            "١٥ مارس ٢٠٢٣": ("2023-03-15", None),
        }
        self.check(
            {f"<h1>Flood</h1><p>{line}</p>{STORY}": facts for line, facts in lines.items()},
            "auto:date",
            "auto:author",
        )

    def test_next_page(self):
        self.check(
            {
                "<div class=pagination><b>1</b> <a href=/b>2</a> <a href=/c>3</a></div>": (
                    self.server.url("/b")
                ),
                "<link rel=next href='/?page=2'>": self.server.url("/?page=2"),
                "<a href=/more class=next>Next page »</a>": self.server.url("/more"),
                "<a href=/l/2#top>下一页</a>": self.server.url("/l/2"),
                (
                    "/l?page=2",
                    "<a href='?page=1'>‹</a> <a href='?page=3'>›</a> <a href='?page=9'>»</a>",
                ): self.server.url("/l?page=3"),
                (
                    "/l?page=9",
                    (
                        "<link rel=next href=?page=10><a href=?page=8>Previous</a> <a class='next"
                        " disabled' href=?page=9>Next</a>"
                    ),
                ): None,
                "<a rel=next href=/rain>Why it rains in Spain</a>": None,
                "<div class=carousel><a class=next href=#>Next</a></div>": None,
            },
            "auto:next",
        )

    def test_a_blog_leads_away_from_its_first_page_whatever_its_links_say(self):
        def turns(older, newer, words=("« Previous", "Next »")):
            return "".join(
                f"<div class=nav-{side}><a href='{href}'>{text}</a></div>"
                for side, href, text in zip(("previous", "next"), (older, newer), words)
                if href
            )

        url = self.server.url
        posts = ("Older Post", "Newer Post")
        self.check(
            {
                ("/a/", turns("page/2/", None, ["過去の投稿"])): url("/a/page/2/"),
                ("/a/page/2/", turns("../3/", "/a/")): url("/a/page/3/"),
                ("/a/page/3/", turns(None, "../2/", ["", "Next page"])): None,
                ("/b?paged=2", turns("?paged=3", "/b")): url("/b?paged=3"),
                ("/c/", turns("/other/page/2/", None)): None,
                ("/2020/rain", f"<div class=pager>{turns('sun', 'snow', posts)}</div>"): None,
            },
            "auto:next",
        )

    def test_a_blog_that_calls_itself_an_article_is_walked_to_its_end(self):
        head = "<meta property=og:type content=article><body class=blog><h1>My blog</h1>"
        post = "<div class=entry-content>It rained.</div>"
        old, new = "Older posts", "Newer posts"
        blogs = [
            ("/a/page/{}/", post, old, new),
            ("/b/page{}/", post, "« Previous", "Next page »"),
            ("/c?page={}", post, "« Previous Entries", "Next Entries »"),
            ("/d/{}/", post * 3, old, new),
            ("/e?skip={}0", post, old, "Next entries"),
        ]
        wanted = {}
        for path, posts, older, newer in blogs:
            for at in 2, 40, 50:
                links = f"<a href='{path.format(at - 1)}'>{newer}</a>"
                links += f"<a href='{path.format(at + 1)}'>{older}</a>" if at < 50 else ""
                wanted[path.format(at), head + posts + links] = (
                    self.server.url(path.format(at + 1)) if at < 50 else None
                )
        self.check(wanted, "auto:next")

    def walk(self, listings):
        """Each listing is its paths in order, and what its links onward and back say."""
        wanted = {}
        for paths, onward, back in listings:
            for before, path, after in zip([None, *paths], paths, [*paths[1:], None]):
                links = [(after, onward), (before, back)]
                pager = "".join(f"<a href='{to}'>{text}</a>" for to, text in links if to)
                wanted[path, f"{STORY}<div class=pager>{pager}</div>"] = (
                    after and self.server.url(after)
                )
        self.check(wanted, "auto:next")

    def test_a_listing_is_walked_from_its_first_page_whichever_way_its_words_point(self):
        forms = [
            ("", "?page={}"), ("?tag=c", "?tag=c&skip={}0"), ("index.html", "index{}.html"),
            ("posts/", "posts/{}/"), ("", "posts/{}/"), ("", "page/{}/"),
        ]
        words = [
            ("Previous", "Next"), ("« Previous Entries", "Next Entries »"), ("←", "→"),
            ("Previous page", "Next page"), ("前のページ", "次のページ"), ("上一页", "下一页"),
            ("Page précédente", "Page suivante"), ("Zurück", "Weiter"),
        ]
        cases = product(forms, words + [pair[::-1] for pair in words])
        self.walk(
            ([f"/b{at}x/{path}" for path in (first, *map(later.format, (2, 3, 4)))], *pair)
            for at, ((first, later), pair) in enumerate(cases)
        )

    def test_a_blog_that_counts_down_is_walked_to_its_oldest_posts(self):
        self.walk([
            (["/a/", *(f"/a/index-{n}.html" for n in (3, 2, 1))], "Older posts", "Newer posts"),
            (["/b/", *(f"/b/?page={n}" for n in (3, 2, 1))], "過去の投稿", "新しい投稿"),
            (["/c/", "/c/?page=2", "/c/?page=3"], "Articoli meno recenti", "Articoli più recenti"),
        ])

    def test_other_links_that_say_previous_are_not_next_pages(self):
        post = "<meta property=og:type content=article><body class=single-post>"
        self.check(
            {
                ("/photos/3/", f"{post}<a href=../4/>Previous</a>"): None,
                ("/a?page=3", "<a href='/b?page=4'>Previous</a>"): None,
                ("/c", "<a href='?page=9'>Previous</a>"): None,
                ("/d?after=x", "<a href='?offset=20'>Previous</a>"): None,
                ("/e", "<div class=carousel><a href='?page=2'>Previous</a></div>"): None,
                ("/f/3", "<a href=/f/4>Previous post</a>"): None,
            },
            "auto:next",
        )

    def test_the_url_of_a_picture_that_loads_late(self):
        self.check(
            {
                "<img src='data:image/gif;base64,R0lG' data-src=/a.jpg>": self.server.url("/a.jpg"),
                "<img src=/blank.gif data-lazy-src=/b.jpg>": self.server.url("/b.jpg"),
                "<img src=/c.jpg srcset='/big.jpg 2x'>": self.server.url("/c.jpg"),
                "<img src=/d.gif width=1 height=1>": self.server.url("/d.gif"),
            },
            "img",
            kind=":url",
        )

    def test_next_links_with_little_or_misleading_markup(self):
        url = self.server.url
        cards = "".join(f"<p><a class=next href=/item/{n}>→</a>" for n in range(900))
        self.check(
            {
                ("/a", "<a href=/a/2>Next</a>"): url("/a/2"),
                ("/b", "<a href='?c=Zm9v'>Next →</a>"): url("/b?c=Zm9v"),
                ("/c", "<a href='?page=2'>Показать ещё</a>"): url("/c?page=2"),
                ("/d", "<a href=/elsewhere>Next</a>"): None,
                ("/e", "<a aria-disabled=true href='?page=2'>Next</a>"): None,
                ("/f", f"{cards}<div class=pager><a href='?page=2'>Next</a>"): url("/f?page=2"),
            },
            "auto:next",
        )

    def test_the_next_page_in_many_languages_and_as_a_picture(self):
        labels = [
            "Page suivante", "Następna strona", "Наступна", "Trang sau", "الصفحة التالية",
            "다음 페이지", "Articoli meno recenti", "<span>Next page</span><span>Next ›</span>",
            "<img src=/i/arrow_right.gif>", "<i class='fa fa-angle-right'></i>",
            "<svg><use href=#chevron-right /></svg>", "<i>navigate_next</i>",
        ]
        self.check(
            {
                (f"/{at}", f"<p class=pager><a href='?start=20'>{label}</a>"):
                    self.server.url(f"/{at}?start=20")
                for at, label in enumerate(labels)
            },
            "auto:next",
        )

    def test_pagers_of_numbers_and_offsets(self):
        url = self.server.url
        self.check(
            {
                ("/a", "<b>1-20</b> <a href=?o=20>21-40</a> <a href=?o=40>41-60</a>"):
                    url("/a?o=20"),
                ("/b.html", "<b>1</b> <a href=b-25.html><i>Page</i> 2</a>"): url("/b-25.html"),
                ("/c", "<b>۱</b> <a href=/c/2>۲</a> <a href=/c/3>۳</a>"): url("/c/2"),
                ("/d/1-10/", "<link rel=next href=/d/11-20/>"): url("/d/11-20/"),
                ("/e", "<b>1</b> <a href=?page=2>2</a> <a class=next href=?page=11>Next</a>"):
                    url("/e?page=2"),
                ("/f/3", "<a href=/f>1</a> <a href=/f/2>2</a> <b>3</b>"): None,
            },
            "auto:next",
        )

    def test_the_next_article_product_or_month_is_not_a_next_page(self):
        def onward(href, text="Next"):
            return f"<div class=pagination><a class=next rel=next href='{href}'>{text}</a></div>"

        post = "<meta property=og:type content=article><body class=single-post>"
        self.check(
            {
                ("/shop/boots", onward("sandals")): None,
                ("/product/41", onward("42")): None,
                ("/news/41", post + onward("42")): None,
                ("/?p=41", post + onward("?p=42")): None,
                ("/a/7", onward("8", "Nächster Beitrag")): None,
                ("/2020/03/", "<p id=calendar>30 <b>31</b><a class=next href=../04/>»</a>"): None,
                ("/list/41", onward("42")): self.server.url("/list/42"),
                ("/rain", post + onward("/rain/2")): self.server.url("/rain/2"),
            },
            "auto:next",
        )

    def test_the_next_page_can_be_followed_by_a_flag_or_a_spider_file(self):
        for number in 1, 2, 3:
            onward = f"<a href=/page/{number + 1}>Next page</a>" if number < 3 else ""
            self.server.routes[f"/page/{number}"] = Reply(f"<a href=/other>Other</a>{onward}")
        start = self.server.url("/page/1")
        self.crawl(start, "--follow", "auto:next")
        self.assertEqual(self.server.hits("/page/3"), 1)
        spider = self.db.with_name("pages.yaml")
        spider.write_text(
            f"name: pages\nstart: {start}\npages:\n  list:\n    follow: auto:next\n"
        )
        self.creel("run", spider, "--db", self.db.with_name("file.db"))
        self.assertEqual((self.server.hits("/page/3"), self.server.hits("/other")), (2, 0))

    def test_the_next_page_can_be_followed_from_c(self):
        for number in 1, 2, 3:
            onward = f"<a href=/page/{number + 1}>Next page</a>" if number < 3 else ""
            self.server.routes[f"/page/{number}"] = Reply(f"<a href=/other>Other</a>{onward}")
        self.run_spider(
            self.spider(
                """
            static void parse(creel_response *res) {
                const creel_match *next = creel_query_first(creel_response_match(res), "auto:next");
                if (next)
                    creel_follow(res, creel_value_text(creel_match_value(next, NULL)), parse);
            }
            CREEL_SPIDER(.name = "pages", .callbacks = CREEL_CALLBACKS(parse));"""
            ),
            self.server.url("/page/1"),
        )
        self.assertEqual(
            self.column("SELECT count(*) FROM creel_requests WHERE state = 'done'"), [3]
        )


class Products(Fields):
    QUERIES = [f"auto:{name}" for name in ("name", "price", "currency", "sku", "availability")]
    OTHERS = (
        "<div class=related>" + "<a href=/o>Socks <span class=price>€3.00</span></a>" * 2 + "</div>"
    )

    def test_from_structured_data(self):
        def boots(**offer):
            return {"@type": "Product", "name": "Walking boots", "sku": "B-1", "offers": offer}

        socks = {"@type": "Product", "name": "Socks", "sku": "S-1", "offers": {"price": 3}}
        heading = "<h1>Walking boots</h1>"
        self.check(
            {
                ld(
                    [
                        socks,
                        boots(
                            price="49.90",
                            priceCurrency="EUR",
                            availability="https://schema.org/SoldOut",
                        ),
                    ]
                )
                + heading: ("Walking boots", 49.9, "EUR", "B-1", "OutOfStock"),
                ld(boots(price=60))
                + heading
                + "<p class=price><del>€60.00</del> <ins>€45.00</ins>": (
                    "Walking boots",
                    45,
                    "EUR",
                    "B-1",
                    None,
                ),
                ld(boots(price=0))
                + heading
                + "<p class=price>£12.50"
                + self.OTHERS: ("Walking boots", 12.5, "GBP", "B-1", None),
                ld(boots(price=1999))
                + heading
                + "<p class=price>€19.99": ("Walking boots", 19.99, "EUR", "B-1", None),
                (
                    "/boots?size=9",
                    heading
                    + ld(
                        {
                            "@type": "ProductGroup",
                            "name": "Walking boots",
                            "hasVariant": [
                                {
                                    "@type": "Product",
                                    "sku": f"B-{size}",
                                    "offers": {"price": size, "url": f"/boots?size={size}"},
                                }
                                for size in (8, 9)
                            ],
                        }
                    ),
                ): ("Walking boots", 9, None, "B-9", None),
            },
            *self.QUERIES,
        )

    def test_from_the_page(self):
        cards = "".join(
            f"<li class=card><a href=/{n}>Boot {n}</a><p class=price>€{n}.00" for n in range(10, 16)
        )
        self.check(
            {
                framed(
                    "<div><h1>Walking boots</h1><p><span class=old-price>€1.299,00</span> <span"
                    " class=price>€999<sup>95</sup></span><p>Shipping €4.90<p>In stock<dl><dt>Item"
                    " no.<dd>WB-204</dl></div>"
                    + self.OTHERS,
                    "<title>Walking boots - Shop</title>",
                ): ("Walking boots", 999.95, "EUR", "WB-204", "InStock"),
                "<h1>Kettle</h1><p>Was £30.00<p>£24.00<p>Sold out<p><button>Add to basket"
                "</button>": (
                    "Kettle",
                    24,
                    "GBP",
                    None,
                    "OutOfStock",
                ),
                f"<h1>All boots</h1><ul>{cards}</ul>": (None,) * 5,
            },
            *self.QUERIES,
        )


class Schema(Fields):
    def test_every_syntax_gives_the_same_model(self):
        self.check(
            dict.fromkeys(
                [
                    ld(
                        {
                            "@context": "https://schema.org",
                            "@graph": [
                                {
                                    "@type": "schema:Product",
                                    "name": {"@value": "Boots"},
                                    "offers": [{"@id": "#o"}],
                                },
                                {"@id": "#o", "@type": "Offer", "price": "9.50"},
                            ],
                        }
                    ),
                    (
                        "<div itemscope itemtype=http://schema.org/Product itemref=n><p"
                        " itemprop=offers itemscope><meta itemprop=price content=9.50></div><b id=n"
                        " itemprop=name>Boots</b>"
                    ),
                    (
                        "<div vocab=https://schema.org/ typeof=Product><b property=name>Boots</b><p"
                        " property=offers typeof=Offer><span property=schema:price"
                        " content=9.50>$9½</span></div>"
                    ),
                    (
                        "<meta property=og:title content=Boots><meta property=product:price:amount"
                        " content=9.50>"
                    ),
                ],
                ("Boots", "9.50", None),
            ),
            "schema:Product/name",
            "schema:Product/offers/price",
            "schema:Event/name",
        )

    def test_a_linked_name_is_its_text(self):
        card = "<p itemscope itemtype=Product><a itemprop=name href=/b>Boots</a>"
        card += "<a itemprop=url href=/b>More</a>"
        self.check(
            {card: ("Boots", self.server.url("/b"))}, "schema:Product/name", "schema:Product/url"
        )

    def test_each_gives_one_row_for_a_thing_however_often_it_is_described(self):
        self.server.routes["/"] = Reply(
            ld(
                [
                    {"@type": "Product", "name": name, "offers": {"price": len(name)}}
                    for name in ("Boots", "Hat")
                ]
            )
            + "<p itemscope itemtype=https://schema.org/Product><b itemprop=name>Hat</b><i"
            " itemprop=sku>H</i></p><meta property=og:type content=product><meta"
            " property=og:title content='Boots | Shop'>"
        )
        self.crawl(
            self.server.url(),
            "--each",
            "schema:Product",
            "--item",
            "p",
            "--field",
            "name=json:/name",
            "--field",
            "price=schema:offers/price",
            "--field",
            "sku=schema:Product/sku",
        )
        self.assertEqual(
            self.rows("SELECT name, price, sku FROM p ORDER BY _id"),
            [("Boots", 5, None), ("Hat", 3, "H")],
        )

    def test_all_of_it_with_a_circle_of_references(self):
        found, nothing = self.values(
            [
                ld(
                    [
                        {"@id": "a", "@type": "Person", "knows": {"@id": "b"}},
                        {"@id": "b", "name": "Bo", "knows": {"@id": "a"}},
                    ]
                ),
                "<p>",
            ],
            "schema:",
        )
        self.assertEqual(
            json.loads(found)[0],
            {
                "@id": "a",
                "@type": "Person",
                "knows": {"@id": "b", "name": "Bo", "knows": {"@id": "a"}},
            },
        )
        self.assertIsNone(nothing)

    def test_references_cannot_multiply_the_data(self):
        web = ld(
            [
                {"@id": str(n), "@type": "T", "to": [{"@id": str(m)} for m in range(40)]}
                for n in range(40)
            ]
        )
        items = (
            "<p id=a>"
            + "<b itemprop=x>word</b>" * 300
            + "</p>"
            + "<i itemscope itemref=a></i>" * 5000
        )
        for found in self.values([web, items], "schema:"):
            self.assertLess(len(found), 8_000_000)
            self.assertGreaterEqual(len(json.loads(found)), 40)

    def test_a_large_circle_of_references_keeps_every_thing_and_adds_a_fixed_amount(self):
        count = 60_000
        page = ld([{"@id": str(n), "to": {"@id": str((n + 1) % count)}} for n in range(count)])
        (found,) = self.values([page], "schema:")
        self.assertEqual([thing["@id"] for thing in json.loads(found)], [*map(str, range(count))])
        self.assertLess(len(found), len(page) + 2_000_000)

    def test_references_that_are_left_unfilled_are_reported(self):
        things = [{"@id": str(n), "to": [{"@id": str(m)} for m in range(40)]} for n in range(40)]
        self.server.routes["/"] = Reply(ld(things))
        result = self.crawl(self.server.url(), "--no-follow", "--field=all=schema:")
        self.assertIn("schema: is cut short", result.stderr)

    def test_stored_pages_can_be_asked_afterwards(self):
        self.server.routes["/"] = Reply(framed(ld({"@type": "Article", "wordCount": 50}) + STORY))
        self.crawl(self.server.url(), "--no-follow", store_bodies=True)
        result = self.creel(
            "sql",
            self.db,
            "--format",
            "json",
            (
                "SELECT extract(body, 'auto:title') AS t, extract(body, 'schema:Article/wordCount')"
                " AS n FROM creel_responses"
            ),
        )
        self.assertEqual(json.loads(result.stdout), [{"t": "Flood closes bridge", "n": 50}])
