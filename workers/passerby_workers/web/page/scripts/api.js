// Addresses are relative, so the page also works under a reverse proxy's prefix.

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  return `api/${path}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

async function call(url, options) {
  const banner = document.getElementById("unreachable");
  const response = await fetch(url, options).catch(() => {
    banner.hidden = false;
    throw new ApiError("The site is not answering.", 0);
  });
  banner.hidden = true;
  if (response.status === 401) dispatchEvent(new Event("loggedout"));
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new ApiError(answer?.detail ?? `The site answered ${response.status}.`, response.status);
  return answer;
}

export const get = (path, query) => call(address(path, query));

export function send(method, path, body) {
  if (body === undefined || body instanceof Blob) return call(address(path), { method, body });
  return call(address(path), { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } });
}

/** Run `refresh` now, and then repeatedly while the tab is visible, until `signal` ends the view. */
export async function poll(seconds, signal, refresh) {
  await refresh();
  const again = async () => {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await refresh();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
    } finally {
      setTimeout(again, 1000 * seconds);
    }
  };
  setTimeout(again, 1000 * seconds);
}

/**
 * Server-sent events from `url()`, only while the tab is visible: a hidden tab must cost the site nothing.
 * Returns a function that connects afresh. A null address means that nothing is wanted.
 */
export function listen(url, signal, onMessage) {
  let source, retry;
  const connect = () => {
    source?.close();
    clearTimeout(retry);
    if (signal.aborted || document.hidden || !url()) return;
    source = new EventSource(url());
    source.onmessage = (message) => onMessage(JSON.parse(message.data));
    source.onerror = () => {
      source.close();
      retry = setTimeout(connect, 2000);
    };
  };
  document.addEventListener("visibilitychange", connect, { signal });
  signal.addEventListener("abort", connect);
  connect();
  return connect;
}
