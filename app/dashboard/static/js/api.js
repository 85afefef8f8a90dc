// Calls to the API. The admin key lasts as long as the tab.

export const storedKey = () => sessionStorage.getItem("adminKey");
export const storeKey = (key) => sessionStorage.setItem("adminKey", key);

export function signOut() {
  sessionStorage.removeItem("adminKey");
  location.reload(); // also drops all that the page holds in memory
}

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Paths are relative, so the page also works under a proxy's prefix. */
export async function request(method, path, { query, body, signal, key = storedKey() } = {}) {
  const search = query ? `?${new URLSearchParams(query)}` : "";
  const options = { method, signal, headers: { "X-API-Key": key }, body: JSON.stringify(body) };
  let response, answer;
  try {
    response = await fetch(path + search, { ...options, cache: "no-store" });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    answer = await (isJson ? response.json() : response.text());
  } catch {
    throw new ApiError(0, "The service does not answer.");
  }
  if (response.ok) return answer;
  if (response.status === 401 && key === storedKey()) signOut();
  throw new ApiError(response.status, answer.detail ?? `The service answered ${response.status}.`);
}

export const get = (path, query, signal) => request("GET", path, { query, signal });
export const post = (path, body, signal) => request("POST", path, { body, signal });
export const remove = (path) => request("DELETE", path);
