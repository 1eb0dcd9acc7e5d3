// Lists the labels of the plots on show that are too small, cut off, or on top of one another.
(() => {
  const LEAST_PIXELS = 10.5, SLACK = 1, LEADING = 3;
  const faults = [];
  const overlap = (a, b) => a.left < b.right - SLACK && b.left < a.right - SLACK &&
                            a.top < b.bottom - LEADING && b.top < a.bottom - LEADING;
  for (const plot of document.querySelectorAll("svg")) {
    const frame = plot.getBoundingClientRect();
    if (!frame.width) continue;
    const scale = frame.width / plot.viewBox.baseVal.width;
    const seen = [];
    for (const label of plot.querySelectorAll("text")) {
      const box = label.getBoundingClientRect();
      const fault = what => faults.push(`${plot.ariaLabel}: '${label.textContent}' ${what}`);
      if (parseFloat(getComputedStyle(label).fontSize) * scale < LEAST_PIXELS) fault("is too small");
      if (box.left < frame.left - SLACK || box.right > frame.right + SLACK ||
          box.top < frame.top - SLACK || box.bottom > frame.bottom + SLACK) fault("is cut off");
      for (const other of seen)
        if (overlap(box, other.box)) fault(`covers '${other.text}'`);
      seen.push({box, text: label.textContent});
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return faults;
})()
