# yaml-language-server: $schema=spider.schema.json
# Passes through lists, and stores a row for each page that they lead to.
name: example
start: https://example.com/
settings:
  max_pages: 200 # A limit for the first tries. `creel settings` lists the other settings.

pages:
  list: # The first kind of page handles the start URLs.
    follow: &rules # Of two steps that find a link, the first takes it.
      - allow: '/(category|list|page|tag)/|[?&]page='
        to: list
      - deny: '/(cart|login|logout)\b' # Narrow this with a pattern, such as `allow: /product/`.
        to: detail

  detail:
    items:
      - table: page
        fields:
          url: page:url
          heading: h1
    follow: *rules
