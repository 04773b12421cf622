// The server renders every view. This script asks for the one in the address, waits for it to change,
// patches it in without disturbing what the user is doing, and posts forms as JSON.
"use strict";
const authorization = "Bearer " + new URLSearchParams(location.search).get("token");
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const words = () => JSON.parse($("#app").dataset.words);
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const request = (path, options = {}) =>
  fetch(path, { ...options, cache: "no-store", headers: { authorization, ...options.headers } });
const parsed = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

// Following the server

let following, shownRoute = "/";

async function follow(aim = false) {
  following?.abort();
  const { signal } = (following = new AbortController());
  const [route, anchor] = (location.hash.slice(1) || "/").split("@");
  let since = "";
  // A hidden tab lets go of its connection, of which a browser has few.
  while (!signal.aborted && !(since && document.hidden)) {
    const attempt = new AbortController();
    const giveUp = () => attempt.abort();
    const timer = setTimeout(giveUp, 35000);
    signal.addEventListener("abort", giveUp);
    try {
      const reply = await request("/view?" + new URLSearchParams({ route, since }), { signal: attempt.signal });
      if (reply.status === 401) return void ($("#offline").textContent = words().expired);
      if (!reply.ok) throw new Error(reply.statusText);
      const view = parsed(await reply.text()).firstElementChild;
      if (signal.aborted) return;
      show(view);
      if (aim || route !== shownRoute) arrive(anchor);
      [aim, shownRoute, since] = [false, route, view.dataset.version];
      $("#offline").textContent = "";
      await pause(100);
    } catch {
      if (signal.aborted) return;
      $("#offline").textContent = words().offline;
      since = "";
      await pause(1500);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  }
}

function show(view) {
  const focused = document.activeElement;
  const card = focused.closest("main .card");
  const nextCard = card && $$("main .card").find((other) => card.compareDocumentPosition(other) === Node.DOCUMENT_POSITION_FOLLOWING);
  const tops = new Map($$("main form").map((form) => [form, topOf(form)]));
  patch($("#app"), view);
  // A tap that was on its way must not land on another question's answer.
  for (const [form, top] of tops) {
    if (form.isConnected && Math.abs(topOf(form) - top) > 8) {
      form.classList.add("shifted");
      setTimeout(() => form.classList.remove("shifted"), 500);
    }
  }
  if (!focused.isConnected) focus(card?.isConnected ? card : nextCard?.isConnected ? nextCard : $("main"));
  document.title = $("#app").dataset.title;
  document.documentElement.lang = $("#app").dataset.lang;
  tick();
  loadParts();
}

const topOf = (form) => ($("button", form) ?? form).getBoundingClientRect().top;

function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function arrive(anchor) {
  const target = anchor && document.getElementById(decodeURIComponent(anchor));
  for (let around = target; around; around = around.parentElement) if (around.matches("details")) around.open = true;
  if (target) target.scrollIntoView();
  else scrollTo(0, 0);
  focus(target || $("main"));
}

// What the user has opened, typed or loaded is theirs, and no update takes it back.
const USERS_OWN = ["open", "hidden", "aria-expanded", "aria-busy", "tabindex"];
const keyOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.post ?? ""}`;

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("[data-load]") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (USERS_OWN.includes(name) || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  if (old.matches("template")) return old.content.replaceChildren(fresh.content);
  const spare = new Map();
  for (const child of old.childNodes) spare.has(keyOf(child)) ? spare.get(keyOf(child)).push(child) : spare.set(keyOf(child), [child]);
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = spare.get(keyOf(child))?.shift();
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const left of spare.values()) left.forEach((child) => child.remove());
  let next = old.firstChild;
  for (const child of wanted) {
    // Moving an element would cost it the focus, so blank text gives way instead.
    while (next && next !== child && next.nodeType === Node.TEXT_NODE && child.parentNode === old && child.nodeType === Node.ELEMENT_NODE) {
      next = next.nextSibling;
      next ? next.previousSibling.remove() : old.lastChild.remove();
    }
    child === next ? (next = next.nextSibling) : old.insertBefore(child, next);
  }
}

async function loadParts() {
  for (const part of $$("[data-load]:not([data-asked])")) {
    if (part.closest("details:not([open])")) continue;
    part.dataset.asked = "";
    const reply = await request(part.dataset.load).catch(() => null);
    if (reply?.ok) part.replaceChildren(parsed(await reply.text()));
    else delete part.dataset.asked;
  }
}

function tick() {
  for (const time of $$("time[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time.dataset.since)) / 1000));
    const parts = { hours: Math.floor(seconds / 3600), minutes: Math.floor(seconds / 60) % 60, seconds };
    const unit = parts.hours ? "hours" : parts.minutes ? "minutes" : "seconds";
    time.textContent = words()[unit].replace(/{(\w+)}/g, (_, name) => parts[name]);
  }
}

// Acting

function fieldsOf(form, button) {
  const fields = JSON.parse(form.dataset.fields ?? "{}");
  if (form.elements.scope) fields.scope = form.elements.scope.value;
  if (button?.name === "leaning") return { leaning: true };
  if (button?.name === "option") {
    const chosen = button.value ? [button] : $$("[name=option]:checked", form);
    const typed = form.elements.answer.value.trim();
    if (!typed) return { ...fields, option: chosen.map((option) => +option.value) };
    // Words that were typed before the tap go with the option, and are not lost.
    const named = chosen.map((option) => $(".words", option.closest(".option")).textContent);
    return { ...fields, answer: [...named, typed].join("\n") };
  }
  for (const box of $$("textarea", form)) {
    if (!("ifChanged" in box.dataset) || box.value !== box.defaultValue) fields[box.name] = box.value;
  }
  if ("comments" in form.dataset) {
    fields.comments = $$(".line-comment textarea").filter((box) => box.value.trim()).map((box) => {
      const line = box.parentElement.previousElementSibling;
      const [path, removed] = [line.closest(".file").dataset.path, line.matches(".removed")];
      return { path, line: +$(".no", line).textContent, removed, text: box.value };
    });
  }
  return fields;
}

let noticeTimer;

function notify(content) {
  clearTimeout(noticeTimer);
  $("#notice").replaceChildren(...(content ? [content] : []));
  const fade = () => ($("#notice").matches(":hover, :focus-within") ? (noticeTimer = setTimeout(fade, 3000)) : notify());
  if (content && !$("#notice [data-stays]")) noticeTimer = setTimeout(fade, 9000);
}

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.hasAttribute("aria-busy") || (form.dataset.sure && !confirm(form.dataset.sure))) return;
  form.setAttribute("aria-busy", "true");
  try {
    const body = JSON.stringify(fieldsOf(form, event.submitter));
    const reply = await request(form.dataset.post, { method: "POST", body, headers: { "content-type": "application/json", "x-notice": "html" } });
    const { notice } = await reply.json();
    notify(notice && parsed(notice));
    if (reply.ok) {
      form.reset();
      if ("comments" in form.dataset) $$(".line-comment").forEach((comment) => comment.remove());
      if (form.id) $(`[aria-controls="${form.id}"]`)?.click();
    }
  } catch {
    // Nothing is sent again by itself: the act may have arrived, and the view will say so.
    notify(Object.assign(document.createElement("div"), { className: "notice failed", textContent: words().unsent }));
  } finally {
    form.removeAttribute("aria-busy");
  }
});

function commentOn(line) {
  const open = line.nextElementSibling?.matches(".line-comment") && line.nextElementSibling;
  if (open && !$("textarea", open).value) return open.remove();
  if (!open) line.after($("#comment").content.cloneNode(true));
  $("textarea", line.nextElementSibling).focus();
}

addEventListener("click", ({ target }) => {
  const toggle = target.closest("[aria-controls]");
  const line = target.closest(".line");
  if (toggle) {
    const form = document.getElementById(toggle.getAttribute("aria-controls"));
    toggle.setAttribute("aria-expanded", form.hidden);
    form.hidden = !form.hidden;
  } else if (line && $("button.no", line) && (target.matches("button") || getSelection().isCollapsed)) commentOn(line);
  else if (target.closest("[data-close]")) notify();
  else if (target.closest(".skip")) focus($("main"));
  else if (target.closest("a")?.hash === location.hash) follow(true);
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) target.form.requestSubmit();
  // The browser would press the form's first button, which is an option that nobody chose.
  else if (key === "Enter" && target.type === "radio") event.preventDefault();
  if (key === "Escape") notify();
  // A file's lines are one stop for Tab, and the arrows move among them.
  if (target.matches("button.no") && (key === "ArrowDown" || key === "ArrowUp")) {
    const numbers = $$("button.no", target.closest(".file"));
    numbers[numbers.indexOf(target) + (key === "ArrowDown" ? 1 : -1)]?.focus();
    event.preventDefault();
  }
});

addEventListener("toggle", loadParts, true);
addEventListener("hashchange", () => follow(true));
addEventListener("online", () => follow());
document.addEventListener("visibilitychange", () => (document.hidden ? following.abort() : follow()));
setInterval(tick, 1000);
follow();
