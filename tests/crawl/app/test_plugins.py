"""Compiling, caching and loading plugins, and which stages make up a crawl."""

import os
import subprocess
import unittest

from support.harness import ROOT, SANITIZE, CrawlTest

HEADER = "#include <creel/creel.h>\n"
SPIDER = """
static void page(creel_response *res) { creel_item_set_int(creel_emit(res, "t"), "n", %s); }
CREEL_SPIDER(.name = "s", .callbacks = CREEL_CALLBACKS(page));
"""
STAGES = """
static creel_deferred *times(creel_stage *self, creel_item *item)
{
    creel_item_set_int(item, "n", creel_item_int(item, "n", 0) * 10);
    return creel_pass();
}
static creel_deferred *plus(creel_stage *self, creel_item *item)
{
    creel_item_set_int(item, "n", creel_item_int(item, "n", 0) + 2);
    return creel_pass();
}
CREEL_PROCESSOR(.name = "times", .item = times);
CREEL_PROCESSOR(.name = "plus", .item = plus);
"""


class Plugins(CrawlTest):
    def setUp(self):
        super().setUp()
        self.server.routes["/"] = "Hello"
        self.url = self.server.url()

    def number(self, spider, *words, **options):
        self.last = self.run_spider(spider, self.url, "--fresh", *words, **options)
        return self.value("SELECT n FROM t")

    def refused(self, spider, *words, **options):
        result = self.run_spider(spider, self.url, *words, status=1, **options)
        self.assertEqual(list(self.folder.glob("test.db*")), [])
        return result.stderr

    def library(self, name, source, *flags):
        command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/framework/include", "-o", name, *flags]
        subprocess.run([*command, self.write("library.c", source)], cwd=self.folder, check=True)
        return self.folder / name

    def test_the_cache_follows_headers_and_extra_sources(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.write("my spider/inc/deep.h", "#define FROM_HEADER 1\n")
        self.write("my spider/local.h", "#include <deep.h>\nint link(void);\n")
        self.write("my spider/more.c", "int link(void) { return 10; }\n")
        head = '// creel-sources: more.c\n/* creel-flags: -I inc -lz */\n#include "local.h"\n'
        spider = self.write("my spider/s.c", HEADER + head + SPIDER % "FROM_HEADER + link()")
        self.assertEqual(self.number(spider), 11)
        self.assertNotIn("warning", self.last.stderr)
        self.assertEqual(self.number(spider, env={"PATH": "/nowhere"}), 11)
        self.write("my spider/inc/deep.h", "#define FROM_HEADER 2\n")
        self.assertEqual(self.number(spider), 12)
        self.write("my spider/more.c", "int link(void) { return 20; }\n")
        self.assertEqual(self.number(spider), 22)

    def test_runs_can_fill_one_cache_at_once(self):
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        for running in [self.start("settings", self.spider(SPIDER % 1)) for _ in range(3)]:
            running.wait()
        self.assertEqual(len(os.listdir(self.folder / "cache/creel")), 1)

    def test_it_works_without_a_cache(self):
        temporary = self.folder / "tmp"
        temporary.mkdir()
        home = self.write("not-a-folder", "")
        env = {"XDG_CACHE_HOME": "", "HOME": str(home), "TMPDIR": str(temporary)}
        self.assertEqual(self.number(SPIDER % 1, env=env), 1)
        self.assertEqual(os.listdir(temporary), [])

    def test_dangerous_c_does_not_compile(self):
        faults = """
            void pointers(creel_response *res) { creel_item_set_int(res, "n", 1); }
            void implicit(void) { creel_emitt(); }
            int no_return(int n) { if (n) return 1; }
        """
        message = self.refused(faults + SPIDER % 1)
        for flag in "incompatible-pointer-types", "implicit-function-declaration", "return-type":
            self.assertRegex(message, f"error: .*{flag}")
        self.assertIn("does not compile", message)

    def test_what_cannot_be_loaded_is_named(self):
        self.assertIn("gone.c: No such file", self.refused(self.folder / "gone.c"))
        self.assertIn("shared library", self.refused(self.write("notes.txt", "hello")))
        self.assertIn("install a C compiler", self.refused(SPIDER % 1, env={"CC": "/nowhere/cc"}))
        self.assertIn("no spider", self.refused(STAGES))
        self.assertIn("no spider", self.refused("int nothing;"))
        message = self.refused("int missing(void);" + SPIDER % "missing()")
        self.assertRegex(message, "undefined symbol: missing.*creel-sources")

    def test_a_library_loads_unless_it_is_newer_or_cut_short(self):
        library = self.library("s.so", HEADER + SPIDER % 5)
        content = library.read_bytes()
        newer = self.write("newer.so", content.replace(b"needs:1.1", b"needs:1.9"))
        self.assertRegex(self.refused(newer), r"needs Creel 1\.9, but this is Creel 1\.\d")
        self.assertIn("whole", self.refused(self.write("cut.so", content[:-3000])))
        self.creel("run", "s.so", self.url, *self.flags())
        self.assertEqual(self.value("SELECT n FROM t"), 5)

    def test_a_failed_open_hook_leaves_no_file(self):
        source = """
            static creel_deferred *open(creel_stage *self) { return creel_fail("no licence"); }
            CREEL_FILTER(.name = "licence", .open = open);
        """
        self.assertIn("no licence", self.refused(source + SPIDER % 1))

    def test_stages_can_be_switched_off_and_reordered(self):
        plugin = ("--plugin", self.spider(STAGES))
        self.assertEqual(self.number(SPIDER % 1, *plugin, *plugin), 12)
        self.assertEqual(self.number(SPIDER % 1, *plugin, "-s", "stage.plus=499"), 30)
        self.assertEqual(self.number(SPIDER % 1, *plugin, "-s", "stage.times=off"), 3)
        self.assertIsNotNone(self.server.requests[-1].header("user-agent"))
        self.number(SPIDER % 1, "-s", "stage.user_agent=off")
        self.assertIsNone(self.server.requests[-1].header("user-agent"))

    @unittest.skipIf(SANITIZE == "thread", "one process cannot have both sanitizers")
    def test_debug_can_parse_json(self):
        source = SPIDER % 'creel_value_int(creel_value_parse("7"), 0)'
        self.assertEqual(self.number(source, "--debug"), 7)

    @unittest.skipIf(SANITIZE == "thread", "one process cannot have both sanitizers")
    def test_debug_finds_a_bad_read_and_passes_sound_code(self):
        source = """
            #include <stdlib.h>
            static int read_at(creel_response *res)
            {
                const char *index = creel_arg(creel_response_crawl(res), "index");
                int *numbers = calloc(atoi("2"), sizeof *numbers);
                creel_await(creel_sleep(0.001));
                int found = numbers[atoi(index)];
                free(numbers);
                return found;
            }
        """ + SPIDER % "read_at(res)"
        self.assertEqual(self.number(source, "--debug", "-a", "index=1"), 0)
        running = self.start_spider(source, self.url, "--fresh", "--debug", "-a", "index=2")
        self.assertNotEqual(running.process.wait(90), 0)
        self.assertRegex(running.stderr, r"(?s)heap-buffer-overflow.*read_at .*spider\.c:\d+")

    @unittest.skipIf(SANITIZE == "thread", "one process cannot have both sanitizers")
    def test_debug_knows_a_callbacks_stack_and_the_bounds_of_its_memory(self):
        source = """
            #include <setjmp.h>
            static int past_the_end(creel_response *res)
            {
                jmp_buf back;
                if (!setjmp(back))
                    longjmp(back, 1);
                const char *text = creel_format("%d", creel_response_status(res));
                return text[creel_response_status(res) / 50];
            }
        """ + SPIDER % "past_the_end(res)"
        running = self.start_spider(source, self.url, "--debug")
        self.assertNotEqual(running.process.wait(90), 0)
        self.assertRegex(running.stderr, r"(?s)heap-buffer-overflow.*past_the_end .*spider\.c:\d+")
        self.assertNotIn("__asan_handle_no_return", running.stderr)
