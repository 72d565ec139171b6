import { find } from "../muralsite/dom.js";

// Maps load as they are scrolled to, and not every browser fetches the rest before it prints.
find("#print").addEventListener("click", async () => {
  const maps = [...document.images];
  for (const map of maps) map.loading = "eager";
  await Promise.all(maps.map((map) => map.complete || new Promise((ended) => (map.onload = map.onerror = ended))));
  print();
});
