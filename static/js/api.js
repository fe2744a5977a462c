// The REST API. The token comes in the link's fragment, and is kept so that a reload or a new tab works.
const TOKEN_KEY = "meshpilot.token";
const CLIENT_KEY = "meshpilot.client";
const SAVED_WITHIN_MS = 60_000;
const NO_ANSWER = "The station does not answer. Check that it is still running.";

const linkedToken = () => new URLSearchParams(location.hash.slice(1)).get("token");
if (linkedToken()) {
  sessionStorage.setItem(TOKEN_KEY, linkedToken());
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => linkedToken() && location.reload());

export const token = sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "";

/** Names this tab, also after a reload, so that the station knows which one holds control. */
export const client = sessionStorage.getItem(CLIENT_KEY) ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
// A duplicated tab gets a copy of the storage, so the name lies there only while the page is away.
sessionStorage.removeItem(CLIENT_KEY);
addEventListener("pagehide", () => sessionStorage.setItem(CLIENT_KEY, client));
addEventListener("pageshow", () => sessionStorage.removeItem(CLIENT_KEY));

export const headers = { Authorization: `Bearer ${token}`, "Meshpilot-Client": client };

/** `status` is 0 if no answer came. */
export class ApiError extends Error {
  constructor(message, status = 0, detail = {}) {
    super(message);
    Object.assign(this, { status, detail });
  }
}

/** A path is taken from /api/v1/, unless it starts with a slash as the API's own links do. */
export const urlOf = (path) => (path.startsWith("/") ? path : `/api/v1/${path}`);

/** A Blob is sent as it is, and any other body as JSON. */
async function call(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const type = body === undefined ? {} : { "Content-Type": isJson ? "application/json" : "application/octet-stream" };
  const request = { method, headers: { ...headers, ...type }, body: isJson ? JSON.stringify(body) : body, signal };
  const response = await fetch(urlOf(path), request).catch((error) => {
    throw signal?.aborted ? error : new ApiError(NO_ANSWER);
  });
  if (response.ok || response.status === 401) sessionStorage.removeItem(TOKEN_KEY);
  if (response.ok) {
    // Any site can open a link here, so its token replaces the kept one only once it has worked.
    if (localStorage.getItem(TOKEN_KEY) !== token) localStorage.setItem(TOKEN_KEY, token);
    return response;
  }
  const { message, detail } = await response.json().catch(() => ({ message: NO_ANSWER }));
  throw new ApiError(message, response.status, detail);
}

const json = (method) => async (path, body, signal) => {
  const response = await call(method, path, body, signal);
  return response.status === 204 ? null : response.json();
};

const saveAs = (href, download) => Object.assign(document.createElement("a"), { href, download }).click();

export const api = {
  get: (path, signal) => json("GET")(path, undefined, signal),
  post: json("POST"),
  put: json("PUT"),
  patch: json("PATCH"),
  delete: json("DELETE"),
  blob: async (path, signal) => (await call("GET", path, undefined, signal)).blob(),

  /** The browser streams the file to disk itself, by a link that holds a short-lived ticket in place of the token. */
  async download(path) {
    const { url } = await api.post("tickets", { path: urlOf(path) });
    saveAs(url, "");
  },

  /** For a small file that may be refused, with a `body` if it is asked for by POST. Gives the answer's headers. */
  async save(path, body) {
    const response = await call(body ? "POST" : "GET", path, body);
    const names = /filename="?([^";]+)"?(?:; filename\*=UTF-8''(.+))?/.exec(
      response.headers.get("Content-Disposition"),
    );
    const url = URL.createObjectURL(await response.blob());
    saveAs(url, names[2] ? decodeURIComponent(names[2]) : names[1]);
    setTimeout(() => URL.revokeObjectURL(url), SAVED_WITHIN_MS);
    return response.headers;
  },
};
