// After a write the page is drawn again, and something else may slide under the pointer. So a second click on the
// same spot does nothing until the page has stood still for a moment.

const SETTLING_MILLISECONDS = 700;
const SAME_SPOT_PIXELS = 16;

let lastClick = null;
let guarded = null;

export function watchClick(event) {
  // A click that a key made has no `detail`.
  if (!event.detail) return (lastClick = null);
  const spot = { x: event.clientX, y: event.clientY };
  if (guarded && Math.hypot(spot.x - guarded.x, spot.y - guarded.y) < SAME_SPOT_PIXELS) {
    event.preventDefault();
    event.stopPropagation();
    return;
  }
  lastClick = spot;
  setTimeout(() => (lastClick = null));
}

// Guards the spot of the click that is being handled, if there is one, until after `work`.
export function guardPointer(work) {
  if (!lastClick) return;
  const spot = (guarded = lastClick);
  work.then(() => setTimeout(() => guarded === spot && (guarded = null), SETTLING_MILLISECONDS));
}
