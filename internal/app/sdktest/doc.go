// Package sdktest plays a game on a real cluster with the packed browser SDK, in Node.js, and with the C# SDK. Both use
// the types that "gen" writes. The tests have the build tag "sdks": run them with "make test-sdks".
package sdktest
