// Package deploy holds the ways to run worldmesh in containers: a Dockerfile, a Helm chart with a dashboard and alert
// rules, and a Compose file. docs/operate/kubernetes.md is their manual.
//
// Its Go code is all tests, which `make test-deploy` runs on Linux. They use a real Kubernetes control plane, and in
// place of a container engine they start each container's own command as a process on loopback.
package deploy
