// Package browsertest tests the inspector and the browser SDK in real browsers, against real servers. It is a package
// of its own so that no other test has to build a browser's driver.
//
// A few tests run in Chromium with all the others. The build tag "browsers" adds the rest, and Firefox.
package browsertest
