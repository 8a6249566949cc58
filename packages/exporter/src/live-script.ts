/** Runs in the browser: fetches the view every two seconds, and asks for the token when the server does. */
export const liveScript = `
const [view, notice, login] = ["view", "notice", "login"].map((id) => document.getElementById(id));
let timer;
let updatedAt;

// Replaces only what has changed, so that the chosen card, selected text and scrolled tables stay as they are.
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const sameShape = shown.childNodes.length === fresh.childNodes.length && shown.cloneNode().isEqualNode(fresh.cloneNode());
  if (!sameShape || shown.nodeName === "svg") return shown.replaceWith(fresh);
  [...fresh.childNodes].forEach((child, index) => update(shown.childNodes[index], child));
}

function show(markup) {
  const fresh = document.createElement("div");
  fresh.innerHTML = markup;
  if (view.firstChild) update(view.firstChild, fresh);
  else view.append(fresh);
  document.title = view.querySelector("h1").textContent;
  updatedAt = new Date();
}

function tell(text) {
  notice.textContent = text;
  notice.hidden = !text;
}

async function load() {
  const token = sessionStorage.getItem("token");
  const response = await fetch("live?" + new URLSearchParams({ span: location.hash.slice(1) }), {
    headers: token ? { Authorization: "Bearer " + token } : {},
    signal: AbortSignal.timeout(10000),
  });
  login.hidden = response.status !== 401;
  if (response.status === 401) {
    view.replaceChildren();
    return tell(token ? "That is not the token." : "");
  }
  if (!response.ok) throw new Error(response.statusText);
  show(await response.text());
  tell("");
}

async function refresh() {
  try {
    if (!document.hidden) await load();
  } catch {
    const age = updatedAt ? " This is how things stood at " + updatedAt.toLocaleTimeString() + "." : "";
    tell("burnwatch does not answer: it may have ended." + age);
  }
  clearTimeout(timer);
  if (login.hidden) timer = setTimeout(refresh, 2000);
}

login.addEventListener("submit", (event) => {
  event.preventDefault();
  // No token has other characters, and a header cannot carry them all.
  sessionStorage.setItem("token", login.token.value.trim().replace(/[^!-~]/g, " "));
  refresh();
});
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
`;
