package cli

import (
	"encoding/csv"
	"errors"
	"io"
	"strconv"

	"github.com/worldmesh/worldmesh/world"
)

// statsFile has a row for each tick, and five columns for each of the game's figures.
type statsFile struct {
	file   io.Closer
	rows   *csv.Writer
	headed bool
}

func createStats(a *app, path string) (*statsFile, error) {
	file, err := a.createOutput(path)
	if err != nil {
		return nil, err
	}
	return &statsFile{file: file, rows: csv.NewWriter(file)}, nil
}

func (s *statsFile) write(tick int64, figures []world.Summary) error {
	if !s.headed {
		header := []string{"Tick"}
		for _, f := range figures {
			header = append(header, f.Name+".Count", f.Name+".Sum", f.Name+".Min", f.Name+".Max", f.Name+".Mean")
		}
		_ = s.rows.Write(header) // The error sticks.
		s.headed = true
	}
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	row := []string{strconv.FormatInt(tick, 10)}
	for _, f := range figures {
		if row = append(row, strconv.FormatInt(f.Count, 10), number(f.Sum)); f.Count == 0 {
			row = append(row, "", "", "")
		} else {
			row = append(row, number(f.Min), number(f.Max), number(f.Mean()))
		}
	}
	return s.rows.Write(row)
}

func (s *statsFile) close() error {
	s.rows.Flush()
	return errors.Join(s.rows.Error(), s.file.Close())
}
