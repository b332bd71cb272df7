// Keeps the page live: fetches it again, and patches in what has changed. Focus, typed text,
// open details and the scroll position stay as they are.
"use strict";

const RETRY_MILLISECONDS = 5000;
const PATIENCE_MILLISECONDS = 10000;
const main = document.querySelector("main");
const connection = document.getElementById("connection");
let timer;

function isSameKind(old, fresh) {
  return old.nodeName === fresh.nodeName && old.id === fresh.id;
}

function patchAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // The server opens a call when it fails, once. After that it is the reader's.
  if (fresh.hasAttribute("open") && !old.wasOpened) old.open = old.wasOpened = true;
}

function patchChildren(old, fresh) {
  const children = [...fresh.childNodes];
  const ids = new Set(children.map((child) => child.id));
  for (const child of [...old.children]) {
    if (child.id && !ids.has(child.id)) child.remove();
  }
  let current = old.firstChild;
  for (const child of children) {
    if (current && isSameKind(current, child)) {
      patch(current, child);
      current = current.nextSibling;
    } else if (current && !current.id && !child.id) {
      current.replaceWith(child);
      current = child.nextSibling;
    } else {
      old.insertBefore(child, current);
    }
  }
  while (current) {
    const next = current.nextSibling;
    current.remove();
    current = next;
  }
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.nodeValue = fresh.nodeValue;
  } else {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

// Returns how long to wait for the next time, or nothing if there is to be none.
async function refresh() {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  const response = await fetch(location.href, { signal });
  if (response.status === 401) {
    connection.textContent = "You are signed out. Run “llamero console” for a new link.";
    return;
  }
  if (response.status === 404) {
    connection.textContent = "This is no longer on record.";
    return;
  }
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  patch(main, page.querySelector("main"));
  connection.textContent = "";
  return main.dataset.refresh;
}

async function tick() {
  if (document.hidden) return;
  try {
    schedule(await refresh());
  } catch {
    connection.textContent = "llamero is not answering. Trying again…";
    schedule(RETRY_MILLISECONDS);
  }
}

function schedule(milliseconds) {
  clearTimeout(timer);
  if (milliseconds) timer = setTimeout(tick, Number(milliseconds));
}

document.addEventListener("visibilitychange", () => schedule(main.dataset.refresh && 1));
document.addEventListener("toggle", (event) => (event.target.wasOpened = true), true);
document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  const isTyping = event.target.matches("input, select");
  if (event.key === "/" && isPlain && search && !isTyping) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});
schedule(main.dataset.refresh);
