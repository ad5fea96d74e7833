# yaml-language-server: $schema=spider.schema.json
# Logs in, and then stores a row for each page. Run it with
#     -a user=NAME --secret password=ENV_VAR
# A secret is read from that environment variable, and is never stored or logged.
name: example
start: https://example.com/
settings:
  max_pages: 200 # A limit for the first tries. `creel settings` lists the other settings.
arguments:
  user:
  password: {secret: true}

login:
  # The form is looked for where the start URL leads. If it is elsewhere, add `url: /login`.
  fields: # Change the two names on the left to those in your page.
    username: ${user}
    password: ${password}
  check: a[href*=logout], a[href*=log-out] # Something that only a logged-in visitor sees.

pages:
  page:
    items:
      - table: page
        fields:
          url: page:url
          heading: h1
    follow:
      # The crawl acts as you: deny every link that ends the session or changes something.
      - deny: '(?i)(log|sign)[-_]?(out|off)|delete|remove'
