// A URL's path cannot climb above its root, so this names the SDK both on disk and at /client/browser/.
export * from "../../../../client/browser/index.js";
