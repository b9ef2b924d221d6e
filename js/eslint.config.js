import js from "@eslint/js";
import html from "eslint-plugin-html";
import globals from "globals";

export default [
  { ignores: ["dist", "target"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { languageOptions: { globals: globals["shared-node-browser"] } },
  {
    files: ["bench/**", "embed.js", "examples/*.js", "tests/**"],
    languageOptions: { globals: globals.node },
  },
  { files: ["**/*.html"], plugins: { html }, languageOptions: { globals: globals.browser } },
];
