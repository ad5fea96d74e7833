// Usage: node with_spider_rs.cjs TASK.json
// The Rust crawler through its makers' binding. It only finds links: no page reaches
// JavaScript, no title is read and nothing is stored until the end, which favours it.
const fs = require('node:fs');
const { Website } = require('@spider-rs/spider-rs');
const { start_urls: [start], out } = JSON.parse(fs.readFileSync(process.argv[2]));

const site = new Website(start).withRespectRobotsTxt(false).build();
site.crawl().then(() => {
  fs.writeFileSync(out, site.getLinks().map((url) => JSON.stringify({ url }) + '\n').join(''));
});
