/** Templates are compiled in as text, which keeps rendering pure. */
declare module "*?raw" {
  const text: string;
  export default text;
}

/** Set from `package.json` by the build. */
declare const PACKAGE_VERSION: string;
/** A hash of the source, which tells builds of one version apart. */
declare const BUILD_ID: string;
