// Package browsertest tests the inspector and the browser SDK in Chromium, against a real server. It is a package of
// its own so that no other test has to build the browser's driver.
package browsertest
