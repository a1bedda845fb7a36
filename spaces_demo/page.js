// Keyboard flying, attention bars that follow the word being pointed at, and file names that stay text.
() => {
  const isShown = (element) => Boolean(element?.offsetParent);

  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=radio], [type=checkbox]), textarea");
    if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const button = document.getElementById(event.code);
    if (isShown(button)) button.click();
  });

  const showWeights = (event) => {
    const source = event.target.closest?.("[data-weights]");
    const card = event.target.closest?.(".attention");
    if (!card) return;
    const word = source?.matches(".word") ? source : null;
    if (source && !word) return; // between two words
    const weights = JSON.parse((word ?? card.querySelector(".paragraph")).dataset.weights);
    card.querySelector(".pointed")?.classList.remove("pointed");
    word?.classList.add("pointed");
    card.querySelector(".subject").textContent = word ? `“${word.textContent}”` : "the whole paragraph";
    card.querySelectorAll(".weighed").forEach((tile, index) => {
      tile.querySelector("meter").value = weights[index];
      tile.querySelector("output").textContent = `${Math.round(100 * weights[index])}%`;
    });
  };
  document.addEventListener("mouseover", showWeights);
  document.addEventListener("focusin", showWeights);

  // Gradio quotes a refused file's name in a message that it reads as HTML, so it never gets one with markup.
  const hasMarkup = (files) => [...(files ?? [])].some((file) => /[<>]/.test(file.name));
  const renamed = (files) => {
    const transfer = new DataTransfer();
    for (const file of files) {
      const name = file.name.replaceAll("<", "‹").replaceAll(">", "›");
      transfer.items.add(new File([file], name, { type: file.type }));
    }
    return transfer;
  };
  const renameChosen = ({ target }) => {
    if (hasMarkup(target.files)) target.files = renamed(target.files).files;
  };
  const renameDropped = (event) => {
    if (!hasMarkup(event.dataTransfer?.files)) return;
    event.preventDefault();
    event.stopPropagation();
    const dataTransfer = renamed(event.dataTransfer.files);
    event.target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  };
  document.addEventListener("change", renameChosen, { capture: true });
  document.addEventListener("drop", renameDropped, { capture: true });

  document.addEventListener("scene-chosen", () => {
    if (isShown(document.getElementById("orbit"))) document.getElementById("refresh-inside").click();
  });
}
