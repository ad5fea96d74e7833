"""The browser's steps in a spider file."""

from support import docs
from support.harness import ROOT
from support.rendering import RenderTest, app

SEARCH = app("""
    const add = (n) => document.body.insertAdjacentHTML(
        'beforeend', `<article><h2>${query.value} ${n}</h2></article>`);
    query.onkeydown = (event) => event.key == 'Enter' && add(1);
    more.onclick = () => { add(2); more.remove(); };""",
             "<input id=query><button id=more class=more>More</button>")


class Steps(RenderTest):
    def test_the_manuals_example(self):
        self.server.routes["/search"] = SEARCH
        [text] = [block.text for block in docs.blocks(ROOT / "docs/spider-files.md")
                  if "render_steps:" in block.text]
        self.run_spider(self.write("a.yaml", text), self.server.url("/search"), "-awords=a \"b\"")
        self.assertEqual(self.column("SELECT name FROM result ORDER BY 1"), ['a "b" 1', 'a "b" 2'])

    def test_one_step_renders_with_a_secret_a_match_and_a_script(self):
        self.server.routes.update({"/": "<a href=/form>Lamp</a>",
                                   "/form": app("", "<input><input>")})
        path = self.write("a.yaml", """
            arguments: {word: {secret: true}}
            pages:
              a:
                items: {table: t, fields: {url: "page:url", drawn: "page:header/Creel-Rendered"}}
                follow:
                  links: a
                  render_steps:
                    - {type: input, text: "${word}"}
                    - {type: input + input, text: "${css:a}"}
                    - script: |
                        const [a, b] = document.querySelectorAll('input');
                        fetch(`/got/${a.value.length}/${b.value}`).then(() => 1)
            """)
        self.run_spider(path, self.server.url(), "--secret=word=W", env={"W": "open-sesame"})
        self.assertEqual(self.column("SELECT drawn FROM t ORDER BY url"), [None, "true"])
        self.assertEqual(self.server.hits("/got/11/Lamp"), 1)
        self.assertNotIn(b"open-sesame", self.db.read_bytes())
