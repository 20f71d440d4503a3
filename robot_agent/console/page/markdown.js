// Renders the little Markdown that the manual uses.
import { el } from "./dom.js";

/** @param {string} text */
const plain = (text) => text.replace(/\\(.)/g, "$1");

/** @param {string} text */
function inline(text) {
  return text.split(/((?<!\\)`[^`]*`|(?<!\\)\*(?:\\.|[^*\\])*\*)/).map((part, k) =>
    k % 2 ? el(part[0] === "`" ? "code" : "em", {}, plain(part.slice(1, -1))) : plain(part)
  );
}

/** Less the blocks that point to a command.
 * @param {string} markdown */
export function render(markdown) {
  return markdown.trim().split("\n\n").filter((block) => !block.includes("robot-agent ")).map((block) => {
    if (block.startsWith("#")) return el(block.startsWith("##") ? "h3" : "h2", {}, block.replace(/^#+ /, ""));
    if (block.startsWith("- ")) {
      return el(
        "ul",
        {},
        block.slice(2).split("\n- ").map((item) => el("li", {}, inline(item))),
      );
    }
    if (!block.startsWith("|")) return el("p", {}, inline(block));
    const [head, , ...rows] = block.split("\n").map((row) => row.split(/(?<!\\)\|/).slice(1, -1));
    /** @param {string[]} cells @param {"th" | "td"} tag */
    const row = (cells, tag) => el("tr", {}, cells.map((cell) => el(tag, {}, plain(cell))));
    return el("table", {}, row(head, "th"), rows.map((cells) => row(cells, "td")));
  });
}
