// Each piece of text that is shown, with its contrast as WCAG 2 defines it, and whether the window cuts it off.
() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const [colour, opacity] of [["white", 1], ...layers]) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const linear = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((level) => linear(level / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const measure = (element, text, pseudo) => {
    const lineage = [];
    for (let each = element; each; each = each.parentElement) lineage.unshift(getComputedStyle(each));
    const behind = lineage.map((style) => [style.backgroundColor, 1]);
    const own = getComputedStyle(element, pseudo);
    const opacity = [...lineage, ...(pseudo ? [own] : [])].reduce((all, style) => all * style.opacity, 1);
    const levels = [luminance(behind), luminance([...behind, [own.color, opacity]])];
    const { left, right } = element.getBoundingClientRect();
    const contrast = (Math.max(...levels) + 0.05) / (Math.min(...levels) + 0.05);
    return { text, contrast, is_cut: left < 0 || right > innerWidth };
  };
  return [...document.body.querySelectorAll("*")]
    .filter((element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true }))
    .flatMap((element) => {
      const words = [...element.childNodes].filter((node) => node instanceof Text).map((node) => node.data);
      const text = element.matches("input[type=text], select") ? element.value : words.join("").trim();
      const hint = element.placeholder;
      return [text && measure(element, text), hint && measure(element, hint, "::placeholder")].filter(Boolean);
    });
}
