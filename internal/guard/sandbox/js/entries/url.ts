import "core-js/web/url";

// That is where core-js puts URL and URLSearchParams.
export default globalThis;
