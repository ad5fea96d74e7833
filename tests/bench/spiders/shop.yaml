# shop.yaml: shop.c as a spider file.
name: shop
pages:
  list:
    follow:
      - {links: a.product, to: product}
      - {links: a.page}
  product:
    items:
      - table: product
        fields:
          url: page:url
          name: div.detail h1
          price: {query: p.price, type: number}
          sku: table.facts td.sku
          photo: img.photo::attr(src)
          description: "#description > p::text"
