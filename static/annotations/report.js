import { find } from "../muralsite/dom.js";

find("#print").addEventListener("click", () => print());
