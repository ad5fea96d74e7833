"""The installed product and the Debian package work from anywhere, without the checkout.

Both are made from the build under test, and moved before use. A compiler that reports each header
it reads shows where a spider's headers come from.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support.harness import BUILD, ROOT, CrawlTest, clean_environment
from support.shop import START, Shop

SPIDER = ROOT / "docs/examples/shop.c"


def output_of(*command, **options):
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {', '.join(programs)}")


class PrefixTest(CrawlTest):
    """Subclasses put the product in `cls.prefix`."""

    @classmethod
    def setUpClass(cls):
        top = tempfile.TemporaryDirectory(prefix="creel-")
        cls.addClassCleanup(top.cleanup)
        cls.top = Path(top.name).resolve()
        cls.prefix = cls.top / "moved here"
        cls.program = cls.prefix / "bin/creel"

    def setUp(self):
        super().setUp()
        self.shop = Shop(25)
        self.server.routes.update(self.shop.routes())
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        shutil.copy(SPIDER, self.folder)

    def installed(self, name):
        (path,) = self.prefix.glob(f"**/{name}")
        return path

    def crawl_shop(self, spider, program=None):
        self.creel("run", spider, self.server.url(START), *self.flags(),
                   program=[program or self.program])

    def assert_crawls_the_shop(self, spider, program=None):
        self.crawl_shop(spider, program)
        self.assertEqual(self.rows("SELECT sku, price, in_stock FROM product ORDER BY sku"),
                         [(p.sku, p.price, p.stock) for p in self.shop.products])

    def assert_compiles_with_its_own_headers(self):
        compiler = self.write("cc", f'#!/bin/sh\nexec cc -MD -MF {self.folder}/read "$@"\n')
        compiler.chmod(0o755)
        self.env["CC"] = str(compiler)
        link = self.folder / "creel"
        link.symlink_to(self.program)
        self.assert_crawls_the_shop("shop.c", link)
        read = shlex.split((self.folder / "read").read_text())
        headers = [Path(word) for word in read if re.search(r"/creel/\w+\.h$", word)]
        self.assertEqual({path.resolve().parent for path in headers},
                         {self.prefix / "include/creel"})

    def assert_does_not_name_the_checkout(self):
        for path in self.prefix.glob("**/*"):
            if not path.is_file() or "doc" in path.relative_to(self.prefix).parts:
                continue
            if path.read_bytes().startswith(b"\x7fELF"):
                # Debugging information may name the sources; nothing that is loaded may.
                output_of("objcopy", "--strip-debug", path, self.folder / "stripped")
                content = (self.folder / "stripped").read_bytes()
            else:
                content = path.read_bytes()
            for folder in (ROOT, BUILD, self.top):
                self.assertFalse(os.fsencode(f"{folder}/") in content, f"{path} names {folder}")


class Installed(PrefixTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        output_of("cmake", "--install", BUILD, "--prefix", cls.top / "first")
        (cls.top / "first").rename(cls.prefix)

    def pkg_config(self, *options):
        # pkg-config cannot quote a space in the path of its own file, so it gets a path with none.
        (self.folder / "prefix").symlink_to(self.prefix)
        folder = self.folder / "prefix" / self.installed("creel.pc").parent.relative_to(self.prefix)
        env = {**clean_environment(), "PKG_CONFIG_PATH": str(folder)}
        return shlex.split(output_of("pkg-config", *options, "creel", env=env))

    def test_runs_a_c_file_with_the_installed_headers(self):
        self.assert_compiles_with_its_own_headers()

    def test_nothing_names_the_checkout_or_the_first_prefix(self):
        self.assert_does_not_name_the_checkout()

    def test_the_library_is_versioned(self):
        version = self.creel("--version", program=[self.program]).stdout.split()[1]
        library = self.installed("libcreel.so").resolve()
        self.assertEqual(library.name, f"libcreel.so.{version}")
        self.assertIn(f"soname: [libcreel.so.{version.split('.')[0]}]",
                      output_of("readelf", "-d", library))
        self.assertEqual(self.pkg_config("--modversion"), [version])

    @needs("sqlite3")
    def test_the_sql_extension_loads(self):
        answer = output_of("sqlite3", ":memory:", f".load '{self.installed('creel_sql.so')}'",
                           "SELECT css('<p>one<p>two', 'p + p')")
        self.assertEqual(answer, "two\n")

    def test_a_plugin_built_with_pkg_config(self):
        output_of("cc", "-shared", "-fPIC", "-Wl,--no-undefined", "shop.c", "-o", "shop.so",
                  *self.pkg_config("--cflags", "--libs"), cwd=self.folder)
        self.assert_crawls_the_shop("shop.so")

    def test_a_plugin_built_with_find_package(self):
        self.write("CMakeLists.txt", """
            cmake_minimum_required(VERSION 3.20)
            project(shop C)
            find_package(creel 1.0 REQUIRED)
            add_library(shop MODULE shop.c)
            target_link_libraries(shop PRIVATE creel::creel)
        """)
        generator = ["-GNinja"] if shutil.which("ninja") else []
        output_of("cmake", "-B", "out", *generator, f"-DCMAKE_PREFIX_PATH={self.prefix}",
                  cwd=self.folder)
        output_of("cmake", "--build", "out", cwd=self.folder)
        self.assert_crawls_the_shop("out/libshop.so")

    @needs("c++")
    def test_a_plugin_in_cpp20_with_every_macro(self):
        source = Path(__file__).with_name("every_macro.cpp")
        header = self.installed("include/creel/plugin.h").read_text()
        for macro in re.findall(r"#define (CREEL_\w*[A-Z])\(", header):
            self.assertIn(f"{macro}(", source.read_text())
        output_of("c++", "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-shared",
                  "-fPIC", source, "-o", "cpp.so", *self.pkg_config("--cflags", "--libs"),
                  cwd=self.folder)
        self.crawl_shop("cpp.so")
        self.assertEqual(self.rows("SELECT sku, greeting, marks FROM product ORDER BY sku"),
                         [(p.sku, "hello", 2) for p in self.shop.products[1:]])
        self.assertEqual({request.header("X-Language") for request in self.server.requests},
                         {"C++"})
        self.assertEqual(self.stats()["cpp/spider"], 2)

    @needs("groff")
    def test_the_man_page_has_every_command_and_option(self):
        roff = ["groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", self.installed("creel.1")]
        self.assertEqual(output_of(*roff, "-ww", "-z"), "")
        sections = re.split(r"^   creel ", output_of(*roff), flags=re.M)[1:]
        sections = {section.split()[0]: section for section in sections}
        commands = re.findall(r"^  (\w+) ", output_of(self.program, "--help"), re.M)
        self.assertEqual(list(sections), commands)
        for command in commands:
            usage = output_of(self.program, command, "--help")
            for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.M):
                self.assertIn(option, sections[command])
        self.assertIn("concurrency_per_host (integer, default 8,", output_of(*roff))

    def test_bash_completes(self):
        script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
                  '_creel creel "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"')
        for line, offered in [
            ("creel resu", "resume"),
            ("creel help cra", "crawl"),
            ("creel crawl --no-f", "--no-follow"),
            ("creel sql a.db --format js", "json jsonl"),
            ("creel run a.c -s concurrency_", "concurrency_per_host="),
            ("creel run a.c --db ", ""),
        ]:
            answer = output_of("bash", "-c", script, self.installed("completions/creel"),
                               *line.split(" "))
            self.assertEqual(answer.strip(), offered, line)

    @needs("zsh")
    def test_zsh_completes(self):
        self.write(".zshrc", f"""
            fpath=({shlex.quote(str(self.installed("_creel").parent))} $fpath)
            autoload -U compinit && compinit -u -D
            creel() {{ print -r -- "$*" >>typed }}
        """)
        keys = ("creel resu\t\ncreel crawl --no-f\t\ncreel sql a.db --format cs\t\n"
                "creel run sh\t-s concurrency_\t\nexit\n")
        on_a_terminal = [sys.executable, "-c", "import pty; pty.spawn(['zsh', '-d', '-i'])"]
        self.creel(program=on_a_terminal, stdin=keys, env={"ZDOTDIR": ".", "TERM": "xterm"})
        self.assertEqual((self.folder / "typed").read_text().splitlines(), [
            "resume", "crawl --no-follow", "sql a.db --format csv",
            "run shop.c -s concurrency_per_host="])


@needs("cpack", "dpkg-deb", "dpkg-shlibdeps", "file")
class Packaged(PrefixTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", cls.top)
        (cls.package,) = cls.top.glob("creel_*.deb")
        output_of("dpkg-deb", "--extract", cls.package, cls.top / "root")
        (cls.top / "root/usr").rename(cls.prefix)

    def test_runs_a_c_file_with_the_packaged_headers(self):
        self.assert_compiles_with_its_own_headers()

    def test_nothing_names_the_checkout(self):
        self.assert_does_not_name_the_checkout()

    def test_depends_on_its_libraries_and_only_recommends_a_compiler(self):
        depends, recommends = (output_of("dpkg-deb", "--field", self.package, field)
                               for field in ("Depends", "Recommends"))
        for name in ("libcurl", "libsqlite3", "libxml2", "libevent", "libicu", "libyaml",
                     "ca-certificates"):
            self.assertIn(name, depends)
        for name in ("gcc | c-compiler", "libc6-dev"):
            self.assertIn(name, recommends)
            self.assertNotIn(name, depends)

    def test_follows_debians_layout(self):
        for name in ("man/man1/creel.1.gz", "zsh/vendor-completions/_creel", "doc/creel/copyright",
                     "bash-completion/completions/creel"):
            self.assertTrue((self.prefix / "share" / name).is_file(), name)
