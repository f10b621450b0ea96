// Calls to the HTTP API, as the chosen user.

/** What the token allows, as /api/session gives it, and the user whose memory is shown. */
export const session = { user: null, users: [], writes: false, clearance: "full" };

/** Move a token from the address to this tab's storage, so that it is not bookmarked or shared. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
  return true;
}

export const get = (route, parameters = {}) => send(route, parameters, { method: "GET" });
export const post = (route, body = {}) => send(route, {}, { method: "POST", body: JSON.stringify(body) });

/** Post a change, and tell the rest of the page. */
export async function change(route, body) {
  const result = await post(route, body);
  dispatchEvent(new Event("changed"));
  return result;
}

async function send(route, parameters, options) {
  const given = Object.entries({ ...parameters, user_id: session.user }).filter(([, value]) => value != null);
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${route}?${new URLSearchParams(given)}`, { ...options, headers }).catch(() => {
    throw new Error("The server does not answer. Is “triaxis ui” still running?");
  });
  if (response.status === 401) {
    throw new Error("This page needs a token. Open the whole address that “triaxis ui” printed.");
  }
  const body = await response.json().catch(() => null);
  if (!response.ok) throw new Error(body?.detail ?? `The server answered with status ${response.status}.`);
  return body;
}
