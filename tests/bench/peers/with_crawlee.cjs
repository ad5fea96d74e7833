// Usage: node with_crawlee.cjs TASK.json
const fs = require('node:fs');
const task = JSON.parse(fs.readFileSync(process.argv[2]));
const { CheerioCrawler, Configuration, log } = require('@crawlee/cheerio');

log.setLevel(log.LEVELS.OFF);
const sink = fs.openSync(task.out, 'a');
const save = (item) => fs.writeSync(sink, JSON.stringify(item) + '\n');

async function requestHandler({ request, response, $, enqueueLinks }) {
  if (response.statusCode !== 200) return;
  if (task.kind === 'links') {
    save({ url: request.url, title: $('title').first().text() });
    await enqueueLinks({ regexps: [/^http:\/\/127\.0\.0\.1:\d+\/[^?]*\.html(#.*)?$/] });
  } else if (request.url.includes('/list/')) {
    await enqueueLinks({ selector: 'a.product, a.page' });
  } else {
    save({
      url: request.url,
      name: $('div.detail h1').text(),
      price: Number($('p.price').text()),
      sku: $('table.facts td.sku').text(),
      photo: $('img.photo').attr('src'),
      description: $('#description > p').text(),
    });
  }
}

new CheerioCrawler(
  {
    requestHandler,
    minConcurrency: task.concurrency,
    maxConcurrency: task.concurrency,
    useSessionPool: false,
  },
  new Configuration({ persistStorage: false, purgeOnStart: false }),
).run(task.start_urls);
