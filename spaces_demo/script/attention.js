// The attention bars follow the word that is pointed at.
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
