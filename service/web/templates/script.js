// Every page is whole as the server sends it. This keeps it up to date, and works its buttons.
"use strict";

const FIRST_SECONDS = 2;
const RETRY_SECONDS = 3;
const PATIENT_SECONDS = 5;
const HELD_SECONDS = 0.7;
const ANNOUNCED_SECONDS = 8;
const PROBE = "/api/jobs?limit=0";
const NO_SERVER = "The server does not answer.";
const SET_IN_BROWSER = ["open", "aria-disabled"];
const root = document.documentElement;
const regions = [];

if (localStorage.theme) root.dataset.theme = localStorage.theme;

const sleep = seconds => new Promise(resolve => setTimeout(resolve, 1000 * seconds));
const sentence = words => words.charAt(0).toUpperCase() + words.slice(1);

function show(id, words) {
  const banner = document.getElementById(id);
  if (banner.firstChild.textContent !== words) banner.firstChild.textContent = words;
  banner.hidden = !words;
}

function announce(words) {
  show("announcement", words);
  clearTimeout(announce.timer);
  announce.timer = setTimeout(() => show("announcement", ""), 1000 * ANNOUNCED_SECONDS);
}

async function causeOf(response) {
  return sentence((await response.json().catch(() => ({}))).detail ?? response.statusText) + ".";
}

// Gives the response, or null if the server is gone. A late answer may only be waiting for the
// database, so the server is then asked whether it is there, and `onDelay` is called if it is.
async function ask(address, options, onDelay = () => {}) {
  const abort = new AbortController();
  let isAnswered = false;
  const timer = setInterval(async () => {
    const health = await fetch("/healthz", { signal: AbortSignal.timeout(2000 * PATIENT_SECONDS) }).catch(() => null);
    if (isAnswered) return;
    if (health?.ok) onDelay();
    else abort.abort();
  }, 1000 * PATIENT_SECONDS);
  const response = await fetch(address, { ...options, signal: abort.signal }).catch(() => null);
  isAnswered = true;
  clearInterval(timer);
  return response;
}

// Changes only what differs, so that the focus, a selection and the scrolling all stay.
function morph(old, fresh) {
  const ids = new Set([...fresh.children].map(child => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  old.normalize();
  let at = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    if (at?.nodeType === Node.TEXT_NODE && node.nodeType !== Node.TEXT_NODE) at = removed(at);
    if (at?.nodeName !== node.nodeName || at.id !== node.id) {
      old.insertBefore(node, at);
      continue;
    }
    if (node.nodeType !== Node.ELEMENT_NODE) {
      if (at.nodeValue !== node.nodeValue) at.nodeValue = node.nodeValue;
    } else if (!at.isEqualNode(node)) {
      for (const name of at.getAttributeNames()) if (!node.hasAttribute(name) && !SET_IN_BROWSER.includes(name)) at.removeAttribute(name);
      for (const { name, value } of node.attributes) if (at.getAttribute(name) !== value) at.setAttribute(name, value);
      morph(at, node);
    }
    at = at.nextSibling;
  }
  while (at) at = removed(at);
}

// Gives the node after it.
function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// Morphs so that a click cannot land on another job or action than the one that it was aimed at.
// The row under the pointer stays there, and any button that has changed is held for a moment.
function update(element, fresh) {
  const buttons = () => [...element.querySelectorAll("[data-post]")];
  const aim = button => `${button.dataset.post} ${Math.round(button.getBoundingClientRect().top)}`;
  const aims = new Set(buttons().map(aim));
  const row = element.querySelector(".jobs tbody tr:hover");
  const top = row?.getBoundingClientRect().top;
  if (row && !fresh.getElementById(row.id)) leaveGap(row, fresh);
  morph(element, fresh);
  if (!row) setRoomAbove(0);
  else if (row.isConnected) keepAt(row, top);
  if (aims.size) buttons().filter(each => !aims.has(aim(each))).forEach(hold);
}

// Keeps the place of a row that has left the list, or its neighbour would come under the pointer.
function leaveGap(row, fresh) {
  const gap = row.cloneNode(true);
  for (const cell of gap.querySelectorAll("td:not(.what)")) cell.replaceChildren();
  gap.querySelector(".result").textContent = "No longer in this list";
  const next = fresh.getElementById(row.nextElementSibling?.id);
  fresh.querySelector(".jobs tbody")?.insertBefore(gap, next);
}

function keepAt(row, top) {
  const drift = () => row.getBoundingClientRect().top - top;
  if (drift() > 0) root.style.minHeight = `${scrollY + innerHeight + drift()}px`;
  scrollBy(0, drift());
  if (drift() < -1) setRoomAbove(parseFloat(document.body.style.paddingTop || 0) - drift());
}

function setRoomAbove(pixels) {
  document.body.style.paddingTop = `${pixels}px`;
}

function hold(button) {
  button.ariaDisabled = "true";
  clearTimeout(button.timer);
  button.timer = setTimeout(() => (button.ariaDisabled = null), 1000 * HELD_SECONDS);
}

// A part of the page that asks for itself again, as often as the server says.
class Region {
  constructor(element) {
    this.element = element;
    this.isSlow = "atOnce" in element.dataset;
    this.trouble = "";
    this.asked = 0;
    if (this.isSlow) this.refresh();
    else this.after(FIRST_SECONDS);
  }

  after(seconds) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (document.hidden ? this.after(1) : this.refresh({})), 1000 * seconds);
  }

  // Out of turn, it must not get the copy that the server shares, which may be a second old.
  async refresh(headers = { "Cache-Control": "no-cache" }) {
    this.timer = clearTimeout(this.timer);
    const turn = ++this.asked;
    const onDelay = () => this.isSlow || turn !== this.asked || this.report("The database is locked, or slow to answer. This page may be out of date.");
    const response = await ask(this.element.dataset.live, { headers }, onDelay);
    const answer = await (response?.ok ? response.text() : response && causeOf(response))?.catch(() => null);
    if (turn !== this.asked) return; // A later answer will be fresher.
    if (!answer) return this.retry(`${NO_SERVER} This page may be out of date, and is trying again.`);
    if (response.status === 401) return location.reload();
    if (response.status === 503) return this.retry(`The database is away, and this page is trying again. ${answer}`);
    if (response.status >= 500) return this.retry(answer);
    this.report("");
    if (!response.ok) return this.giveUp(answer);
    const fresh = document.createElement("template");
    fresh.innerHTML = answer;
    update(this.element, fresh.content);
    const wait = response.headers.get("Refresh-After");
    if (!wait) this.finish();
    else this.after(regions.some(each => each.isFinished) ? FIRST_SECONDS : Number(wait));
  }

  // The jobs have ended, so no other region may go on showing them at work.
  finish() {
    this.isFinished = true;
    for (const other of regions) if (other.timer) other.refresh();
  }

  // What it showed is no more, as when the job has been deleted.
  giveUp(cause) {
    const notice = Object.assign(document.createElement("p"), { className: "card fault", role: "alert", textContent: cause });
    this.element.replaceChildren(...(this === regions[0] ? [notice] : []));
    document.getElementById("code")?.remove();
    this.finish();
  }

  retry(trouble) {
    this.report(trouble);
    this.after(RETRY_SECONDS);
  }

  report(trouble) {
    this.trouble = trouble;
    this.element.classList.toggle("stale", Boolean(trouble));
    show("trouble", regions.find(each => each.trouble)?.trouble ?? "");
  }
}

async function steer(button, clicks) {
  const { post, job, done, confirm: question } = button.dataset;
  if (clicks > 1 || button.isBusy) return;
  // A key, which counts no click, acts on the focus, and that moves with its row.
  if (clicks && button.ariaDisabled) return button.wasUsed || announce("The list has just changed, so that click did nothing.");
  if (question && !confirm(question)) return;
  button.isBusy = button.wasUsed = true;
  hold(button);
  show("refusal", "");
  const response = await ask(post, { method: "POST" }, () => announce(`${sentence(job)} is not ${done} yet: the database is locked, or slow to answer.`));
  announce(response?.ok ? `${sentence(job)} is ${done}.` : "");
  if (!response) show("refusal", `${sentence(job)} is not known to be ${done}. ${NO_SERVER}`);
  else if (!response.ok) show("refusal", `${sentence(job)} was not ${done}. ${await causeOf(response)}`);
  const fallback = button.closest("tr")?.querySelector("a") ?? document.getElementById("main");
  await regions.find(each => each.element.contains(button))?.refresh();
  button.isBusy = false;
  if (!button.isConnected) fallback.focus({ preventScroll: true });
  await sleep(HELD_SECONDS);
  button.wasUsed = false;
}

async function copy(button) {
  const shown = button.previousElementSibling;
  const words = button.dataset.copy ? location.origin + button.dataset.copy : shown.textContent;
  try {
    await navigator.clipboard.writeText(words);
    announce("Copied.");
  } catch {
    prompt("Copy this:", words); // Browsers give the clipboard only to HTTPS and to loopback.
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = root.dataset.theme === system ? "" : root.dataset.theme;
}

function enter() {
  const address = new URL(location);
  address.searchParams.delete("token");
  address.hash = "";
  location.replace(address);
}

async function signIn(event) {
  event.preventDefault();
  const typed = event.target.querySelector("input").value.trim();
  const query = typed.match(/https?:\/\/\S*?\?(\S*)/)?.[1];
  const token = new URLSearchParams(query).get("token") ?? typed;
  // A header can hold only ASCII, and so can a token.
  const headers = { Authorization: `Bearer ${token.replace(/[^ -~]/g, "?")}` };
  const response = await ask("/sign-in", { method: "POST", headers });
  if (response?.ok) enter();
  else show("refusal", response?.status === 401 ? "That is not the token." : NO_SERVER);
}

async function reloadWhenBack() {
  do await sleep(RETRY_SECONDS);
  while (!((await ask(PROBE))?.status < 500));
  location.reload();
}

addEventListener("click", event => {
  const button = event.target.closest("button");
  if (button?.matches("[data-post]")) steer(button, event.detail);
  else if (button?.matches("[data-copy]")) copy(button);
  else if (button?.matches("[data-theme-switch]")) switchTheme();
  else if (button?.matches("[data-close]")) show(button.parentElement.id, "");
});

// After Back, a browser may bring a page out of its memory, with what was last typed into it.
addEventListener("pageshow", event => event.persisted && location.reload());

addEventListener("DOMContentLoaded", async () => {
  for (const element of document.querySelectorAll("[data-live]")) regions.push(new Region(element));
  if (document.querySelector("[data-reload-when-back]")) reloadWhenBack();
  const form = document.querySelector("[data-sign-in]");
  form?.addEventListener("submit", signIn);
  // A link on another site, such as a chat, comes without the cookie. A request from here has it.
  if (form && ![401, undefined].includes((await ask(PROBE))?.status)) enter();
  else if (form && location.search.includes("token=")) show("refusal", "That link's token is wrong, or is from an earlier start.");
});
