"""The field type `markdown`."""

import gzip
import os
import random
import shutil
import unittest
from html import escape
from pathlib import Path

from support.harness import CrawlTest
from support.markdown import Letters, render
from support.server import Reply, page

REAL_PAGES = Path(os.environ.get("CREEL_VECTORS", "/nonexistent"), "extraction/mixed")
WORDS = (
    "a word 12 1. 2) - + * ** _ a_b __ ` ``` ~ ~~ # > = === --- | \\ [ ] [x] (y) ! <b> </p> & "
    '&amp; &#35; amp; : :-: . , " é 語 。 「 € [^1] <http://a.test>'
).split() + [" "] * 25


def inline(chance, depth=0, linked=False):
    parts = []
    for _ in range(chance.randint(1, 4)):
        tag = chance.choice(["b", "em", "del", "code", "a", "span", "br"] + [""] * (4 + 4 * depth))
        if tag == "br":
            parts.append("<br>")
        elif not tag or (tag == "a" and linked):
            parts.append(escape(chance.choice(WORDS)))
        else:
            href = f' href="http://a.test/{chance.randrange(9)}(x)"' if tag == "a" else ""
            parts.append(f"<{tag}{href}>{inline(chance, depth + 1, linked or tag == 'a')}</{tag}>")
    return "".join(parts)


def blocks(chance, depth=0):
    parts = []
    for _ in range(chance.randint(1, 3)):
        tag = chance.choice(
            ["ul", "ol", "blockquote", "h2", "pre", "table", "hr"] + ["p", ""] * 3**depth
        )
        if tag in ("ul", "ol"):
            inside = "".join(f"<li>{blocks(chance, depth + 1)}</li>" for _ in range(2))
        elif tag == "blockquote":
            inside = blocks(chance, depth + 1)
        elif tag == "table":
            inside = "".join(f"<tr><th>{inline(chance)}<td>{inline(chance)}" for _ in range(2))
        elif tag == "pre":
            inside = escape("".join(chance.choices(WORDS + ["\n"] * 20, k=9)))
        else:
            inside = inline(chance)
        parts.append("<hr>" if tag == "hr" else f"<{tag}>{inside}</{tag}>" if tag else inside)
    return "".join(parts)


class Markdown(CrawlTest):
    def converted(self, cases):
        self.server.routes["/docs/"] = page("".join(f"<section>{case}</section>" for case in cases))
        self.crawl(
            self.server.url("/docs/"),
            "--no-follow",
            "--each",
            "section",
            "--item",
            "part",
            "--field",
            "md:markdown=.",
            "--field",
            "markup:html=.",
        )
        return self.rows("SELECT markup, coalesce(md, '') FROM part ORDER BY _id")

    def check(self, cases):
        self.assertEqual([markdown for _, markdown in self.converted(cases)], list(cases.values()))

    def test_blocks(self):
        self.check(
            {
                "<h2>C# <i>tips</i></h2><p>One<br>two</p><hr>": "## C# *tips*\n\nOne\\\ntwo\n\n---",
                "<ul><li>a<ol><li>b<li>c</ol><li>d</ul>": "- a\n  1. b\n  2. c\n- d",
                "<ul><li>a</li><ul><li>b</ul></ul>": "- a\n  - b",
                "<ol start=9><li><p>a<p>b<li>c</ol>": "9. a\n\n   b\n10. c",
                "<ul><li>a</ul><ul><li>b</ul>": "- a\n\n* b",
                "<blockquote><p>a<blockquote>b</blockquote></blockquote>": "> a\n>\n> > b",
                "<pre><code class='language-c++'>a;\n\n  ```\n</code></pre>": (
                    "````c++\na;\n\n  ```\n````"
                ),
                "<div class=highlight-python><div><pre>x</pre></div></div>": "```python\nx\n```",
                "<p hidden>a</p><script>b</script><p>c": "c",
            }
        )

    def test_tables(self):
        self.check(
            {
                "<table><caption>T</caption><tr><th>a<th>b<tr><td>1|2<td><code>|</code></table>": (
                    "T\n\n| a | b |\n| --- | --- |\n| 1\\|2 | `\\|` |"
                ),
                "<table><tr><th colspan=2>a<tr><td rowspan=2>b<td>c<td>d<tr><td>e</table>": (
                    "| a | | |\n| --- | --- | --- |\n| b | c | d |\n| | e |"
                ),
                "<table><tr><td><h1>Layout</h1><td>only</table>": "# Layout\n\nonly",
            }
        )

    def test_links_and_images_are_absolute_and_run_nothing(self):
        root = self.server.url()
        self.check(
            {
                "<a href='a b(1)#c'>x</a>": f"[x]({root}docs/a%20b\\(1\\)#c)",
                "Hi!<a href=/><img alt='[a]' src='data:,' data-src=/i.png></a>": (
                    f"Hi\\![![\\[a\\]]({root}i.png)]({root})"
                ),
                "<a href=' JavaScript:go()'>x</a> <a href='mailto:a@b.test'>y</a>": (
                    "x [y](mailto:a@b.test)"
                ),
                "<a href=/><h3>a</h3><p>b</p></a>": f"### [a]({root})\n\n[b]({root})",
            }
        )

    def test_text_stays_text_with_few_escapes(self):
        self.check(
            {
                "# 1. *a* &lt;b&gt; &amp;lt;": "\\# 1. \\*a\\* \\<b> \\&lt;",
                "1. snake_case, R&amp;D and 2 - 1 = 1.": "1\\. snake_case, R&D and 2 - 1 = 1.",
                "<b>Note: </b>a<b></b> <b>b</b><b>c</b>": "**Note:** a **bc**",
                "<b>注意：</b>本文": "**注意**：本文",
                "<a href=//a.test><code>a]:b</code></a>": "&#32;[`a]:b`](http://a.test/)",
            }
        )

    def test_output_grows_only_with_the_page(self):
        cases = [
            "<table><tr><th colspan=99999999 rowspan=99999>a<td>b"
            + "<tr><td>c" * 2000
            + "</table>",
            f"<a href=/{'x' * 9000}>" + "<p>a</p>" * 2000 + "</a>",
            "<blockquote>" * 400 + "<p>a</p>" * 2000 + "</blockquote>" * 400,
        ]
        for case, (_, markdown) in zip(cases, self.converted(cases)):
            self.assertGreaterEqual(markdown.count("a") + markdown.count("c"), 2000)
            self.assertLess(len(markdown), 20 * len(case))

    @unittest.skipUnless(shutil.which("cmark-gfm"), "needs cmark-gfm")
    def test_random_markup_renders_to_the_same_text_and_structure(self):
        chance = random.Random(int(os.environ.get("SEED", 1)))
        rows = self.converted([blocks(chance) for _ in range(1500)])
        rendered = render([markdown for _, markdown in rows])
        self.assertEqual(len(rendered), len(rows))
        wanted_stresses = kept_stresses = 0
        for (markup, markdown), html in zip(rows, rendered):
            before, after = Letters(markup).letters, Letters(html).letters
            self.assertEqual(
                [x[:4] for x in before], [x[:4] for x in after], f"\n{markup}\n{markdown}"
            )
            for old, new in zip(before, after):
                if old.text.isalpha() and not old.is_code:
                    self.assertLessEqual(new.stresses, old.stresses, f"\n{markup}\n{markdown}")
                    wanted_stresses += len(old.stresses)
                    kept_stresses += len(new.stresses)
        self.assertGreater(kept_stresses, 0.8 * wanted_stresses)

    @unittest.skipUnless(
        shutil.which("cmark-gfm") and REAL_PAGES.is_dir(), "needs cmark-gfm and pages"
    )
    def test_real_pages_render_to_the_same_text_and_headings(self):
        files = sorted(REAL_PAGES.glob("*.gz"))[:: int(os.environ.get("STRIDE", 12))]
        for file in files:
            self.server.routes[f"/{file.name}"] = Reply(gzip.decompress(file.read_bytes()))
        self.crawl(
            *(self.server.url(f"/{file.name}") for file in files),
            "--no-follow",
            "--field",
            "md:markdown=body",
            "--field",
            "markup:html=body",
            meta_refresh=False,
        )
        rows = self.rows("SELECT url, markup, md FROM page")
        rendered = render([markdown or "" for _, _, markdown in rows])
        self.assertEqual(len(rendered), len(files))
        for (url, markup, _), html in zip(rows, rendered):
            before, after = Letters(markup).letters, Letters(html).letters
            with self.subTest(url):
                self.assertEqual("".join(x.text for x in before), "".join(x.text for x in after))
                for old, new in zip(before, after):
                    self.assertEqual(old.is_code, new.is_code)
                    if len(old.blocks) == 1 and old.blocks[0] != "td" and " " not in old.blocks[0]:
                        self.assertEqual(old.blocks[0], new.blocks[-1])
