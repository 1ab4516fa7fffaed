// The page is served under /game/, and most of its one script is three.js.
export default { base: "./", build: { chunkSizeWarningLimit: 1000 } };
