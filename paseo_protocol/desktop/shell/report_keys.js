// Reports each key with a modifier once the page has had its turn. `keys.py` decides what follows.
//
// This runs in an isolated world of every frame. It writes to the console, and so needs no bridge.
// The page cannot read that world, and so cannot learn the token that marks a report.
(token) =>
  addEventListener(
    "keydown",
    (event) => {
      if (!(event.ctrlKey || event.metaKey || event.altKey)) return;
      const [target] = event.composedPath();
      // A field in a closed shadow root shows only in that its host has the focus without being focusable.
      const isHidden = target.tabIndex < 0 && !target.hasAttribute("tabindex") && target.matches(":focus");
      const isEditable = Boolean(target.isContentEditable || target.matches?.("input, textarea, select") || isHidden);
      setTimeout(() => {
        const { key, ctrlKey, metaKey, shiftKey, altKey, isTrusted, defaultPrevented } = event;
        const report = { key, ctrlKey, metaKey, shiftKey, altKey, isTrusted, defaultPrevented, isEditable };
        console.info(token + JSON.stringify(report));
      });
    },
    { capture: true },
  )
