/** A service worker that only brings the page forward when its notification is tapped. */

const scope = /** @type {any} */ (self); // The types of a worker and of a page cannot be mixed.

scope.onnotificationclick = (/** @type {any} */ event) => {
  event.notification.close();
  const focus = async () => {
    const [page] = await scope.clients.matchAll({ type: "window", includeUncontrolled: true });
    await (page ? page.focus() : scope.clients.openWindow("/"));
  };
  event.waitUntil(focus());
};
