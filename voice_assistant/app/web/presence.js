/** For a user who is not looking: the screen stays on while listening, and news is notified. */

/** @type {Promise<WakeLockSentinel | undefined> | undefined} */
let lock;
let unseen = 0;
let title = document.title;

document.addEventListener("visibilitychange", () => {
  // The browser takes the lock from a hidden page, so it must be asked for anew.
  if (document.hidden) lock = undefined;
  else unseen = 0;
  setTitle(title);
});

/** @param {boolean} wanted */
export function keepAwake(wanted) {
  if (wanted && !document.hidden) {
    // A phone that is saving power may refuse. Listening works all the same.
    lock ??= navigator.wakeLock?.request("screen").catch(() => undefined);
  } else {
    lock?.then((sentinel) => sentinel?.release());
    lock = undefined;
  }
}

/** @param {string} text */
export function setTitle(text) {
  title = text;
  document.title = unseen ? `(${unseen}) ${title}` : title;
}

/**
 * @param {string} heading
 * @param {string} text
 */
export async function notifyIfHidden(heading, text) {
  if (!document.hidden) return;
  unseen++;
  setTitle(title);
  if (window.Notification?.permission !== "granted") return;
  const options = { body: text.slice(0, 200), icon: "/static/icon.svg" };
  try {
    new Notification(heading, options).onclick = () => window.focus();
  } catch {
    // Phones let only a service worker notify.
    const worker = await navigator.serviceWorker.getRegistration("/static/");
    await worker?.showNotification(heading, options);
  }
}

/** Call it inside a tap. */
export async function askToNotify() {
  if ((await Notification.requestPermission()) === "granted" && navigator.maxTouchPoints) {
    await navigator.serviceWorker.register("/static/notification-worker.js");
  }
}
