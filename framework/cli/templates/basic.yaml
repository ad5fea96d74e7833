# yaml-language-server: $schema=spider.schema.json
# Stores a row for each page of a site. Try queries with `creel shell`, and this file with
# `creel parse`. A query that begins with # or [ needs quotes.
name: example
start: https://example.com/
settings:
  max_pages: 200 # A limit for the first tries. `creel settings` lists the other settings.

pages:
  page: # The first kind of page handles the start URLs.
    items:
      - table: page
        fields:
          url: page:url
          title: title
          heading: h1
    follow:
      - to: page # Every link on the site. Add `links: a.next` to take only some.
