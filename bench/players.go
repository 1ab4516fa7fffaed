package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// throng is the time from input to effect for 1,000 bots who all start at one point, among 20,000 drifters.
func (r *runner) throng() row {
	result := row{work: "1,000 bots from one point: ms to see an input, 99th percentile", target: 150}
	var rounds []float64
	for i := 0; i < r.rounds && r.err == nil; i++ {
		var slow float64
		slow, r.err = r.walkBots(1000)
		rounds = append(rounds, slow)
	}
	if r.err == nil {
		result.figure, result.from = slices.Min(rounds), fmt.Sprintf("%.0f ms", rounds)
	}
	return result
}

// walkBots serves a new world to some bots, and returns their 99th percentile of latency once all are in.
func (r *runner) walkBots(count int) (milliseconds float64, err error) {
	const world = `{"Name": "bench", "Wrap": true, "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 2048, "MaxZ": 2048},
		"Spawns": [{"Count": 20000, ` + drifters + `}]}`
	file, data := filepath.Join(r.dir, "throng.json"), filepath.Join(r.dir, "throng")
	if err := os.WriteFile(file, []byte(world), 0o600); err != nil {
		return 0, err
	}
	defer os.RemoveAll(data)
	address, err := freeAddress()
	if err != nil {
		return 0, err
	}
	serve := exec.Command(r.binary, "serve", file, "--data", data, "--listen", address)
	if err := serve.Start(); err != nil {
		return 0, err
	}
	defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()

	// Bots keep trying to connect until the server is ready.
	bots := exec.Command(r.binary, "bots", "--server", address, fmt.Sprint("--count=", count),
		"--duration=15s", "--json")
	output, err := bots.Output()
	var report struct {
		Bots, Disconnects int
		SteadyLatencyMs   struct{ P99 float64 }
	}
	if err == nil {
		err = json.Unmarshal(output, &report)
	}
	if err == nil && (report.Bots != count || report.Disconnects > 0) {
		err = fmt.Errorf("it did other work: %+v", report)
	}
	if err != nil {
		return 0, fmt.Errorf("%v: %w", bots, err)
	}
	return report.SteadyLatencyMs.P99, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
