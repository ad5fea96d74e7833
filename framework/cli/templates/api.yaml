# yaml-language-server: $schema=spider.schema.json
# Stores a row for each record of a JSON API, page by page. It expects answers such as
#     {"results": [{"id": 1, "name": "Lamp"}], "next": "/api/products?page=2"}
# Look at yours with `json` in `creel shell`, and change the pointers.
name: example
start: https://example.com/
settings:
  max_pages: 200 # A limit for the first tries. `creel settings` lists the other settings.
  headers:
    Accept: application/json

pages:
  results:
    items:
      - table: record
        each: json:/results
        fields:
          id: json:/id
          name: json:/name
    # For an API that gives no link, replace this with `next: {parameter: page}`.
    follow:
      - links: json:/next
