// Package chaos kills, freezes and cuts off real worldmesh processes, Redis and NATS while clients use the API, and
// checks that what the clients saw is linearizable. It has only tests, behind the build tag chaos: run make chaos.
package chaos
