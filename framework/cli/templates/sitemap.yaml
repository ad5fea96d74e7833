# yaml-language-server: $schema=spider.schema.json
# Stores a row for each page that a sitemap or feed lists. Start it at one, or at a site's home.
name: example
start: https://example.com/
settings:
  max_pages: 200 # A limit for the first tries. `creel settings` lists the other settings.

pages:
  index:
    sitemap:
      - to: page # Narrow this with a pattern, such as `allow: /product/`.

  page:
    items:
      - table: page
        fields:
          url: page:url
          heading: h1
