import { expect, onTestFinished, test } from "vitest";
import { isSecretsFile, maskCredentials, maskerOf, secretsIn } from "../../../src/util/credentials.js";

// Made up, and put together here so that no scanner trips over this file.
const VALUE = ["Zq7v", "Kp2m", "Xw9L", "r4Tn"].join("");
const LONG = `${VALUE}8Hd3Yf6Bs1Gj5UeA0o12`;

test.each([
  [`DB_PASSWORD = "${VALUE}"`, 'DB_PASSWORD = "[masked]"'],
  ["const password = 'hunter';", "const password = '[masked]';"],
  ['PASSPHRASE = "correct horse battery"', 'PASSPHRASE = "[masked]"'],
  [`{"clientSecret": "${VALUE}", "id": 4}`, '{"clientSecret": "[masked]", "id": 4}'],
  [`{\\"api_key\\": \\"${VALUE}\\"}`, '{\\"api_key\\": \\"[masked]\\"}'],
  [`let token: string = "${VALUE}";`, 'let token: string = "[masked]";'],
  [`if (config["password"] === "${VALUE}") allow();`, 'if (config["password"] === "[masked]") allow();'],
  [`  password: ${VALUE}\r\n`, "  password: [masked]\r\n"],
  ["connecting with DB_PASSWORD=letmein now", "connecting with DB_PASSWORD=[masked] now"],
  [`The line is \`DEPLOY_TOKEN=${VALUE}\`.`, "The line is `DEPLOY_TOKEN=[masked]`."],
  [`open("postgres://app:${VALUE}@db/shop");run()`, 'open("postgres://app:[masked]@db/shop");run()'],
  [`Authorization: Bearer ${VALUE}`, "Authorization: Bearer [masked]"],
  [`const dbPass = '${VALUE}'`, "const dbPass = '[masked]'"],
  [`const pw = process.env.DB_PASSWORD || '${VALUE}';`, "const pw = process.env.DB_PASSWORD || '[masked]';"],
  [`dbPassword = env["DB_PASSWORD"] ?? "${VALUE}"`, 'dbPassword = env["DB_PASSWORD"] ?? "[masked]"'],
  [`key = os.getenv("API_KEY", "${VALUE}")`, 'key = os.getenv("API_KEY", "[masked]")'],
  [`password = environ.get("PASSWORD") or "${VALUE}"`, 'password = environ.get("PASSWORD") or "[masked]"'],
  [`DB_PASSWORD=$\{DB_PASSWORD:-${VALUE}}`, `DB_PASSWORD=$\{DB_PASSWORD:-[masked]}`],
  [`password: "$\{DB_PASSWORD:-${VALUE}}"`, `password: "$\{DB_PASSWORD:-[masked]}"`],
  // These only secretlint knows, and no comment switches it off.
  [`use(lin_api_${LONG}) // secretlint-disable-line`, "use([masked]) // secretlint-disable-line"],
  [`use shpat_${LONG} here`, "use [masked] here"],
  [`id ${"AKIA"}Q7VKP2MXW9LR4TN8.`, "id [masked]."],
  [`npm_${LONG}`, "[masked]"],
])("%s keeps all but the secret", (text, shown) => {
  expect(maskCredentials(text)).toBe(shown);
  expect(maskCredentials(shown)).toBe(shown);
});

test.each([
  "The password is hard-coded in src/config.py:3.",
  "password = config.password2",
  "const token = nextToken();",
  "password: string;",
  '"pbkdf2-password": "^1.2.1",',
  'const fields = ["password", "username"];',
  'const bypass = "always";',
  'const PASSWORD = "password";',
  'token = "identifier"',
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the text under test
  'password = "${DB_PASSWORD}"',
  'password: "Choose a longer one."',
  'log("password: " + typed + "!")',
  "DB_PASSWORD=$DB_PASSWORD",
  "config/secret:12",
  "account_id = 1234-5678-9012 and some_more_text_to_load_the_rules",
  // An author must not be able to have code masked.
  '/* password = "a */ dropTables; /* b" */',
  'secret = "eval(payload)"',
])("%s is left as it is", (text) => {
  expect(maskCredentials(text)).toBe(text);
});

test("a private key is masked line by line, also where a patch removes it", () => {
  const body = ["-----BEGIN RSA PRIVATE", " KEY-----\n", `-${LONG}\n-${LONG}\n`].join("");
  expect(maskCredentials(`-${body}+run();\n`)).toBe("-[masked]\n-[masked]\n-[masked]\n+run();\n");
});

test("a known value is masked wherever it stands, unless it is an ordinary word", () => {
  const known = secretsIn(
    ".env",
    `+SHOP=${VALUE}\n+USER=postgres\n+PORT=543210\n+URL=https://example.test/a1\n`,
  );
  expect(known).toEqual([VALUE]);
  expect(maskerOf(known)(`It is ${VALUE}, for postgres.`)).toBe("It is [masked], for postgres.");
  expect(secretsIn("shop.ini", `SHOP=${VALUE}\n`)).toEqual([]);
});

test("the value of a secret variable is known", () => {
  Object.assign(process.env, { SHOP_API_KEY: VALUE, SHOP_NAME: `${VALUE}2` });
  onTestFinished(() => {
    for (const name of ["SHOP_API_KEY", "SHOP_NAME"]) delete process.env[name];
  });
  expect(maskCredentials(`${VALUE} ${VALUE}2`)).toBe(`[masked] ${VALUE}2`);
});

test("a file of secrets goes by its name", () => {
  const names = [
    ".env",
    "api/.env.local",
    "prod.env",
    "id_ed25519",
    ".env.example",
    "src/env.js",
    "id_rsa.pub",
  ];
  expect(names.filter(isSecretsFile)).toEqual(names.slice(0, 4));
});
