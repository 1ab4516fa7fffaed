package cli

import (
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar of ticks, runs or columns, shown on a terminal once the work has lasted long enough to want one.
type progress struct {
	terminal *os.File // nil if stderr is not one
	total    int64
	unit     string
	due      time.Time
	bar      *progressbar.ProgressBar
	// log, if set, gets a line now and then where there is no terminal.
	log *slog.Logger
}

const progressLogEvery = 5 * time.Second

func newProgress(a *app, total int64, unit string) *progress {
	p := &progress{total: total, unit: unit, due: time.Now().Add(time.Second / 2)}
	if file, ok := a.stderr.(*os.File); ok && total > 0 && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *progress) reach(done int64) {
	if p.terminal == nil && p.log == nil || time.Now().Before(p.due) {
		return
	}
	if p.terminal == nil {
		p.due = time.Now().Add(progressLogEvery)
		p.log.Info("progress", p.unit, done, "of", p.total)
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(p.terminal), progressbar.OptionFullWidth(), progressbar.OptionShowCount(),
			progressbar.OptionShowIts(), progressbar.OptionSetItsString(p.unit), progressbar.OptionClearOnFinish())
	}
	p.due = time.Now().Add(time.Second / 10)
	_ = p.bar.Set64(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
