"""The C reference is what the headers say, and describes all that the library exports."""

import re
import subprocess
import sys
import unittest

from support.harness import BUILD, ROOT

sys.path.append(str(ROOT / "tools"))
import generate_c_reference as reference  # noqa: E402

CURE = "run tools/generate_c_reference.py"
OPENING = "/* toy.h: toys. */\n#ifndef CREEL_TOY_H\n#define CREEL_TOY_H\n\n"


class Page(unittest.TestCase):
    def setUp(self):
        self.page = reference.PAGE.read_text(encoding="utf-8")

    def test_is_up_to_date(self):
        try:
            expected = reference.render(reference.read_headers())
        except reference.HeaderError as error:
            self.fail(f"{error}, and {CURE}")
        self.assertTrue(self.page == expected, f"docs/c-reference.md is out of date; {CURE}")

    def test_has_every_exported_symbol(self):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "libcreel.so"])
        exported = {line.split()[-1] for line in listing.decode().splitlines()}
        self.assertIn("creel_emit", exported)
        self.assertEqual(exported - set(re.findall(r"^### (\w+)$", self.page, re.MULTILINE)), set(),
                         f"describe these in a public header, and {CURE}")

    def test_mentions_only_names_that_exist(self):
        code = " ".join(re.findall(r"^```h\n(.*?)^```", self.page, re.MULTILINE | re.DOTALL))
        known = {*re.findall(r"\w+", code), "creel_errors", "creel_stats"}  # two views
        mentioned = set(re.findall(r"(?<!#)\b(?:creel|CREEL)_\w+", self.page))
        self.assertEqual(mentioned - known, set())


class Reading(unittest.TestCase):
    def rendered(self, text):
        return reference.render([reference.read_header("toy.h", OPENING + text)])

    def test_a_function_needs_a_comment_of_its_own(self):
        for before in ("", "/* Apart. */\n\n", "/* */\n", "/* NOLINTBEGIN(x) */\n",
                       "/* Shared. */\nCREEL_API void creel_spin(void);\n"):
            with self.subTest(before), self.assertRaisesRegex(reference.HeaderError, "creel_stop"):
                self.rendered(before + "CREEL_API void creel_stop(void);\n")

    def test_a_prototype_loses_its_attributes_but_shows_what_it_consumes(self):
        page = self.rendered("/* Says it. */\nCREEL_API CREEL_MUST_USE\n"
                             "    CREEL_PRINTF(2, 3) int *\ncreel_say(CREEL_TAKES void *toy);\n")
        self.assertIn("### creel_say\n\n```h\nint *creel_say(CREEL_TAKES void *toy);\n```\n\n"
                      "Says it.\n", page)

    def test_a_struct_shows_the_fields_of_a_private_macro(self):
        page = self.rendered("#define CREEL_HEAD_ \\\n    int size; \\\n    int order\n\n"
                             "/* A toy. */\ntypedef struct creel_toy {\n    CREEL_HEAD_;\n"
                             "    int legs;\n} creel_toy;\n")
        self.assertIn("{\n    int size;\n    int order;\n    int legs;\n}", page)
        self.assertNotIn("CREEL_HEAD_", page)

    def test_names_are_linked_and_other_text_stays_literal(self):
        page = self.rendered("/* See CREEL_TOY, not <b> or `<i>`. */\n"
                             "CREEL_API void creel_toy(void);\n\n"
                             "/* See creel_toy(). */\n#define CREEL_TOY 1\n")
        self.assertIn("See [`CREEL_TOY`](#creel_toy-1), not \\<b> or `<i>`.", page)
        self.assertIn("See [`creel_toy()`](#creel_toy).", page)
