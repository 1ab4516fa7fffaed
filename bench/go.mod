module github.com/worldmesh/worldmesh/bench

go 1.26.0

require (
	github.com/mlange-42/arche v0.15.3
	github.com/worldmesh/worldmesh v0.0.0
	github.com/yohamta/donburi v1.15.7
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/klauspost/compress v1.20.4 // indirect
	github.com/klauspost/cpuid/v2 v2.4.0 // indirect
	github.com/zeebo/xxh3 v1.1.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/worldmesh/worldmesh => ../
