// Package testrig starts the real servers that tests run against, on loopback, and stops them when the test ends.
//
//   - Redis: [StartRedis], [StartRedisCluster], [StartSentinel], and [NewCertificate] for TLS.
//   - Redis that fails over, and can be cut off: [StartFailoverCluster], [StartFailoverSentinels].
//   - NATS: [StartNATS], [StartNATSCluster].
//   - Any other program: [Program], [Start], [FreePort].
//   - Waiting for a condition and not for a time: [Until], [Eventually].
//
// A missing program fails the test. Nothing is skipped.
package testrig
