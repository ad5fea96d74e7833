// The address and the server. The key and the place in the dashboard both live after the "#",
// which a browser sends to no one.

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function addressOf(where) {
  const parts = Object.entries({ key: place().key, ...where });
  return `#${new URLSearchParams(parts.filter(([, value]) => value !== undefined))}`;
}

export async function ask(route, question, signal) {
  const reply = await fetch(`api/${route}`, {
    method: question ? "POST" : "GET",
    headers: { "Creel-Key": encodeURIComponent(place().key ?? "") },
    body: question && JSON.stringify(question),
    signal,
  }).catch(() => {
    throw new Error("the server does not answer: is `creel serve` still running?");
  });
  if (reply.status === 413) throw new Error("the query is too long");
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}
