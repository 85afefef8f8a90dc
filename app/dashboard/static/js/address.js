// A view's state lives in its address, so that Back, a reload and a shared link all keep it.

const finders = new Map(); // view -> the address at which it last showed no one record

/** `#/users?id=42` has the view "users" and the state `id=42`. */
export function address() {
  const [, view = "overview", query] = location.hash.match(/^#\/([^?]+)\??(.*)/) ?? [];
  return { view, state: new URLSearchParams(query) };
}

export const recall = (name) => address().state.get(name);

/** An empty value is dropped. This makes no new entry in the history. */
export function remember(name, value) {
  const { view, state } = address();
  if (value) state.set(name, value);
  else state.delete(name);
  const hash = `#/${view}${state.size ? `?${state}` : ""}`;
  history.replaceState(history.state, "", hash);
  if (!state.has("id")) finders.set(view, hash);
}

export const lastSearchOf = (view) => finders.get(view) ?? `#/${view}`;

export function setTitle(...parts) {
  document.title = [...parts, "Tastemaker"].join(" · ");
}
