// Asking the server that sent this page.

class LostServer extends Error {}

/** Gets a path, or posts `body` to it as JSON. */
async function ask(path, body) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const posting = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(path, { headers, ...posting }).catch(() => null);
  // Another server on the same port has another token.
  if (!response || response.status === 401) throw new LostServer();
  return response;
}

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
