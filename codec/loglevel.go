package codec

import (
	"fmt"
	"log/slog"
	"math"
	"strings"
)

// LogLevel is the codec of a level of logging. It reads Java's names and slog's, in any letter case, and writes
// Java's where there is one.
var LogLevel = Convert(String, parseLevel, formatLevel)

var javaLevels = []struct {
	name  string
	level slog.Level
}{
	{"OFF", math.MaxInt32}, {"SEVERE", slog.LevelError}, {"WARNING", slog.LevelWarn}, {"INFO", slog.LevelInfo},
	{"CONFIG", slog.LevelInfo - 2}, {"FINE", slog.LevelDebug}, {"FINER", slog.LevelDebug - 4},
	{"FINEST", slog.LevelDebug - 8}, {"ALL", math.MinInt32},
}

func formatLevel(level slog.Level) string {
	for _, java := range javaLevels {
		if java.level == level {
			return java.name
		}
	}
	return level.String()
}

func parseLevel(name string) (level slog.Level, err error) {
	for _, java := range javaLevels {
		if strings.EqualFold(java.name, name) {
			return java.level, nil
		}
	}
	if level.UnmarshalText([]byte(name)) != nil {
		return 0, fmt.Errorf("must be a log level such as SEVERE, WARNING, INFO, FINE or DEBUG, got %s", quoted(name))
	}
	return level, nil
}
