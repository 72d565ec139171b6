export class ApiError extends Error {
  /** @param {number} status 0 when the server was not reached. @param {string} text The answer's body. */
  constructor(status, text = "") {
    super(explain(status, text));
    this.status = status;
  }

  /** Whether the same request may yet succeed. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** @param {number} status @param {string} text */
function explain(status, text) {
  if (status === 0) return gettext("The server cannot be reached.");
  if (status === 401) return gettext("You have been signed out. Sign in again to go on.");
  try {
    const body = JSON.parse(text);
    return body.detail ?? Object.entries(body).map(([field, problems]) => `${field}: ${problems}`).join(" ");
  } catch {
    // From a proxy.
    if (status === 413) return gettext("That is larger than the server accepts.");
    return interpolate(gettext("The server answered with error %s."), [status]);
  }
}

// Read each time, because signing in again in another tab replaces it.
const csrfToken = () => document.cookie.match(/(?:^|; )muralsite_csrf=([^;]*)/)?.[1] ?? "";

/**
 * XMLHttpRequest, because fetch cannot report an upload's progress.
 * @param {string} method
 * @param {string} url
 * @param {object | FormData | Blob} [body]
 * @param {(share: number) => void} [onProgress]
 * @param {AbortSignal} [signal] With one, a request that stalls is also given up.
 * @returns {Promise<any>}
 */
export function api(method, url, body, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    const abort = () => request.abort();
    let stalled = 0;
    // A file takes as long as it takes, but a connection that dies silently must not be waited on for ever.
    const moved = () => {
      clearTimeout(stalled);
      if (signal) stalled = setTimeout(abort, 120_000);
    };
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    moved();
    request.upload.onprogress = (event) => {
      moved();
      onProgress?.(event.loaded / event.total);
    };
    request.onloadend = () => {
      clearTimeout(stalled);
      signal?.removeEventListener("abort", abort);
      const { status, responseText } = request;
      if (status >= 200 && status < 300) resolve(responseText && JSON.parse(responseText));
      else reject(new ApiError(status, responseText));
    };
    if (body instanceof FormData || body instanceof Blob) return request.send(body);
    // A connection that dies silently would otherwise hold up every later request.
    request.timeout = 120_000;
    request.setRequestHeader("Content-Type", "application/json");
    request.send(body && JSON.stringify(body));
  });
}
