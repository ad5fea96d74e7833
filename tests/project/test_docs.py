"""The manual's C compiles without a warning and runs; its examples have tests; its links lead
somewhere. Addresses in a block are pointed at a server of the test's own before it is compiled."""

import os
import re
import subprocess
from collections import Counter
from functools import cache
from urllib.parse import unquote

from support import docs
from support.harness import BUILD, ROOT, CrawlTest
from support.server import Reply, json_reply, page

FLAGS = ["-std=gnu11", "-O0", "-pipe", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter",
         "-Wno-missing-field-initializers", "-I", ROOT / "framework/include"]
STAGE = re.compile(r"\bCREEL_(MIDDLEWARE|SPIDER_MIDDLEWARE|FILTER|PROCESSOR)\(")
ARGUMENTS = ["-a", "user=ada", "-a", "password=sesame", "-a", "token=t0ken"]

PAGE = page(title="Lamp", body="""
    <main><h1>Lamp</h1><p class=price>$12.50</p><p class=sum>3</p>
    <article class=card><h3>Lamp</h3><a class=product href=/p/1>Men's sizes</a>
      <p class=sku>#7</p><dl><dt>Size<dd>L</dl></article>
    <a class=stock href=/data.json>Stock</a> <a class=order href=/posts/1>Order</a>
    <div class=pager><a class="page next" href="/list?page=2&sid=1">2</a></div></main>
    <form id=login method=post><input name=user><input name=password type=password></form>
    <script>__STATE__ = {"products": [{"id": 1}]}</script>""")
SITE = {
    "/data.json": json_reply({"count": 3, "stars": 4, "results": [{"id": 1}]}),
    "/data.csv": Reply("name,size\nBath,3\n", content_type="text/csv"),
    "/data.xml": Reply("<urlset xmlns:g='urn:g'><url><loc>/p/1</loc><lastmod>2020-01-02</lastmod>"
                       "</url><offer><g:price>2.50</g:price></offer></urlset>",
                       content_type="application/xml"),
}

# Gives a stage requests, responses and items to work on.
FEEDER = """
static void parse(creel_response *res)
{
    creel_item *item = creel_emit(res, "product");

    creel_item_set_text(item, "sku", creel_response_url(res));
    creel_item_set_real(item, "price", 12.5);
    creel_item_set_text(item, "rating_url", "/data.json");
    if (creel_request_depth(creel_response_request(res)) > 0)
        creel_value_set_text(creel_item_set_list(item, "sizes"), NULL, "L");
    creel_follow_css(res, ".card a, .pager a", parse);
}
CREEL_SPIDER(.name = "feeder", .callbacks = CREEL_CALLBACKS(parse));
"""

# A block that only defines a function is run by these statements, which must leave `ok` true.
CALLERS = {
    "wait_briefly_for": """
        int ends[2];
        bool ok = pipe(ends) == 0 && write(ends[1], "x", 1) == 1 &&
                  creel_result_ok(creel_await(wait_briefly_for(ends[0])));""",
    "with_token": """
        creel_once *login = creel_once_new(give_token, NULL, NULL);
        bool ok = creel_result_ok(creel_await(with_token(login, refuse_once))) &&
                  creel_once_version(login) == 2;
        creel_once_free(login);""",
    "log_lines": """
        creel_queue *queue = creel_queue_new(1);
        creel_await(creel_queue_put(queue, "a line", NULL));
        creel_queue_close(queue);
        bool ok = creel_result_ok(creel_await(creel_spawn(log_lines, queue, NULL)));
        creel_queue_free(queue);""",
}
CALLING_SPIDER = """
#include <unistd.h>
creel_deferred *give_token(void *data) { return creel_succeed("token", NULL); }
creel_deferred *refuse_once(const char *token)
{
    static int calls;
    return calls++ ? creel_pass() : creel_fail_with(CREEL_FORBIDDEN, "expired");
}
static void call(creel_response *res) { %s if (!ok) creel_error("the wrong result"); }
CREEL_SPIDER(.name = "caller", .callbacks = CREEL_CALLBACKS(call));
"""


def blocks_of(kind):
    return [block for path in docs.pages() for block in docs.blocks(path) if block.kind == kind]


class Code(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes.update(SITE)
        self.server.fallback = PAGE

    def source_of(self, block):
        text = re.sub(r"\b(https?|socks5h?)://[\w.:@-]+", self.server.url(""), block.text)
        return f'#line {block.line} "{block.page}"\n{text}'

    def compile(self, source, name, flags=("-shared", "-fPIC", "-fvisibility=hidden")):
        built = subprocess.run(
            [os.environ.get("CC", "cc"), *FLAGS, "-xc", "-", "-o", self.folder / name, *flags],
            input=source, capture_output=True, encoding="utf-8")
        self.assertEqual(built.returncode, 0, built.stderr)
        return self.folder / name

    def run_plugin(self, spider, *words):
        # Through the proxy, an address that a block puts together itself stays on loopback too.
        self.run_spider(spider, self.server.url(), "--fresh", *ARGUMENTS, *words,
                        proxy=self.server.url(""), max_pages=1000)
        self.assertEqual(self.rows("SELECT source, message FROM creel_errors "
                                   "WHERE code IN ('misuse', 'crash', 'failed')"), [])
        self.assertGreater(self.count("creel_requests", "state = 'done'"), 0)

    def run_file(self, source):
        if re.search(r"^int main\(", source, re.MULTILINE):
            program = self.compile(source, "main", [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lcreel"])
            self.creel(self.server.url(), program=[program],
                       env={"http_proxy": self.server.url("")})
        elif "CREEL_SPIDER(" in source:
            self.run_plugin(self.compile(source, "spider.so"))
        elif STAGE.search(source):
            self.run_plugin(self.spider(FEEDER), "--plugin", self.compile(source, "stage.so"))
        else:
            callers = [text for name, text in CALLERS.items() if f"{name}(" in source]
            self.assertEqual(len(callers), 1, "nothing runs this block; add it to CALLERS")
            self.run_plugin(self.compile(source + CALLING_SPIDER % callers[0], "caller.so"))

    def test_whole_files_run(self):
        blocks = blocks_of("c")
        self.assertTrue(blocks)
        for block in blocks:
            with self.subTest(str(block)):
                self.run_file(self.source_of(block))

    def test_fragments_run_on_each_kind_of_page(self):
        blocks = {re.sub(r"\W", "_", str(block)): block for block in blocks_of("c fragment")}
        self.assertTrue(blocks)
        source = "#include <creel/creel.h>\nstatic void ignore(creel_response *res) {}\n"
        starts = ""
        for name, block in blocks.items():
            source += f"static void {name}(creel_response *res) {{\n{self.source_of(block)}}}\n"
            for path in ("/", *SITE):
                starts += f'creel_start(crawl, "{self.server.url(path)}?{name}", {name});\n'
        source += f"""static void start(creel_crawl *crawl) {{ {starts} }}
            CREEL_SPIDER(.name = "fragments", .start = start,
                         .callbacks = CREEL_CALLBACKS(ignore, {", ".join(blocks)}));"""
        self.run_spider(self.compile(source, "fragments.so"), *ARGUMENTS, proxy=self.server.url(""))
        self.assertEqual(self.rows("SELECT source, message FROM creel_errors "
                                   "WHERE code IN ('misuse', 'crash')"), [])
        succeeded = self.column("SELECT callback FROM creel_requests WHERE state = 'done'")
        self.assertEqual(set(blocks) - set(succeeded), set())

    def test_no_block_of_c_escapes_by_its_label(self):
        odd = [str(block) for path in docs.pages() for block in docs.blocks(path)
               if re.match(r"(?i)\s*c\b", block.kind) and block.kind not in ("c", "c fragment")]
        self.assertEqual(odd, [])


@cache
def anchors(path):
    """As GitHub makes them from headings. It numbers those that repeat."""
    headings = re.findall(r"^#+ +(.*)", docs.prose(path), re.MULTILINE)
    names = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in headings)
    return {*names, *(f"{name}-{n}" for name, count in names.items() for n in range(1, count))}


class Text(CrawlTest):
    def test_every_example_is_named_by_a_test(self):
        tests = "".join(path.read_text(encoding="utf-8")
                        for path in [*ROOT.glob("tests/**/test_*.py"), ROOT / "tools/demo.py"]
                        if "examples" in path.read_text(encoding="utf-8"))
        examples = [path.name for path in ROOT.glob("docs/examples/*")]
        self.assertTrue(examples)
        self.assertEqual(
            [name for name in examples if not re.search(rf"\b{re.escape(name)}\b", tests)], [])

    def test_the_front_page_lists_every_page(self):
        front = ROOT / "docs/README.md"
        listed = re.findall(r"^\| \[.*?\]\((\S+)\) \| \w", docs.prose(front), re.MULTILINE)
        self.assertCountEqual([(front.parent / name).resolve() for name in listed],
                              set(docs.pages()) - {front},
                              "give each page one row in docs/README.md")

    def test_relative_links_resolve(self):
        broken, count = [], 0
        for path in docs.pages():
            text = re.sub(r"`[^`\n]*`", "", docs.prose(path))
            for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)\)", text):
                name, _, anchor = unquote(link).partition("#")
                target = path.parent / name if name else path
                count += 1
                if not target.exists() or (
                        anchor and target.suffix == ".md" and anchor not in anchors(target)):
                    broken.append(f"{path.relative_to(ROOT)}: {link}")
        self.assertGreater(count, 0)
        self.assertEqual(broken, [])
