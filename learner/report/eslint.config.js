import js from "@eslint/js";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      // tsc knows the browser's names, and finds these.
      "no-undef": "off",
      "no-restricted-syntax": [
        "error",
        ...markup.map((name) => ({
          selector: `Identifier[name="${name}"]`,
          message: "Users' text must stay text: use dom.js.",
        })),
      ],
      "prefer-const": "error",
    },
  },
];
