"""--markdown FOLDER, on crawl and on export."""

import json

from support.harness import CrawlTest
from support.server import Reply, page, redirect

TEXT = "This sentence is long enough to be taken for the content of the page, and so it is kept."


class MarkdownExport(CrawlTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "deep/out"
        self.site = self.out / self.server.url().split("/")[2].replace(":", "_")

    def urls_by_file(self):
        files = [
            path for path in self.folder.rglob("*.md") if path.is_file() and not path.is_symlink()
        ]
        self.assertTrue(all(self.out in path.parents for path in files))
        return {
            str(path.relative_to(self.site)): json.loads(
                path.read_text().splitlines()[1][len("url: "):]
            )
            for path in files
        }

    def test_pages_get_front_matter_and_relative_links(self):
        self.server.routes.update(
            {
                "/docs/": page(
                    (
                        f'<h1>Say "hi"</h1><p>Published 2 May 2020<p>{TEXT} See <a'
                        " href=old#top>one</a>, <a href=/logo.txt>two</a> and <a"
                        " href=gone>three</a>."
                    ),
                    title='Say "hi" | Docs',
                ),
                "/docs/old": redirect("/guide/new.html"),
                "/guide/new.html": page(
                    f"<p>{TEXT} Go <a href=/docs/>back</a> or <a href=#end>down</a>."
                ),
                "/logo.txt": Reply("text", headers={"Content-Type": "text/plain"}),
            }
        )
        result = self.crawl(self.server.url("/docs/"), "--markdown", "deep/out/")
        self.assertIn("Exported 2 pages to deep/out/", result.stderr)
        self.assertEqual(set(self.urls_by_file()), {"docs/index.md", "guide/new.md"})
        first = (self.site / "docs/index.md").read_text()
        self.assertTrue(
            first.startswith(
                f'---\nurl: "{self.server.url("/docs/")}"\ntitle: "Say \\"hi\\""\n'
                'date: "2020-05-02"\n---\n\n# Say "hi"\n'
            ),
            first,
        )
        self.assertIn(f"[one](../guide/new.md#top), [two]({self.server.url('/logo.txt')})", first)
        self.assertIn(f"[three]({self.server.url('/docs/gone')})", first)
        self.assertIn(
            "[back](../docs/index.md) or [down](#end)", (self.site / "guide/new.md").read_text()
        )

    def test_a_folder_and_its_index_page_share_a_file_if_they_are_equal(self):
        same = page(f"<p>{TEXT}")
        self.server.routes.update({
            "/": page(f"<p>{TEXT} <a href=a/index.html>A</a>", links=["a/", "b/", "b/index.html"]),
            "/a/": same, "/a/index.html": same, "/b/": same, "/b/index.html": page("<p>Other")})
        self.crawl(self.server.url(), "--markdown", "deep/out/")
        self.assertEqual(sorted(self.urls_by_file().values()),
                         [self.server.url(path) for path in ("/", "/a/", "/b/", "/b/index.html")])
        self.assertIn("[A](a/index.md)", (self.site / "index.md").read_text())

    def test_no_url_leaves_the_folder_or_takes_another_pages_file(self):
        paths = [
            "/",
            "/index.html",
            "/a",
            "/A",
            "/a.html",
            "/a/",
            "/a.md",
            "/a.md/b",
            "/a?x=1",
            "/a?x=2",
            "/a_x=1",
            "/..%2f..%2f..%2fup",
            "/%2e%2e%2f/up",
            "/.git/config",
            "/a%00b",
            "/a%5c..%5cb",
            "/%ff",
            "/%E8%AA%9E",
            "//twice",
            "/" + "n" * 400,
            "/" + "n" * 401,
            "/d" * 900,
        ]
        self.server.routes.update({path: page(f"<p>{TEXT} {at}") for at, path in enumerate(paths)})
        self.crawl(*map(self.server.url, paths), "--no-follow", "--markdown", self.out)
        files = self.urls_by_file()
        self.assertEqual(sorted(files.values()), sorted(map(self.server.url, paths)))
        self.assertEqual(len({name.lower() for name in files}), len(paths))
        self.assertIn("語.md", files)
        self.creel("export", self.db, "--markdown", self.out)
        self.assertEqual(self.urls_by_file(), files)

    def test_a_later_pass_replaces_only_its_own_files(self):
        self.server.routes.update(
            {"/": [page("<p>Old"), page("<p>New")], "/notes": page("<p>Theirs")}
        )
        mine = self.write(str(self.site / "notes.md"), "mine")
        urls = self.server.url(), self.server.url("/notes")
        self.crawl(*urls, "--markdown", self.out)
        self.crawl(*urls, "--markdown", self.out, "--again")
        self.assertEqual(mine.read_text(), "mine")
        self.assertIn("New", (self.site / "index.md").read_text())
        self.assertEqual(len(list(self.site.iterdir())), 3)

    def test_a_symbolic_link_in_the_folder_is_not_followed(self):
        self.server.routes["/docs/a"] = page(TEXT)
        (self.folder / "elsewhere").mkdir()
        self.site.mkdir(parents=True)
        (self.site / "docs").symlink_to(self.folder / "elsewhere")
        result = self.crawl(self.server.url("/docs/a"), "--markdown", self.out, status=1)
        self.assertIn("docs/a.md", result.stderr)
        self.assertEqual(list((self.folder / "elsewhere").iterdir()), [])

    def test_mistakes_are_named(self):
        self.server.routes["/"] = page(TEXT)
        self.write("file", "")
        self.assertIn(
            "Not a directory",
            self.crawl(self.server.url(), "--markdown", "file/x", status=2).stderr,
        )
        self.assertEqual(self.server.hits("/"), 0)
        self.crawl(self.server.url())
        self.assertIn(
            "no stored pages", self.creel("export", self.db, "--markdown", "out", status=1).stderr
        )
        self.assertIn(
            "--output",
            self.creel("export", self.db, "--markdown", "out", "-o", "a.csv", status=2).stderr,
        )
        self.assertFalse((self.folder / "out").exists())
