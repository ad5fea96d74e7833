// Runs in each document before the page's own scripts. It offers drawing.c and steps.c the
// functions in window.__creel. Each answers within a quarter of a second; null means "ask again".
(() => {
  'use strict';
  if (window !== window.top) return;

  const SLICE = 250; // all times are in milliseconds
  const QUIET = 100;
  const LONGEST_TIMER = 1500; // the page is not waiting for a longer one to draw itself
  const BLANK_PATIENCE = 2000;
  const REPEATS = 2; // a timer that is set more often than this, to no effect, is a poll

  const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, queueMicrotask } = window;
  const now = performance.now.bind(performance);
  const sleep = (time) => new Promise((done) => setTimeout(done, time));
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(SLICE)]);

  const timers = new Set();
  const holds = new Map(); // the timers and requests that the page is waiting for, with words
  const repeats = new Map();
  const endpoints = new Set();
  const sizes = new Set();
  const roots = new Set([document]);
  let activeAt = now();
  let changes = 0;
  let mutations = 0;
  let dirty = true;
  let polling = false;
  let finished = false;
  let wake = () => {};

  // A service worker would outlive the page, and answer for later ones.
  delete Navigator.prototype.serviceWorker;

  function replace(owner, name, wrap) {
    owner[name] = new Proxy(owner[name], { apply: wrap });
  }

  // What lies behind the first page in the tab's history is an earlier request's page.
  const entries = history.length;
  for (const name of ['back', 'go']) {
    replace(History.prototype, name, (move, owner, [by]) => {
      const goesBack = name === 'back' || by < 0;
      if (!goesBack || document.referrer || history.length > entries) move.call(owner, by);
    });
  }

  // What the page is doing

  const observer = new MutationObserver(() => {
    dirty = true;
    mutations += polling ? 0 : 1;
    wake();
  });
  const watch = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true });
  watch(document);

  replace(Element.prototype, 'attachShadow', (attach, host, words) => {
    const root = attach.apply(host, words);
    if (root.mode === 'open') {
      roots.add(root);
      watch(root);
    }
    return root;
  });

  function release(key) {
    if (holds.delete(key)) activeAt = now();
  }

  function hold(words) {
    const key = {};
    if (!polling) holds.set(key, words);
    return () => release(key);
  }

  // A timer that looked like a poll may have been waiting to ask for the page's data.
  function holdRequest(url) {
    const [address] = String(url).split('?');
    const endpoint = address.replace(/\d+/g, '');
    const key = {};
    if (!polling || !endpoints.has(endpoint)) holds.set(key, `waiting for ${address}`);
    endpoints.add(endpoint);
    return () => release(key);
  }

  // What a poll asks for again is not waited for. That includes what follows an await of its timer.
  function runAsPoll(callback, words) {
    polling = true;
    try {
      callback(...words);
    } finally {
      queueMicrotask(() => { polling = false; });
    }
  }

  function startTimer(start, callback, delay, words) {
    if (finished) return 0;
    if (typeof callback !== 'function') return start(callback, delay, ...words);
    const key = `${delay} ${String(callback).slice(0, 200)}`;
    const count = (repeats.get(key) ?? 0) + 1;
    let isPoll = count > REPEATS;
    const id = start(() => {
      if (start === setTimeout) timers.delete(id);
      release(id);
      if (isPoll) return runAsPoll(callback.bind(window), words);
      isPoll = true;
      return callback.apply(window, words);
    }, delay);
    repeats.set(key, count);
    timers.add(id);
    if (!isPoll && !(delay > LONGEST_TIMER)) holds.set(id, 'setting timers');
    return id;
  }

  for (const [name, start] of Object.entries({ setTimeout, setInterval })) {
    replace(window, name, (_, __, [callback, delay, ...words]) => startTimer(start, callback, delay, words));
  }
  for (const name of ['clearTimeout', 'clearInterval']) {
    replace(window, name, (_, __, [id]) => {
      timers.delete(id);
      release(id);
      clearTimeout(id);
    });
  }

  // The page gets a promise of its own, so that a failure which it ignores is still reported to it.
  replace(window, 'fetch', (fetch, _, words) =>
    fetch.apply(window, words).finally(holdRequest(words[0]?.url ?? words[0])));
  for (const name of ['json', 'text', 'arrayBuffer', 'blob']) {
    replace(Response.prototype, name, (read, response) => {
      const key = {};
      holds.set(key, `reading ${response.url}`);
      return read.call(response).finally(() => holds.delete(key));
    });
  }
  const opened = new WeakMap();
  replace(XMLHttpRequest.prototype, 'open', (open, request, words) => {
    opened.set(request, words[1]);
    return open.apply(request, words);
  });
  replace(XMLHttpRequest.prototype, 'send', (send, request, words) => {
    const done = holdRequest(opened.get(request));
    request.addEventListener('loadend', done, { once: true });
    try {
      return send.apply(request, words);
    } catch (error) {
      done();
      throw error;
    }
  });
  // A worker's own timers and requests cannot be seen from here.
  window.Worker = new Proxy(Worker, {
    construct(type, words, target) {
      const worker = Reflect.construct(type, words, target);
      const done = hold('waiting for a worker');
      worker.addEventListener('message', done, { once: true });
      setTimeout(done, LONGEST_TIMER);
      return worker;
    },
  });

  const tops = () => [...roots].map((root) => root.documentElement ?? root);

  // A clock or a carousel keeps coming back to sizes that it has had, and that is no change.
  function noteChanges() {
    if (!dirty) return;
    dirty = false;
    const size = tops().map((top) => `${top.querySelectorAll('*').length}/${top.textContent?.length}`).join();
    if (sizes.has(size)) return;
    sizes.add(size);
    repeats.clear();
    changes++;
    activeAt = now();
  }

  function isBlank() {
    const text = (document.body?.innerText ?? '').trim();
    return roots.size === 1 && /^\W*(loading\W*)?$/i.test(text) && !/[^\0-\u00bf\u2026]/.test(text)
      && !document.querySelector('input, a[href]');
  }

  function busyWith() {
    noteChanges();
    if (document.readyState !== 'complete') return 'loading';
    if (holds.size) return [...new Set(holds.values())].sort().join(', ').slice(0, 400);
    if (now() - activeAt < QUIET) return 'changing';
    return now() - activeAt < BLANK_PATIENCE && isBlank() ? 'blank' : '';
  }

  // Finding things

  function findAll(selector) {
    return [...roots].flatMap((root) => [...root.querySelectorAll(selector)]);
  }

  // Shadow roots that are written in the markup were not made by attachShadow.
  function findRoots(root = document) {
    for (const { shadowRoot } of root.querySelectorAll('*')) {
      if (!shadowRoot) continue;
      if (!roots.has(shadowRoot)) watch(shadowRoot);
      roots.add(shadowRoot);
      findRoots(shadowRoot);
    }
  }

  const isUsable = (element) => !element.matches(':disabled, [aria-disabled=true]')
    && element.getClientRects().length > 0 && getComputedStyle(element).visibility === 'visible';

  // Gives what `look` finds, as soon as that is anything.
  async function until(look) {
    for (const end = now() + SLICE; now() < end;) {
      const found = document.readyState !== 'loading' && look();
      if (found) return found;
      await new Promise((done) => {
        wake = done;
        setTimeout(done, 50);
      });
    }
    findRoots();
    return null;
  }
  document.addEventListener('DOMContentLoaded', () => wake());

  const findUsable = (selector) => until(() => findAll(selector).find(isUsable));

  function touch() {
    repeats.clear();
    activeAt = now();
    return true;
  }

  function aimAt(element) {
    element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const { left, top, width, height } = element.getClientRects()[0];
    const [x, y] = [Math.floor(left + width / 2), Math.floor(top + height / 2)];
    touch();
    if (element.contains(element.getRootNode().elementFromPoint(x, y))) return { x, y };
    setTimeout(() => element.click()); // a banner lies over it
    return {};
  }

  // The page as it is shown: a shadow root takes the place of its host's children.
  function flatten(node, inert) {
    if (!node.firstChild && !node.shadowRoot && node.localName !== 'slot') return inert.importNode(node, true);
    const copy = inert.importNode(node, false);
    const slotted = node.localName === 'slot' ? node.assignedNodes?.() : null;
    for (const child of slotted?.length ? slotted : (node.shadowRoot ?? node).childNodes) {
      copy.appendChild(flatten(child, inert));
    }
    return copy;
  }

  function markup() {
    findRoots();
    const top = document.documentElement;
    if (!top) return '';
    const shown = roots.size > 1 ? flatten(top, document.implementation.createHTMLDocument()) : top;
    const text = (document.compatMode === 'BackCompat' ? '' : '<!DOCTYPE html>') + shown.outerHTML;
    return text.toWellFormed?.() ?? text;
  }

  const offered = {
    touch,

    async settle() {
      const end = now() + SLICE;
      do await sleep(20); while (busyWith() && now() < end);
      const busy = busyWith();
      return { busyWith: busy, changes, blank: Boolean(busy) && isBlank() };
    },

    wait: (selector) => until(() => [...roots].some((root) => root.querySelector(selector))),

    async aim(selector) {
      const element = await findUsable(selector);
      return element && aimAt(element);
    },

    async aimIfThere(selector) {
      const element = await findUsable(selector);
      return element ? aimAt(element) : false;
    },

    async focus(selector) {
      const element = await findUsable(selector);
      if (!element) return null;
      element.focus();
      if (element.select) element.select();
      else getSelection().selectAllChildren(element);
      return touch();
    },

    choose: (selector, text) => until(() => {
      const [list] = findAll(selector);
      const option = [...list?.options ?? []].find(({ value, label }) => value === text || label === text);
      if (!option) return null;
      option.selected = true;
      for (const name of ['input', 'change']) list.dispatchEvent(new Event(name, { bubbles: true }));
      return touch();
    }),

    // It goes up first, so that what watches the end of the list sees it come into view again.
    async scroll(selector) {
      const scrolls = (box) => box.scrollHeight > box.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(box).overflowY);
      const boxes = selector ? [await findUsable(selector)] : [document.scrollingElement, ...findAll('*').filter(scrolls)];
      if (!boxes[0]) return null;
      for (const short of [2, 0]) {
        for (const box of boxes) {
          box.scrollTo({ top: box.scrollHeight - short * box.clientHeight, behavior: 'instant' });
        }
        await nextFrame();
        await nextFrame();
      }
      return touch();
    },

    // It differs from an earlier one if the page has got new content since.
    extent() {
      noteChanges();
      return `${performance.timeOrigin} ${changes} ${mutations}`;
    },

    // The tab is used again, so the page is left with nothing to do and nothing to pass on.
    finish(longest) {
      const text = markup();
      finished = true;
      observer.disconnect();
      timers.forEach((id) => clearTimeout(id));
      window.name = '';
      try {
        sessionStorage.clear();
      } catch {
        // A sandboxed page has none.
      }
      return text.length <= longest && text;
    },
  };

  Object.defineProperty(window, '__creel', { get: () => (finished ? undefined : offered) });
})();
