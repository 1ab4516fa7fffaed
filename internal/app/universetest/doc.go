// Package universetest has only tests and benchmarks. They import a Hytale server's folder with the real command, into
// a server in a process of its own.
package universetest
