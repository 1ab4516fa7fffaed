// Command bench times the same work on plain slices, on worldmesh's store and on other Go ECS libraries, and then whole
// runs beside plain loops. It is a module of its own so that worldmesh does not depend on those libraries.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"text/tabwriter"
)

var contenders = []contender{
	{"plain slices", newSlices},
	{"worldmesh", newBareStore},
	{"worldmesh with ids", newEntityStore},
	{"Arche", newArche},
	{"Donburi", newDonburi},
}

func main() {
	entities := flag.Int("entities", 16384, "entities in each store")
	passes := flag.Int("passes", 200, "timed passes of each work, of which the fastest counts")
	rounds := flag.Int("rounds", 3, "times to take each whole run, of which the fastest counts; 0 skips them")
	flag.Parse()
	if *entities < 1 || *passes < 1 {
		fmt.Fprintln(os.Stderr, "bench: -entities and -passes must be at least 1")
		os.Exit(2)
	}
	err := report(os.Stdout, *entities, *passes)
	if err == nil && *rounds > 0 {
		err = reportRuns(os.Stdout, *rounds)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func report(out io.Writer, entities, passes int) error {
	fmt.Fprintf(out, "Nanoseconds an entity, and the ratio to worldmesh: %d entities, best of %d passes, %s %s\n\n",
		entities, passes, runtime.Version(), runtime.GOARCH)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, c := range contenders {
		fmt.Fprintf(table, "\t%s", c.name)
	}
	for _, w := range works {
		times, err := measure(w, contenders, entities, passes)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "\n%s", w.name)
		for _, ns := range times {
			if ns == 0 {
				fmt.Fprint(table, "\t-")
			} else {
				fmt.Fprintf(table, "\t%.2f (%.2fx)", ns, ns/times[1])
			}
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}
