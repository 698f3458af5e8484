// For all JavaScript in the repository. Patterns are relative to its root.
import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "**/node_modules/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.nodeBuiltin },
    rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
];
